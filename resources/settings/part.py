"""The base of each capability's settings."""

from pydantic_settings import BaseSettings, SettingsConfigDict


class SettingsPart(BaseSettings):
    # Only the union of the parts is ever read, so a schema for each would only slow every command.
    model_config = SettingsConfigDict(defer_build=True, use_attribute_docstrings=True)
