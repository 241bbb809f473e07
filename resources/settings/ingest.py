"""Imports that run by themselves."""

from pydantic_settings import BaseSettings


class IngestSettings(BaseSettings):
    pass
