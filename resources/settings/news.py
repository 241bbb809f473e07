"""Collecting news."""

from pydantic_settings import BaseSettings


class NewsSettings(BaseSettings):
    pass
