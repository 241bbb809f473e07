"""The queue of cars whose card is behind, and the cars parked because theirs cannot be built."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct
from psycopg.rows import class_row

from resources.db.connections import Connection
from resources.db.leases import is_kind_alive
from resources.db.queries import fetch_value, fetch_values, load_queries

QUERIES = load_queries(__file__)
DRAIN_KIND = "drain"
# The waits before the second and the third attempt; after that the car is parked.
RETRY_DELAYS_SECONDS = (2, 10)
YIELD_ABOVE_LAG_SECONDS = 2.0


class OutboxEntry(NamedTuple):
    id: int
    car_id: int
    failed_attempts: int


class ParkedCar(Struct):
    car_id: int
    error: str


def claim_entries(conn: Connection, limit: int) -> list[OutboxEntry]:
    """Locks due entries and their cars until the transaction ends. It waits for nobody."""
    cursor = conn.cursor(row_factory=class_row(OutboxEntry))
    entries = cursor.execute(QUERIES["claim"], {"limit": limit}, prepare=False).fetchall()
    if len(entries) < limit:
        conn.execute(QUERIES["delete_orphans"], prepare=False)
    return entries


def retry_or_park(conn: Connection, entries: Sequence[OutboxEntry], errors: Mapping[int, str]) -> list[int]:
    """Returns the ids of the cars that it parked."""
    parked = []
    for car_id, error in errors.items():
        # A fresh change to the car starts the count again.
        failed_before = min(entry.failed_attempts for entry in entries if entry.car_id == car_id)
        if failed_before < len(RETRY_DELAYS_SECONDS):
            delay = RETRY_DELAYS_SECONDS[failed_before]
            conn.execute(QUERIES["retry"], {"car_id": car_id, "attempts": failed_before + 1, "delay": delay})
        else:
            park(conn, car_id, error)
            parked.append(car_id)
    return parked


def park(conn: Connection, car_id: int, error: str, rev: int | None = None) -> None:
    """Records a car whose card cannot be built.

    A caller that does not hold the car's lock gives the `rev` that failed, as the car may be mended by now.
    """
    conn.execute(QUERIES["park"], {"car_id": car_id, "error": error, "rev": rev})


def unpark(conn: Connection, car_ids: Sequence[int]) -> None:
    if car_ids:
        conn.execute(QUERIES["unpark"], {"ids": list(car_ids)})


def next_parked_ids(conn: Connection, after_id: int, limit: int) -> list[int]:
    return fetch_values(conn, QUERIES["next_parked_ids"], {"after_id": after_id, "limit": limit})


def list_parked(conn: Connection, limit: int) -> list[ParkedCar]:
    return (
        conn.cursor(row_factory=class_row(ParkedCar))
        .execute(QUERIES["list_parked"], {"limit": limit})
        .fetchall()
    )


def lag_seconds(conn: Connection) -> float | None:
    """Returns how long the oldest due entry has waited, or None when nothing is due."""
    lag: float | None = fetch_value(conn, QUERIES["lag_seconds"], prepare=False)
    return None if lag is None else max(0.0, lag)


def drain_is_behind(conn: Connection) -> str | None:
    """Returns why batch work should pause, or None. Work yields only to a drain that is running."""
    lag = lag_seconds(conn) or 0
    if lag > YIELD_ABOVE_LAG_SECONDS and is_kind_alive(conn, DRAIN_KIND):
        return f"the outbox is {lag:.0f} s behind"
    return None
