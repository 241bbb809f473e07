"""Read-only access."""

from pydantic_settings import BaseSettings


class AnalystSettings(BaseSettings):
    pass
