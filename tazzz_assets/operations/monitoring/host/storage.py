"""The database's size, how long its disk and cache last, and how large a new disk should be."""

import math
import shutil
from pathlib import Path

from msgspec import Struct

from resources.capacity import MB, Capacity
from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.embedded import EmbeddedPostgres
from resources.settings import Settings
from tazzz_assets.cards.store.disk import CARD_BYTES
from tazzz_assets.operations.monitoring.host.growth import measure_car_growth, measure_disk_growth

QUERIES = load_queries(__file__)
GB = 10**9  # As disks are sold.
MARGIN_SHARE = 0.3
MIN_NEW_DISK_GB = 120


class Storage(Struct, frozen=True, kw_only=True):
    """The disk's figures are None for an outside database whose volume is not named."""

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
    disk_days_left: int | None  # Until only the reserve is free. None without growth.
    hot_data_mb: int  # With the missing cards.
    cache_mb: int
    cache_days_left: int | None


class NewDisk(Struct, frozen=True):
    used_gb: float
    projections_gb: float
    growth_gb: float | None  # None with too little history.
    margin_gb: float
    recommended_gb: int


def database_volume(settings: Settings) -> Path | None:
    server = EmbeddedPostgres(settings.home)
    is_embedded = server.data.exists() and settings.database_url in (None, server.url)
    return settings.database_volume or (server.data if is_embedded else None)


def measure_storage(conn: Connection, settings: Settings, capacity: Capacity) -> Storage:
    ((cars, database, of_cars, hot, buffers, stated_cache, cards),) = conn.execute(
        QUERIES["sizes"]
    ).fetchall()
    missing = max(0, cars - cards) * CARD_BYTES
    growth = measure_car_growth(conn, cars)
    share_per_day = None if growth.cars_per_day is None else growth.cars_per_day / max(cars, 1)
    rates = [
        None if share_per_day is None else share_per_day * (of_cars + missing),
        measure_disk_growth(conn),
    ]
    bytes_per_day = max((rate for rate in rates if rate is not None), default=None)
    volume = database_volume(settings)
    usage = shutil.disk_usage(volume) if volume else None
    # Postgres's buffers do not count as available. Of another machine only Postgres's setting is known.
    cache = capacity.available_mb * MB + buffers if volume else stated_cache
    spare = usage and usage.free - missing - settings.min_free_disk_mb * MB
    return Storage(
        cars=cars,
        cars_per_day=growth.cars_per_day,
        growth_basis=growth.basis,
        database_mb=database // MB,
        largest_tables_mb={name: size // MB for name, size in conn.execute(QUERIES["largest_tables"])},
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
    used, projections, growth = (size_mb * MB / GB for size_mb in (used_mb, projections_mb, growth_mb))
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
