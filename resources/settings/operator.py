"""The operator's login."""

from pydantic_settings import BaseSettings


class OperatorSettings(BaseSettings):
    pass
