"""What a visitor may ask of live search."""

from pydantic_settings import BaseSettings


class SearchSettings(BaseSettings):
    pass
