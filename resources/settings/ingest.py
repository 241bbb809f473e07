"""Imports that run by themselves, and those that retire cars."""

from pydantic import Field

from resources.settings.part import SettingsPart


class IngestSettings(SettingsPart):
    # How long a file in the inbox must stay untouched to count as finished.
    inbox_quiet_seconds: float = Field(default=5, ge=0, le=3600)
    # Of a platform's active cars, in one complete import.
    max_retired_share: float = Field(default=0.3, ge=0, le=1)
