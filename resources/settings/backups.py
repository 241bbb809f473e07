"""Backups."""

from pathlib import Path

from pydantic import Field

from resources.settings.part import SettingsPart


class BackupSettings(SettingsPart):
    backup_schedule: bool = True
    # A relative one starts at the home.
    backup_folder: Path = Path("backups")
    backup_hour_utc: int = Field(default=2, ge=0, le=23)
    backup_keep: int = Field(default=7, ge=1, le=10_000)
    backup_overdue_hours: float = Field(default=30, gt=0, le=100_000)
