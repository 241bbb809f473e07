"""The memory budget as admission sees it, and what the rest of the machine takes."""

import math
from collections import Counter

import psutil
from msgspec import Struct

from resources.capacity import MB, Capacity
from resources.db.connections import Connection
from resources.settings import Settings
from tazzz_assets.platforms.registry import REGISTRY
from tazzz_assets.search.platforms.state import searchable_platforms
from tazzz_assets.search.work import admission

# One reading does not see the peaks of imports and vacuums.
RESERVE_MARGIN = 1.25
RESERVE_STEP_MB = 256


class Memory(Struct, frozen=True, kw_only=True):
    total_mb: int
    limited_by: str
    available_mb: int
    reserve_mb: int
    budget_mb: int
    searches_running: int
    searches_mb: int
    others_mb: int  # All but searches: Postgres, Dagster, the API, a neighbour.
    largest_programs_mb: dict[str, int]
    search_weight_mb: int  # Of a search on every platform that is on.
    searches_that_fit: int  # By memory, the running ones included.
    searches_that_fit_by_platform: dict[str, int]
    search_cap: int | None  # What the settings allow, whatever the memory.
    suggested_reserve_mb: int | None  # None while searches run: their weights only bound what they take.
    can_reserve_drop: bool


def measure_memory(conn: Connection, settings: Settings, capacity: Capacity) -> Memory:
    rows = conn.execute(admission.QUERIES["open_searches"], {"growing_seconds": admission.GROWING_SECONDS})
    running = [search for search in map(admission.OpenSearch._make, rows) if search.is_running]
    searches_mb = sum(settings.search_weight_mb(search.platforms) for search in running)
    others_mb = max(0, capacity.used_mb - searches_mb)
    suggested_mb = math.ceil(others_mb * RESERVE_MARGIN / RESERVE_STEP_MB) * RESERVE_STEP_MB
    platforms = searchable_platforms(conn) or [each.code for each in REGISTRY if each.protocol]
    has_legacy = any(settings.dispatch_mode(platform) == "legacy" for platform in platforms)
    caps = (settings.max_concurrent_searches, settings.search_legacy_slots if has_legacy else 0)

    def fitting(*asked: str) -> int:
        return len(running) + capacity.room_mb(searches_mb) // settings.search_weight_mb(asked)

    return Memory(
        total_mb=capacity.total_mb,
        limited_by=capacity.limited_by,
        available_mb=capacity.available_mb,
        reserve_mb=capacity.reserve_mb,
        budget_mb=capacity.budget_mb,
        searches_running=len(running),
        searches_mb=searches_mb,
        others_mb=others_mb,
        largest_programs_mb=_largest_programs(),
        search_weight_mb=settings.search_weight_mb(platforms),
        searches_that_fit=fitting(*platforms),
        searches_that_fit_by_platform={platform: fitting(platform) for platform in platforms},
        search_cap=min(filter(None, caps), default=None),
        suggested_reserve_mb=None if running else suggested_mb,
        can_reserve_drop=not running and suggested_mb < capacity.reserve_mb,
    )


def advise_on_reserve(memory: Memory) -> str:
    setting = f"TAZZZ_MEMORY_RESERVE_MB={memory.suggested_reserve_mb}"
    if memory.suggested_reserve_mb is None:
        return "The reserve is judged only while no search runs."
    if memory.can_reserve_drop:
        return f"If everything that usually runs is running, the reserve can drop: {setting}."
    if memory.others_mb > memory.reserve_mb:
        return f"The reserve cannot drop: others take more than it. Free some memory, or set {setting}."
    return "The reserve should stay as it is."


def _largest_programs() -> dict[str, int]:
    """Private memory by program name, so that Postgres's shared buffers do not count once a backend."""
    sizes: Counter[str] = Counter()
    for process in psutil.process_iter(["name", "memory_info"]):
        if memory := process.info["memory_info"]:
            sizes[process.info["name"] or "?"] += memory.rss - getattr(memory, "shared", 0)
    return {name: size // MB for name, size in sizes.most_common(8)}
