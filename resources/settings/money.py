"""What the market charges for bringing a car in, and where rates come from."""

from pydantic_settings import BaseSettings


class MoneySettings(BaseSettings):
    pass
