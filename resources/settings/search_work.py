"""How live searches are admitted and dispatched."""

from pydantic_settings import BaseSettings


class SearchWorkSettings(BaseSettings):
    pass
