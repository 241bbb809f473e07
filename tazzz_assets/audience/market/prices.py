"""The table of market prices. The full card's overlay reads it."""

from typing import Any

from psycopg.rows import dict_row

from resources.db.connections import Connection
from resources.db.queries import load_queries

QUERIES = load_queries(__file__)


def store_market_prices(conn: Connection) -> int:
    conn.execute(QUERIES["clear"])
    return conn.execute(QUERIES["store"]).rowcount


def preview_market_prices(conn: Connection, limit: int) -> list[dict[str, Any]]:
    """The largest groups."""
    return conn.cursor(row_factory=dict_row).execute(QUERIES["preview"], {"limit": limit}).fetchall()
