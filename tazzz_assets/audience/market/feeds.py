"""The showcase and the popular cars: ranking them, keeping their ids, and selecting them."""

from datetime import timedelta
from enum import StrEnum
from typing import Any, NamedTuple

from psycopg.rows import dict_row

from resources.db.connections import Connection
from resources.db.queries import load_queries
from tazzz_assets.audience.market.ranking import select_ranked
from tazzz_assets.cards.read.overlays import STALE_FROM_DAYS
from tazzz_assets.cards.read.selection import Selection
from tazzz_assets.catalog.query import MAX_LIMIT
from tazzz_assets.platforms.registry import REGISTRY

QUERIES = {name: query.as_string() for name, query in load_queries(__file__).items()}

# Spare cars take the places of those that are sold before the next refresh.
SNAPSHOT_CARS = 2 * MAX_LIMIT
RECENT = timedelta(days=7)
FAVORITE_POINTS = 3  # A view is one.


class Feed(StrEnum):
    SHOWCASE = "showcase"
    POPULAR = "popular"


class Reach(NamedTuple):
    """How much a ranking may read."""

    cars_per_platform: int
    latest_marks: int


_IN_A_REFRESH = Reach(cars_per_platform=5000, latest_marks=200_000)
_IN_A_REQUEST = Reach(cars_per_platform=MAX_LIMIT, latest_marks=1000)
_RANKINGS = {feed: QUERIES[feed].format(candidates=QUERIES["candidates"]) for feed in Feed}


def select_snapshot(feed: Feed, limit: int) -> Selection:
    return select_ranked(QUERIES["stored"], {"feed": feed.value}, limit)


def select_ranked_live(feed: Feed, limit: int) -> Selection:
    """The same ranking over fewer cars, for when no snapshot has an active one."""
    return select_ranked(_RANKINGS[feed], _parameters(_IN_A_REQUEST), limit)


def store_snapshot(conn: Connection, feed: Feed) -> int:
    parameters = _parameters(_IN_A_REFRESH) | {"feed": feed.value, "limit": SNAPSHOT_CARS}
    conn.execute(QUERIES["clear"], parameters)
    return conn.execute(QUERIES["store"].format(ranking=_RANKINGS[feed]), parameters).rowcount


def preview_snapshot(conn: Connection, feed: Feed, limit: int) -> list[dict[str, Any]]:
    cursor = conn.cursor(row_factory=dict_row)
    return cursor.execute(QUERIES["preview"], {"feed": feed.value, "limit": limit}).fetchall()


def marks_state(conn: Connection) -> str:
    ((state,),) = conn.execute(QUERIES["marks_state"], {"recent": RECENT}).fetchall()
    return str(state)


def _parameters(reach: Reach) -> dict[str, Any]:
    return reach._asdict() | {
        "platforms": REGISTRY.codes,
        "stale_from": timedelta(days=STALE_FROM_DAYS),
        "recent": RECENT,
        "favorite_points": FAVORITE_POINTS,
    }
