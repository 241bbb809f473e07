"""The settings of the memory budget and of the checks on capacity."""

from pydantic import Field

from resources.settings.part import SettingsPart


class CapacitySettings(SettingsPart):
    memory_reserve_mb: int | None = Field(default=None, ge=0)
    """The memory kept for everything but searches; unset, it is 2,048, or half the total if that is less."""
    min_available_memory_mb: int = Field(default=256, ge=0)
    """No search is admitted that would leave less memory available."""
    wanted_searches: int = Field(default=12, ge=0)
    """The capacity check warns when fewer searches fit in memory."""
    capacity_warning_days: int = Field(default=30, ge=1, le=3650)
    """The capacity checks warn when the disk or the cache will last fewer days."""
    own_compose_projects: str = "tazzz"
    """The Compose projects, separated by commas, that `host evict` never moves away."""
