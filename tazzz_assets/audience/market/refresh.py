"""Refreshing the market's assets, and knowing when one is due."""

from collections.abc import Callable
from functools import partial
from typing import Any

from psycopg.rows import dict_row

from resources.db.connections import Connection
from resources.db.queries import load_queries
from tazzz_assets.audience.market.rankings import Feed, activity_state, store_snapshot

QUERIES = load_queries(__file__)

MARKET_PRICES = "market_prices"
# The pause grows with the work that a refresh takes: ten minutes at 480,000 cars.
CARS_PER_REST_SECOND = 800
MARKS_REST_SECONDS = 300


def store_market_prices(conn: Connection) -> int:
    conn.execute(QUERIES["clear_prices"])
    return conn.execute(QUERIES["store_prices"]).rowcount


def preview_market_prices(conn: Connection, limit: int) -> list[dict[str, Any]]:
    """The largest groups."""
    return conn.cursor(row_factory=dict_row).execute(QUERIES["preview_prices"], {"limit": limit}).fetchall()


_STORES: dict[str, Callable[[Connection], int]] = {
    **{feed.value: partial(store_snapshot, feed=feed) for feed in Feed},
    MARKET_PRICES: store_market_prices,
}


def refresh_market(conn: Connection) -> dict[str, int]:
    """The rows of each asset. On a connection in autocommit mode, each is committed as it is done."""
    return {asset: refresh_asset(conn, asset) for asset in _STORES}


def refresh_asset(conn: Connection, asset: str) -> int:
    """Readers see the old rows until the commit, and never wait."""
    with conn.transaction():
        conn.execute(QUERIES["lock"], {"asset": asset})
        # Before the work, so that a change that commits during it leaves the asset due.
        sources = {"changes_count": count_changes(conn), "marks_state": _marks_read_by(conn, asset)}
        conn.execute(QUERIES["record"], {"asset": asset, **sources})
        return _STORES[asset](conn)


def due_assets(conn: Connection) -> list[str]:
    return [asset for asset in _STORES if _is_due(conn, asset)]


def count_changes(conn: Connection) -> int:
    """Rises whenever an active car appears, changes or leaves."""
    ((count,),) = conn.execute(QUERIES["count_changes"]).fetchall()
    return int(count)


def _is_due(conn: Connection, asset: str) -> bool:
    last = conn.execute(QUERIES["last"], {"asset": asset}).fetchone()
    if last is None:
        return conn.execute(QUERIES["has_active_cars"]).fetchone() is not None
    age_seconds, active_cars, changes_count, marks = last
    if age_seconds < active_cars // CARS_PER_REST_SECOND:
        return False
    if count_changes(conn) != changes_count:
        return True
    return bool(age_seconds >= MARKS_REST_SECONDS and _marks_read_by(conn, asset) != marks)


def _marks_read_by(conn: Connection, asset: str) -> str | None:
    return activity_state(conn) if asset == Feed.POPULAR else None
