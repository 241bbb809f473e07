"""Spec sheets."""

from pydantic_settings import BaseSettings


class ConfigurationSettings(BaseSettings):
    pass
