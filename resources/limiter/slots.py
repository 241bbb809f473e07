"""Concurrency limits. A slot is a session's advisory lock, so it is freed the moment that its holder dies."""

import os
import random
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from threading import Lock
from weakref import WeakSet

import psycopg

from resources.db.connections import Connection, connect
from resources.db.queries import fetch_value, load_queries

QUERIES = load_queries(__file__)
POLL_SECONDS = 0.05


@contextmanager
def hold_slot(conn: Connection, name: str, count: int) -> Iterator[None]:
    """Waits, however long, for one of `count` slots."""
    with ExitStack() as held:
        # Only the first waiter may take a slot, or a busy holder would always take its own back.
        with _hold_lock(conn, f"queue for {name}", 1):
            held.enter_context(_hold_lock(conn, name, count))
        yield


def try_slot(conn: Connection, name: str, count: int) -> int | None:
    """Takes a slot and returns its id for `release_slot`, or returns None if all are taken."""
    lock_id: int | None = fetch_value(conn, QUERIES["try_take"], {"name": name, "count": count})
    return lock_id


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


class SharedSession:
    """One connection for the limits of a whole process. It is opened at first use, and again after a loss."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._conn: Connection | None = None
        self._lock = Lock()
        self._is_closed = False
        _SESSIONS.add(self)

    def connection(self) -> Connection:
        with self._lock:
            if self._is_closed:
                raise RuntimeError("the session is closed")
            if self._conn is None or self._conn.closed:
                self._conn = connect(self._url)
                # Every thread waits behind a statement that is stuck.
                self._conn.execute("SET statement_timeout = '5s'")
            return self._conn

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            if self._conn is not None:
                with self._conn.lock:  # Another thread's statement must end first.
                    self._conn.close()

    def detach_after_fork(self) -> None:
        """Drops a forked child's copy of the socket, which would keep a killed parent's slots taken."""
        if self._conn is not None and not self._conn.closed:
            null_device = os.open(os.devnull, os.O_RDWR)
            os.dup2(null_device, self._conn.fileno(), inheritable=False)
            os.close(null_device)
            self._conn.close()
        self._conn, self._lock = None, Lock()


def _detach_sessions() -> None:
    for session in _SESSIONS:
        session.detach_after_fork()


_SESSIONS: WeakSet[SharedSession] = WeakSet()
os.register_at_fork(after_in_child=_detach_sessions)
