"""The server's capacity: how full its disk, cache and memory are, and how fast they fill.

Growth is measured over the last four weeks. Each `*_fault` function returns a sentence, or None if all is
well.
"""

import math
import shutil
from collections import Counter
from statistics import fmean, median

import psutil
from msgspec import Struct

from resources.capacity import Capacity
from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_values, load_queries
from resources.files.disk import DECIMAL_GB, MB
from resources.settings import Settings
from resources.settings.search import LEGACY_SLOTS
from tazzz_assets.cards.store.planning import CARD_BYTES, database_volume
from tazzz_assets.search.fetching.state import live_platforms, searchable_platforms
from tazzz_assets.search.work import admission

QUERIES = load_queries(__file__)
WINDOW_DAYS = 28
MIN_HISTORY_DAYS = 7
# A disk or a cache that will be full within this many days is a fault.
WARNING_DAYS = 30
# A day that brings or takes more than this share of all cars is a bulk load, which will not recur.
BULK_SHARE = 0.2
DISK_POINT = "disk_used_bytes"

MARGIN_SHARE = 0.3
MIN_NEW_DISK_GB = 120

# One reading does not see the peaks of imports and vacuums.
RESERVE_MARGIN = 1.25
RESERVE_STEP_MB = 256


class CarGrowth(Struct, frozen=True):
    cars_per_day: float | None  # None with too little history.
    basis: str


def measure_car_growth(conn: Connection, cars: int) -> CarGrowth:
    """Returns the cars added a day. The monitor's counts are net of deleted cars, so they are preferred."""
    for query, source in (("daily_changes", "the monitor's counts"), ("daily_sightings", "first sightings")):
        days = [each for each in _days(conn, query, "cars") if abs(each) <= BULK_SHARE * cars]
        if len(days) >= MIN_HISTORY_DAYS:
            return CarGrowth(round(max(0.0, fmean(days)), 1), f"{len(days)} days of {source}")
    return CarGrowth(None, f"too little history: growth needs {MIN_HISTORY_DAYS} days")


def measure_disk_growth(conn: Connection) -> float | None:
    """Returns the bytes added a day, photos and other tenants included.

    The median ignores a backfill or a move.
    """
    days = _days(conn, "daily_changes", DISK_POINT)
    return max(0.0, median(days)) if len(days) >= MIN_HISTORY_DAYS else None


def record_disk_use(conn: Connection, used_bytes: int) -> None:
    conn.execute(QUERIES["record_disk_use"], {"name": DISK_POINT, "value": used_bytes})


def _days(conn: Connection, query: str, name: str) -> list[float]:
    return fetch_values(conn, QUERIES[query], {"name": name, "days": WINDOW_DAYS})


class StorageUse(Struct, frozen=True, kw_only=True):
    """The database's size and growth.

    The disk's figures are None for an outside database of unknown volume.
    """

    cars: int
    cars_per_day: float | None
    growth_basis: str
    database_mb: int
    largest_tables_mb: dict[str, int]
    missing_cards_mb: int  # What the backfill has yet to write.
    volume: str | None
    disk_used_mb: int | None
    disk_free_mb: int | None
    disk_growth_mb_per_day: float | None
    disk_days_left: int | None  # The days until only the reserve is free; None without growth.
    hot_data_mb: int  # It includes the missing cards.
    cache_mb: int
    cache_days_left: int | None


class NewDisk(Struct, frozen=True):
    used_gb: float
    projections_gb: float
    growth_gb: float | None  # None with too little history.
    margin_gb: float
    recommended_gb: int


