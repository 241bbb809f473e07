"""How fast cars and the disk grow, from the last four weeks."""

from statistics import fmean, median

from msgspec import Struct

from resources.db.connections import Connection
from resources.db.queries import load_queries

QUERIES = load_queries(__file__)
WINDOW_DAYS = 28
MIN_HISTORY_DAYS = 7
# A day that brings or takes more than this share of all cars is a bulk load, which will not recur.
BULK_SHARE = 0.2
DISK_POINT = "disk_used_bytes"


class CarGrowth(Struct, frozen=True):
    cars_per_day: float | None  # None with too little history.
    basis: str


def measure_car_growth(conn: Connection, cars: int) -> CarGrowth:
    """The monitor's counts are net of deleted cars, so they go before first sightings."""
    for query, source in (("daily_changes", "the monitor's counts"), ("daily_sightings", "first sightings")):
        days = [each for each in _days(conn, query, "cars") if abs(each) <= BULK_SHARE * cars]
        if len(days) >= MIN_HISTORY_DAYS:
            return CarGrowth(round(max(0.0, fmean(days)), 1), f"{len(days)} days of {source}")
    return CarGrowth(None, f"too little history: growth needs {MIN_HISTORY_DAYS} days")


def measure_disk_growth(conn: Connection) -> float | None:
    """Bytes a day, photos and other tenants included. The median passes over a backfill or a move."""
    days = _days(conn, "daily_changes", DISK_POINT)
    return max(0.0, median(days)) if len(days) >= MIN_HISTORY_DAYS else None


def record_disk_use(conn: Connection, used_bytes: int) -> None:
    conn.execute(QUERIES["record"], {"name": DISK_POINT, "value": used_bytes})


def _days(conn: Connection, query: str, name: str) -> list[float]:
    return [change for (change,) in conn.execute(QUERIES[query], {"name": name, "days": WINDOW_DAYS})]
