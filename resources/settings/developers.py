"""The developer API and the log of changes."""

from pydantic_settings import BaseSettings


class DeveloperSettings(BaseSettings):
    pass
