"""Alerts, retention and budgets."""

from pydantic_settings import BaseSettings


class OperationsSettings(BaseSettings):
    pass
