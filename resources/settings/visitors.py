"""Visitors' tokens and limits."""

from pydantic_settings import BaseSettings


class VisitorSettings(BaseSettings):
    pass
