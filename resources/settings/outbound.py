"""Other servers that the product may call. Each is off until it is set."""

from pydantic_settings import BaseSettings


class OutboundSettings(BaseSettings):
    pass
