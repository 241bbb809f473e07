"""Backups."""

from pydantic_settings import BaseSettings


class BackupSettings(BaseSettings):
    pass
