"""A connection that passes from one tick of a sensor to the next.

A new one costs Postgres a process, a login and the catalog's entries: more than a tick's own queries.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Lock

import psycopg

from resources.db.connections import Connection, connect


class SpareConnection:
    """Unlike a pool it has no thread and never waits, so a tick fails or recovers as the database does."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._spare: tuple[str, Connection] | None = None

    @contextmanager
    def borrowed(self, url: str) -> Iterator[Connection]:
        """In autocommit mode, and with nothing left of the last borrower's locks or settings."""
        conn = self._take(url) or connect(url)
        conn.prepare_threshold = None
        try:
            yield conn
        finally:
            if _executes(conn, "DISCARD ALL") and (other := self._swap((url, conn))):
                other[1].close()

    def close(self) -> None:
        if spare := self._swap(None):
            spare[1].close()

    def _take(self, url: str) -> Connection | None:
        if spare := self._swap(None):
            if spare[0] == url and _executes(spare[1], ""):
                return spare[1]
            spare[1].close()
        return None

    def _swap(self, spare: tuple[str, Connection] | None) -> tuple[str, Connection] | None:
        with self._lock:
            self._spare, spare = spare, self._spare
        return spare


def _executes(conn: Connection, statement: str) -> bool:
    """Closes a connection that does not."""
    with suppress(psycopg.Error):
        conn.execute(statement)
        return True
    conn.close()
    return False
