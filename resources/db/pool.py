"""The API's connections: a small async pool that fails fast in an outage and recovers by itself."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, TypeAlias, TypeVar

import psycopg
from psycopg.abc import QueryNoTemplate
from psycopg.pq import TransactionStatus
from psycopg.rows import TupleRow
from psycopg_pool import AsyncConnectionPool, PoolTimeout

WAIT_SECONDS = 2.0

_Connection: TypeAlias = psycopg.AsyncConnection[TupleRow]
_Result = TypeVar("_Result")


class DatabaseUnavailable(Exception):
    pass


async def _limit_statements(conn: _Connection) -> None:
    # Starting parallel workers takes longer than a page may, and takes cores from other requests.
    # A list names each car once, so memoizing its lookups would only copy every card.
    await conn.execute(
        "SET statement_timeout = '5s'; SET max_parallel_workers_per_gather = 0; SET enable_memoize = off"
    )


class ReadPool:
    def __init__(self, url: str, max_connections: int) -> None:
        self.waiting_count = 0
        # The pool hands out its connections in turn, so each server process would find the caches cold.
        self._last_used: _Connection | None = None
        self._pool = AsyncConnectionPool(
            url,
            min_size=2,
            max_size=max_connections,
            open=False,
            timeout=WAIT_SECONDS,
            # Giving up early keeps the pool's growing backoff from outlasting the outage.
            reconnect_timeout=WAIT_SECONDS,
            configure=_limit_statements,
            kwargs={
                "autocommit": True,
                "client_encoding": "UTF8",
                "connect_timeout": 3,
                "application_name": "tazzz-api",
            },
        )

    async def open(self) -> None:
        await self._pool.open()

    async def close(self) -> None:
        await self._return_last_used()
        await self._pool.close()

    async def fetch(
        self,
        statement: QueryNoTemplate,
        parameters: Mapping[str, Any],
        *,
        prepare: bool = False,
        requests: int = 1,
    ) -> list[TupleRow]:
        """Unprepared unless told: the best plan mostly depends on the values.

        `requests` is how many requests the statement serves, each of which counts while it waits.
        """

        async def read(conn: _Connection) -> list[TupleRow]:
            cursor = await conn.execute(statement, parameters, binary=True, prepare=prepare)
            return await cursor.fetchall()

        return await self._run(read, requests)

    async def write(self, statement: QueryNoTemplate, parameters: Mapping[str, Any]) -> None:
        """For bookkeeping. It gives up on a lock well before a read would give up on its connection."""

        async def commit(conn: _Connection) -> None:
            async with conn.transaction():
                await conn.execute("SET LOCAL lock_timeout = '250ms'")
                await conn.execute(statement, parameters)

        await self._run(commit, 1)

    async def _run(self, work: Callable[[_Connection], Awaitable[_Result]], requests: int) -> _Result:
        try:
            try:
                return await self._run_once(work, requests)
            except (PoolTimeout, psycopg.errors.QueryCanceled, psycopg.errors.LockNotAvailable):
                raise
            except psycopg.OperationalError:
                # After a restart every pooled connection is dead; replace them all, not one a request.
                await self._return_last_used()
                await self._pool.drain()
                return await self._run_once(work, requests)
        except psycopg.OperationalError as error:
            raise DatabaseUnavailable from error

    async def _return_last_used(self) -> None:
        conn, self._last_used = self._last_used, None
        if conn:
            await self._pool.putconn(conn)

    async def _run_once(self, work: Callable[[_Connection], Awaitable[_Result]], requests: int) -> _Result:
        # Not `with pool.connection()`, whose commit on leaving is wasted in autocommit mode.
        conn, self._last_used = self._last_used, None
        if conn is None:
            self.waiting_count += requests
            try:
                conn = await self._pool.getconn()
            finally:
                self.waiting_count -= requests
        try:
            return await work(conn)
        finally:
            if (
                self._last_used
                or self.waiting_count
                or conn.pgconn.transaction_status != TransactionStatus.IDLE
            ):
                await self._pool.putconn(conn)
            else:
                self._last_used = conn
