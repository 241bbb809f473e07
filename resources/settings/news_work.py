"""Classifying news."""

from pydantic_settings import BaseSettings


class NewsWorkSettings(BaseSettings):
    pass
