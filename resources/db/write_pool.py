"""How the API runs the synchronous database functions: each in a thread and a short transaction."""

from collections.abc import Callable
from typing import TypeVar

import psycopg
from anyio import CapacityLimiter, to_thread
from psycopg_pool import ConnectionPool, PoolTimeout

from resources.db.batches import short_transaction
from resources.db.connections import Connection
from resources.db.pool import WAIT_SECONDS, DatabaseUnavailable

WRITE_CONNECTIONS = 3

Outcome = TypeVar("Outcome")


class WritePool:
    """Apart from the read pool, so that a write that waits for a lock never delays a page."""

    def __init__(self, url: str) -> None:
        self._threads = CapacityLimiter(WRITE_CONNECTIONS)
        self._pool: ConnectionPool[Connection] = ConnectionPool(
            url,
            min_size=1,
            max_size=WRITE_CONNECTIONS,
            open=False,
            timeout=WAIT_SECONDS,
            reconnect_timeout=WAIT_SECONDS,
            kwargs={
                "autocommit": True,
                "client_encoding": "UTF8",
                "connect_timeout": 3,
                "application_name": "tazzz-api",
            },
        )

    @property
    def waiting_count(self) -> int:
        return self._threads.statistics().tasks_waiting

    def open(self) -> None:
        self._pool.open()

    def close(self) -> None:
        self._pool.close()

    async def run(self, work: Callable[[Connection], Outcome]) -> Outcome:
        """Commits if `work` returns, and rolls back if it raises."""
        try:
            return await to_thread.run_sync(self._run, work, limiter=self._threads)
        # The database is read-only while it moves to another disk.
        except (psycopg.OperationalError, psycopg.errors.ReadOnlySqlTransaction) as error:
            raise DatabaseUnavailable from error

    def _run(self, work: Callable[[Connection], Outcome]) -> Outcome:
        has_begun = False
        try:
            with self._pool.connection() as conn, short_transaction(conn):
                has_begun = True
                return work(conn)
        except psycopg.OperationalError as error:
            # Work that has begun may have committed, so only a connection found dead is tried again.
            if has_begun or isinstance(error, PoolTimeout):
                raise
        self._pool.drain()
        with self._pool.connection() as conn, short_transaction(conn):
            return work(conn)
