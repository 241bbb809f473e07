"""The API's two pools of connections, which fail fast in an outage and recover by themselves."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Concatenate, ParamSpec, TypeAlias, TypeVar

import psycopg
from anyio import CapacityLimiter, to_thread
from psycopg.abc import QueryNoTemplate
from psycopg.pq import TransactionStatus
from psycopg.rows import AsyncRowFactory, TupleRow, namedtuple_row, scalar_row, tuple_row
from psycopg_pool import AsyncConnectionPool, ConnectionPool, PoolTimeout

from resources.db.batches import short_transaction
from resources.db.connections import Connection

WAIT_SECONDS = 2.0
WRITE_CONNECTIONS = 3
CONNECTION_OPTIONS = {
    "autocommit": True,
    "client_encoding": "UTF8",
    "connect_timeout": 3,
    "application_name": "tazzz-api",
}

_Connection: TypeAlias = psycopg.AsyncConnection[TupleRow]
_Result = TypeVar("_Result")
_Arguments = ParamSpec("_Arguments")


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
        # The pool rotates its connections, which keeps Postgres's caches cold, so the last one is reused.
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
            kwargs=CONNECTION_OPTIONS,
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
        """Returns the rows as tuples. It prepares only if told to, as most plans depend on the values.

        `requests` is how many requests the statement serves, each of which counts while it waits.
        """
        return await self._fetch(tuple_row, statement, parameters, prepare, requests)

    async def fetch_rows(self, statement: QueryNoTemplate, parameters: Mapping[str, Any]) -> list[Any]:
        """Returns the rows as named tuples, whose fields are the statement's column names."""
        return await self._fetch(namedtuple_row, statement, parameters, False, 1)

    async def fetch_value(
        self, statement: QueryNoTemplate, parameters: Mapping[str, Any], *, prepare: bool = False
    ) -> Any:
        """Returns the first column of the first row, or None if there is no row."""
        return next(iter(await self._fetch(scalar_row, statement, parameters, prepare, 1)), None)

    async def write(self, statement: QueryNoTemplate, parameters: Mapping[str, Any]) -> None:
        """Commits one statement of bookkeeping, giving up on a lock well before a read would time out."""

        async def commit(conn: _Connection) -> None:
            async with conn.transaction():
                await conn.execute("SET LOCAL lock_timeout = '250ms'")
                await conn.execute(statement, parameters)

        await self._run(commit, 1)

    async def _fetch(
        self,
        row_factory: AsyncRowFactory[_Result],
        statement: QueryNoTemplate,
        parameters: Mapping[str, Any],
        prepare: bool,
        requests: int,
    ) -> list[_Result]:
        async def read(conn: _Connection) -> list[_Result]:
            cursor = conn.cursor(binary=True, row_factory=row_factory)
            return await (await cursor.execute(statement, parameters, prepare=prepare)).fetchall()

        return await self._run(read, requests)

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
        # `with pool.connection()` would commit on leaving, which is wasted in autocommit mode.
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


class WritePool:
    """Runs synchronous database functions, each in a thread and a short transaction.

    It is apart from the read pool, so that a write that waits for a lock never delays a page.
    """

    def __init__(self, url: str) -> None:
        self._threads = CapacityLimiter(WRITE_CONNECTIONS)
        self._pool: ConnectionPool[Connection] = ConnectionPool(
            url,
            min_size=1,
            max_size=WRITE_CONNECTIONS,
            open=False,
            timeout=WAIT_SECONDS,
            reconnect_timeout=WAIT_SECONDS,
            kwargs=CONNECTION_OPTIONS,
        )

    @property
    def waiting_count(self) -> int:
        return self._threads.statistics().tasks_waiting

    def open(self) -> None:
        self._pool.open()

    def close(self) -> None:
        self._pool.close()

    async def run(
        self,
        work: Callable[Concatenate[Connection, _Arguments], _Result],
        *arguments: _Arguments.args,
        **options: _Arguments.kwargs,
    ) -> _Result:
        """Calls `work` with a connection and the arguments. It commits if that returns, else rolls back."""

        def bound(conn: Connection) -> _Result:
            return work(conn, *arguments, **options)

        try:
            return await to_thread.run_sync(self._run, bound, limiter=self._threads)
        # The database is read-only while it moves to another disk.
        except (psycopg.OperationalError, psycopg.errors.ReadOnlySqlTransaction) as error:
            raise DatabaseUnavailable from error

    def _run(self, work: Callable[[Connection], _Result]) -> _Result:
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
