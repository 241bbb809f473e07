"""Refreshing the feeds' snapshots and the table of market prices, and knowing when each is due."""

from collections.abc import Callable
from functools import partial
from typing import Any

from psycopg.rows import dict_row

from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_value, load_queries
from tazzz_assets.audience.market.rankings import Feed, activity_state, store_snapshot

QUERIES = load_queries(__file__)

MARKET_PRICES = "market_prices"
# The pause grows with the work that a refresh takes: ten minutes at 480,000 cars.
CARS_PER_PAUSE_SECOND = 800
ACTIVITY_PAUSE_SECONDS = 300


def store_market_prices(conn: Connection) -> int:
    conn.execute(QUERIES["clear_prices"])
    return conn.execute(QUERIES["store_prices"]).rowcount


def preview_market_prices(conn: Connection, limit: int) -> list[dict[str, Any]]:
    """Returns the largest groups."""
    return conn.cursor(row_factory=dict_row).execute(QUERIES["preview_prices"], {"limit": limit}).fetchall()


_STORES: dict[str, Callable[[Connection], int]] = {
    **{feed.value: partial(store_snapshot, feed=feed) for feed in Feed},
    MARKET_PRICES: store_market_prices,
}


def refresh_market(conn: Connection) -> dict[str, int]:
    """Refreshes every asset, and returns the rows of each. In autocommit mode each commits by itself."""
    return {asset: refresh_asset(conn, asset) for asset in _STORES}


def refresh_asset(conn: Connection, asset: str) -> int:
    """Refreshes one asset, and returns its rows.

    Readers see the old rows until the commit, and never wait.
    """
    with conn.transaction():
        conn.execute(QUERIES["lock"], {"asset": asset})
        # This comes first, so that a change that commits during it leaves the asset due.
        sources = {"changes_count": count_changes(conn), "marks_state": _activity_read_by(conn, asset)}
        conn.execute(QUERIES["record"], {"asset": asset, **sources})
        return _STORES[asset](conn)


def due_assets(conn: Connection) -> list[str]:
    return [asset for asset in _STORES if _is_due(conn, asset)]


def count_changes(conn: Connection) -> int:
    """Returns a count that rises whenever an active car appears, changes or leaves."""
    return int(fetch_value(conn, QUERIES["count_changes"]))


def _is_due(conn: Connection, asset: str) -> bool:
    refreshes = fetch_rows(conn, QUERIES["last"], {"asset": asset})
    if not refreshes:
        return bool(fetch_value(conn, QUERIES["has_active_cars"]))
    (last,) = refreshes
    if last.age_seconds < last.active_cars // CARS_PER_PAUSE_SECOND:
        return False
    if count_changes(conn) != last.changes_count:
        return True
    return bool(
        last.age_seconds >= ACTIVITY_PAUSE_SECONDS and _activity_read_by(conn, asset) != last.marks_state
    )


def _activity_read_by(conn: Connection, asset: str) -> str | None:
    return activity_state(conn) if asset == Feed.POPULAR else None
