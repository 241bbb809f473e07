"""Whether each surface serves stored cards."""

from pydantic_settings import BaseSettings


class RolloutSettings(BaseSettings):
    pass
