"""Ranked lists of cars: the showcase, the popular cars, and the cars similar to a given one.

The first two are kept as snapshots of ids. The third takes a fixed number of short index probes.
"""

from datetime import timedelta
from enum import StrEnum
from typing import Any, NamedTuple

from psycopg.rows import dict_row

from resources.db.connections import Connection
from resources.db.queries import fetch_value, load_queries
from tazzz_assets.cards.read.market_overlays import FAMILY_KEY_SQL, IS_SUSPICIOUS_SQL, ODD_MILEAGE_SQL
from tazzz_assets.cards.read.overlays import STALE_FROM_DAYS
from tazzz_assets.cards.read.selection import IS_VISIBLE, Selection, select_cars
from tazzz_assets.catalog.query import MAX_LIMIT
from tazzz_assets.platforms.registry import REGISTRY
from tazzz_assets.vehicles.engine_facts import EUROPEAN_UNION

QUERIES = {name: query.as_string() for name, query in load_queries(__file__).items()}

# Spare cars take the places of those that are sold before the next refresh.
SNAPSHOT_CARS = 2 * MAX_LIMIT
RECENT = timedelta(days=7)
FAVORITE_POINTS = 3  # A view counts as one point.

MAX_YEARS_APART = 3
# This is about a year's driving, so that a year of age and a year of wear weigh alike.
KM_PER_YEAR = 20_000
UNKNOWN_MILEAGE_KM = 50_000

_SIMILAR = QUERIES["similar"].format(
    is_visible=IS_VISIBLE,
    family_key=FAMILY_KEY_SQL,
    same_family=QUERIES["same_family"].format(family_key=FAMILY_KEY_SQL),
)
_CONSTANTS = {
    "max_years": MAX_YEARS_APART,
    "km_per_year": KM_PER_YEAR,
    "unknown_mileage_km": UNKNOWN_MILEAGE_KM,
}


def _select_ranked(
    ranking: str, parameters: dict[str, Any], limit: int, condition: str = "true"
) -> Selection:
    """Selects the active cars of `ranking`, a query that gives `id` and `sort_key` in that key's order."""
    sql = f"""{select_cars("ranked.sort_key")} JOIN ({ranking}) AS ranked ON ranked.id = car.id
    WHERE car.status = 'active' AND {condition} ORDER BY ranked.sort_key, ranked.id LIMIT %(limit)s"""
    return Selection(sql, parameters | {"limit": limit})


class Feed(StrEnum):
    SHOWCASE = "showcase"
    POPULAR = "popular"


class _ScanLimits(NamedTuple):
    """The most rows that a ranking may read."""

    cars_per_platform: int
    latest_actions: int


_IN_A_REFRESH = _ScanLimits(cars_per_platform=5000, latest_actions=200_000)
_IN_A_REQUEST = _ScanLimits(cars_per_platform=MAX_LIMIT, latest_actions=1000)
_CANDIDATES = QUERIES["candidates"].format(family_key=FAMILY_KEY_SQL, has_odd_mileage=ODD_MILEAGE_SQL)
_RANKINGS = {
    feed: QUERIES[feed].format(candidates=_CANDIDATES, is_suspicious=IS_SUSPICIOUS_SQL) for feed in Feed
}


def select_snapshot(feed: Feed, limit: int) -> Selection:
    # A car may have become suspicious since the snapshot.
    condition = f"NOT {IS_SUSPICIOUS_SQL}" if feed is Feed.SHOWCASE else "true"
    return _select_ranked(QUERIES["stored"], {"feed": feed.value}, limit, condition)


def select_ranked_live(feed: Feed, limit: int) -> Selection:
    """Selects by the same ranking over fewer cars, for when no snapshot has an active one."""
    return _select_ranked(_RANKINGS[feed], _parameters(_IN_A_REQUEST), limit)


def store_snapshot(conn: Connection, feed: Feed) -> int:
    parameters = _parameters(_IN_A_REFRESH) | {"feed": feed.value, "limit": SNAPSHOT_CARS}
    conn.execute(QUERIES["clear"], parameters)
    return conn.execute(QUERIES["store"].format(ranking=_RANKINGS[feed]), parameters).rowcount


def preview_snapshot(conn: Connection, feed: Feed, limit: int) -> list[dict[str, Any]]:
    cursor = conn.cursor(row_factory=dict_row)
    return cursor.execute(QUERIES["preview"], {"feed": feed.value, "limit": limit}).fetchall()


def activity_state(conn: Connection) -> str:
    """Returns a text that changes whenever a recent view or favorite is added, removed or expires."""
    return str(fetch_value(conn, QUERIES["activity_state"], {"recent": RECENT}))


def _parameters(limits: _ScanLimits) -> dict[str, Any]:
    return limits._asdict() | {
        "platforms": REGISTRY.codes,
        "european_union": sorted(EUROPEAN_UNION),
        "stale_from": timedelta(days=STALE_FROM_DAYS),
        "recent": RECENT,
        "favorite_points": FAVORITE_POINTS,
    }


def select_similar(car_id: int, limit: int) -> Selection:
    # With every number but the id in its text, Postgres plans it once and not for each car.
    sql = _select_ranked(_SIMILAR, {}, limit).sql % {**_CONSTANTS, "limit": limit, "car_id": "%(car_id)s"}
    return Selection(sql, {"car_id": car_id}, has_fixed_plan=True)
