"""Spec sheets."""

from pydantic import Field

from resources.settings.part import SettingsPart


class ConfigurationSettings(SettingsPart):
    diet_threads: int = Field(default=2, ge=1, le=16)
    # How long a table may stay locked while it is rewritten, besides the time allowed for its size.
    diet_lock_seconds: float = Field(default=10, gt=0, le=86_400)
    # How long to wait for other transactions to end before giving up on that lock.
    diet_patience_seconds: float = Field(default=60, ge=0, le=86_400)
