"""The platforms' addresses, credentials and rates, and the proxy pool."""

from pydantic_settings import BaseSettings


class PlatformSettings(BaseSettings):
    pass
