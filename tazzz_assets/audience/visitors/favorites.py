"""A visitor's favorites and history of views."""

from collections.abc import Sequence
from typing import NamedTuple

from psycopg.sql import SQL

from resources.db.connections import Connection
from resources.db.queries import fetch_rows, load_queries
from tazzz_assets.audience.visitors.access import Missing, NotAllowed
from tazzz_assets.cards.read.selection import IS_VISIBLE

QUERIES = {name: query.format(is_visible=SQL(IS_VISIBLE)) for name, query in load_queries(__file__).items()}


class CarView(NamedTuple):
    visitor_id: str
    car_id: int


def lock_visitor(conn: Connection, visitor_id: str) -> None:
    """Locks the visitor for the transaction, so that parallel requests cannot pass a limit together."""
    conn.execute(QUERIES["lock_visitor"], {"visitor_id": visitor_id})


def add_favorite(conn: Connection, visitor_id: str, car_id: int, max_favorites: int) -> None:
    lock_visitor(conn, visitor_id)
    favorite = {"visitor_id": visitor_id, "car_id": car_id}
    found = fetch_rows(conn, QUERIES["lock_car"], favorite)
    if not found:
        raise Missing(f"There is no car {car_id}.")
    if found[0].is_favorite:
        return
    if found[0].favorites_count >= max_favorites:
        raise NotAllowed(f"A visitor may have {max_favorites:,} favourites; remove one first.")
    conn.execute(QUERIES["add_favorite"], favorite)


def remove_favorite(conn: Connection, visitor_id: str, car_id: int) -> None:
    conn.execute(QUERIES["remove_favorite"], {"visitor_id": visitor_id, "car_id": car_id})


def record_views(conn: Connection, views: Sequence[CarView], max_viewed_cars: int) -> None:
    """Stores views, given in the order they happened. Each visitor keeps their latest `max_viewed_cars`."""
    visitor_ids = sorted({view.visitor_id for view in views})
    for visitor_id in visitor_ids:
        lock_visitor(conn, visitor_id)
    conn.cursor().executemany(QUERIES["record_view"], [view._asdict() for view in views])
    conn.cursor().executemany(
        QUERIES["keep_latest_views"], [{"visitor_id": each, "kept": max_viewed_cars} for each in visitor_ids]
    )


def clear_history(conn: Connection, visitor_id: str) -> None:
    lock_visitor(conn, visitor_id)
    conn.execute(QUERIES["keep_latest_views"], {"visitor_id": visitor_id, "kept": 0})
