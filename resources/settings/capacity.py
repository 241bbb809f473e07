"""The memory budget."""

from pydantic import Field
from pydantic_settings import BaseSettings


class CapacitySettings(BaseSettings):
    # For all but searches: Postgres, Dagster, the API, a neighbour. Unset: 2,048, or half of a small machine.
    memory_reserve_mb: int | None = Field(default=None, ge=0)
    # The live guard: no search is admitted that would leave less available.
    min_available_memory_mb: int = Field(default=256, ge=0)
