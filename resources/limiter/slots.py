"""At most so many at once. A slot is a session's lock, so it is freed the moment that its holder dies."""

import random
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import psycopg

from resources.db.connections import Connection
from resources.db.queries import load_queries

QUERIES = load_queries(__file__)
POLL_SECONDS = 0.05


@contextmanager
def hold_slot(conn: Connection, name: str, count: int) -> Iterator[None]:
    """Waits, however long, for one of `count` slots."""
    with ExitStack() as held:
        # Only the head of the line may take a slot, or a busy holder would always take its own back.
        with _hold_lock(conn, f"line for {name}", 1):
            held.enter_context(_hold_lock(conn, name, count))
        yield


def try_slot(conn: Connection, name: str, count: int) -> int | None:
    """The id of a slot that is now the caller's to release, or None if all are taken."""
    row = conn.execute(QUERIES["try_take"], {"name": name, "count": count}).fetchone()
    return row[0] if row else None


def release_slot(conn: Connection, lock_id: int) -> None:
    with suppress(psycopg.OperationalError):  # A lost connection has freed the lock already.
        conn.execute(QUERIES["release"], {"lock_id": lock_id})


@contextmanager
def _hold_lock(conn: Connection, name: str, count: int) -> Iterator[None]:
    # Waiting inside Postgres would block the connection for the other threads, and hold a snapshot open.
    while (lock_id := try_slot(conn, name, count)) is None:
        time.sleep(POLL_SECONDS * random.uniform(0.5, 1.5))
    try:
        yield
    finally:
        release_slot(conn, lock_id)
