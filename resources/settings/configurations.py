"""Settings of the spec sheets' diet."""

from pydantic import Field

from resources.settings.part import SettingsPart


class ConfigurationSettings(SettingsPart):
    diet_threads: int = Field(default=2, ge=1, le=16)
    """How many threads compress spec sheets during the diet."""
    diet_lock_seconds: float = Field(default=10, gt=0, le=86_400)
    """How long the diet may lock a table to rewrite it, besides 1 s for each 25 MB that stay in it."""
