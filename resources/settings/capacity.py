"""The memory budget."""

from pydantic_settings import BaseSettings


class CapacitySettings(BaseSettings):
    pass
