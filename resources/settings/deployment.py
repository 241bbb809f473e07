"""Running behind a proxy, or on more than one machine."""

from pydantic_settings import BaseSettings


class DeploymentSettings(BaseSettings):
    pass
