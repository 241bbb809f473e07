"""The one capacity function: how much memory there is, and how much of it searches may take."""

from pathlib import Path

import psutil
from msgspec import Struct

from resources.cgroups import memory_limits
from resources.files.disk import MB as MB
from resources.settings import Settings

DEFAULT_RESERVE_MB = 2048


class Capacity(Struct, frozen=True):
    total_mb: int  # The machine's, or the tightest cgroup limit above this process.
    available_mb: int  # Free or reclaimable now, under every one of those limits.
    reserve_mb: int
    min_available_mb: int
    limited_by: str = "machine"  # Or "cgroup".

    @property
    def used_mb(self) -> int:
        return self.total_mb - self.available_mb

    @property
    def budget_mb(self) -> int:
        """What the weights of all running searches may add up to."""
        return max(0, self.total_mb - self.reserve_mb)

    @property
    def headroom_mb(self) -> int:
        """What may be taken right now."""
        return max(0, self.available_mb - self.min_available_mb)

    def room_mb(self, admitted_mb: int = 0) -> int:
        """The weight that may still be admitted, beside searches that weigh `admitted_mb`."""
        return max(0, min(self.budget_mb - admitted_mb, self.headroom_mb))


def measure_capacity(settings: Settings, *, proc: Path = Path("/proc/self")) -> Capacity:
    machine = psutil.virtual_memory()
    limits = [each for each in memory_limits(proc) if each.limit_bytes < machine.total]
    total_mb = min([machine.total, *(each.limit_bytes for each in limits)]) // MB
    reserve_mb = settings.memory_reserve_mb
    return Capacity(
        total_mb=total_mb,
        available_mb=min([machine.available, *(each.available_bytes for each in limits)]) // MB,
        reserve_mb=min(DEFAULT_RESERVE_MB, total_mb // 2) if reserve_mb is None else reserve_mb,
        min_available_mb=settings.min_available_memory_mb,
        limited_by="cgroup" if limits else "machine",
    )
