"""At most so many a second, evenly spaced by the database's clock; and none while a server rests."""

import time

from resources.db.connections import Connection
from resources.db.queries import load_queries

QUERIES = load_queries(__file__)


def reserve_turn(conn: Connection, name: str, per_second: float) -> float:
    """The seconds until the caller's turn."""
    ((seconds,),) = conn.execute(QUERIES["reserve_turn"], {"name": name, "gap_seconds": 1 / per_second})
    return max(0.0, float(seconds))


def wait_turn(conn: Connection, name: str, per_second: float) -> None:
    time.sleep(reserve_turn(conn, name, per_second))


def rest(conn: Connection, name: str, seconds: float) -> None:
    """Never shortens a rest that is under way."""
    conn.execute(QUERIES["rest"], {"name": name, "seconds": seconds})


def is_resting(conn: Connection, name: str) -> bool:
    return conn.execute(QUERIES["find_resting"], {"name": name}).fetchone() is not None
