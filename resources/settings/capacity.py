"""The memory budget."""

from pydantic import Field

from resources.settings.part import SettingsPart


class CapacitySettings(SettingsPart):
    # For all but searches: Postgres, Dagster, the API, a neighbour. Unset: 2,048, or half of a small machine.
    memory_reserve_mb: int | None = Field(default=None, ge=0)
    # The live guard: no search is admitted that would leave less available.
    min_available_memory_mb: int = Field(default=256, ge=0)
    # The checks warn when fewer searches fit, or when the disk or the cache lasts fewer days.
    wanted_searches: int = Field(default=12, ge=0)
    capacity_warning_days: int = Field(default=30, ge=1, le=3650)
    # The compose projects that `host evict` never takes away, separated by commas.
    own_compose_projects: str = "tazzz"