def measure_storage(conn: Connection, settings: Settings, capacity: Capacity) -> StorageUse:
    (sizes,) = fetch_rows(conn, QUERIES["sizes"])
    cars, hot = sizes.cars, sizes.hot_bytes
    missing = max(0, cars - sizes.cards) * CARD_BYTES
    growth = measure_car_growth(conn, cars)
    share_per_day = None if growth.cars_per_day is None else growth.cars_per_day / max(cars, 1)
    rates = [
        None if share_per_day is None else share_per_day * (sizes.cars_bytes + missing),
        measure_disk_growth(conn),
    ]
    bytes_per_day = max((rate for rate in rates if rate is not None), default=None)
    volume = database_volume(settings)
    usage = shutil.disk_usage(volume) if volume else None
    # Postgres's buffers do not count as available. Of another machine only Postgres's setting is known.
    cache = capacity.available_mb * MB + sizes.buffers_bytes if volume else sizes.cache_bytes
    spare = usage and usage.free - missing - settings.min_free_disk_mb * MB
    return StorageUse(
        cars=cars,
        cars_per_day=growth.cars_per_day,
        growth_basis=growth.basis,
        database_mb=sizes.database_bytes // MB,
        largest_tables_mb={row.name: row.bytes // MB for row in fetch_rows(conn, QUERIES["largest_tables"])},
        missing_cards_mb=missing // MB,
        volume=str(volume) if volume else None,
        disk_used_mb=usage.used // MB if usage else None,
        disk_free_mb=usage.free // MB if usage else None,
        disk_growth_mb_per_day=None if bytes_per_day is None else round(bytes_per_day / MB, 2),
        disk_days_left=None if spare is None else _days_left(spare, bytes_per_day),
        hot_data_mb=(hot + missing) // MB,
        cache_mb=cache // MB,
        cache_days_left=_days_left(cache - hot - missing, (share_per_day or 0) * (hot + missing)),
    )


def size_new_disk(used_mb: int, projections_mb: int, growth_mb_per_day: float | None, months: int) -> NewDisk:
    growth_mb = (growth_mb_per_day or 0) * months * 365 / 12
    used, projections, growth = (
        size_mb * MB / DECIMAL_GB for size_mb in (used_mb, projections_mb, growth_mb)
    )
    needed = used + projections + growth
    return NewDisk(
        used_gb=round(used, 1),
        projections_gb=round(projections, 1),
        growth_gb=None if growth_mb_per_day is None else round(growth, 1),
        margin_gb=round(needed * MARGIN_SHARE, 1),
        recommended_gb=max(MIN_NEW_DISK_GB, math.ceil(needed * (1 + MARGIN_SHARE))),
    )


def _days_left(spare_bytes: int, bytes_per_day: float | None) -> int | None:
    if spare_bytes <= 0:
        return 0
    return int(spare_bytes / bytes_per_day) if bytes_per_day else None


class MemoryUse(Struct, frozen=True, kw_only=True):
    """The memory budget as admission sees it, and what the rest of the machine takes."""

    total_mb: int
    limited_by: str
    available_mb: int
    reserve_mb: int
    budget_mb: int
    searches_running: int
    searches_mb: int
    others_mb: int  # All but searches: Postgres, Dagster, the API, a neighbour.
    largest_programs_mb: dict[str, int]
    search_weight_mb: int  # The weight of a search on every enabled platform.
    searches_that_fit: int  # It goes by memory alone, and includes the running ones.
    searches_that_fit_by_platform: dict[str, int]
    search_cap: int | None  # What the settings allow, whatever the memory.
    suggested_reserve_mb: int | None  # None while searches run: their weights only bound what they take.
    can_reserve_drop: bool


def measure_memory(conn: Connection, settings: Settings, capacity: Capacity) -> MemoryUse:
    running = [search for search in admission.open_searches(conn) if search.is_running]
    searches_mb = sum(settings.search_weight_mb(search.platforms) for search in running)
    others_mb = max(0, capacity.used_mb - searches_mb)
    suggested_mb = math.ceil(others_mb * RESERVE_MARGIN / RESERVE_STEP_MB) * RESERVE_STEP_MB
    platforms = searchable_platforms(conn) or live_platforms()
    has_legacy = any(settings.dispatch_mode(platform) == "legacy" for platform in platforms)
    caps = (settings.max_concurrent_searches, LEGACY_SLOTS if has_legacy else 0)

    def fitting(*asked: str) -> int:
        return len(running) + capacity.room_mb(searches_mb) // settings.search_weight_mb(asked)

    return MemoryUse(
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


def advise_on_reserve(memory: MemoryUse) -> str:
    setting = f"TAZZZ_MEMORY_RESERVE_MB={memory.suggested_reserve_mb}"
    if memory.suggested_reserve_mb is None:
        return "The reserve is judged only while no search runs."
    if memory.can_reserve_drop:
        return f"If everything that usually runs is running, the reserve can drop: {setting}."
    if memory.others_mb > memory.reserve_mb:
        return f"The reserve cannot drop: others take more than it. Free some memory, or set {setting}."
    return "The reserve should stay as it is."


def _largest_programs() -> dict[str, int]:
    """Returns private memory by program name, which leaves out Postgres's shared buffers."""
    sizes: Counter[str] = Counter()
    for process in psutil.process_iter(["name", "memory_info"]):
        if memory := process.info["memory_info"]:
            sizes[process.info["name"] or "?"] += memory.rss - getattr(memory, "shared", 0)
    return {name: size // MB for name, size in sizes.most_common(8)}


def disk_fault(storage: StorageUse) -> str | None:
    if storage.disk_days_left is None or storage.disk_days_left >= WARNING_DAYS:
        return None
    return f"The disk has {storage.disk_free_mb:,} MB free, which lasts {storage.disk_days_left:,} days."


def cache_fault(storage: StorageUse) -> str | None:
    if storage.cache_days_left is None or storage.cache_days_left >= WARNING_DAYS:
        return None
    when = f"in {storage.cache_days_left:,} days" if storage.cache_days_left else "now"
    return (
        f"The {storage.hot_data_mb:,} MB that visitors read outgrow {storage.cache_mb:,} MB of cache {when}."
    )


def searches_fault(memory: MemoryUse, settings: Settings) -> str | None:
    wanted = min(settings.wanted_searches, memory.search_cap or settings.wanted_searches)
    if memory.searches_that_fit >= wanted:
        return None
    return f"Memory holds {memory.searches_that_fit} searches of {memory.search_weight_mb} MB, not {wanted}."
