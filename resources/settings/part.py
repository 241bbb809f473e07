"""The base of each capability's settings."""

from pydantic_settings import BaseSettings, SettingsConfigDict


class SettingsPart(BaseSettings):
    # Only their union is ever read, so a schema for each would slow every command for nothing.
    model_config = SettingsConfigDict(defer_build=True, use_attribute_docstrings=True)
