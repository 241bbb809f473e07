"""The API's connections: a small async pool that fails fast in an outage and recovers by itself."""

from collections.abc import Mapping
from typing import Any

import psycopg
from psycopg.abc import QueryNoTemplate
from psycopg.rows import TupleRow
from psycopg_pool import AsyncConnectionPool, PoolTimeout

WAIT_SECONDS = 2.0


class DatabaseUnavailable(Exception):
    pass


async def _limit_statements(conn: psycopg.AsyncConnection[TupleRow]) -> None:
    await conn.execute("SET statement_timeout = '5s'")


class ReadPool:
    def __init__(self, url: str, max_connections: int = 6) -> None:
        self._pool = AsyncConnectionPool(
            url,
            min_size=2,
            max_size=max_connections,
            open=False,
            timeout=WAIT_SECONDS,
            # Giving up early keeps the pool's growing backoff from outlasting the outage.
            reconnect_timeout=WAIT_SECONDS,
            configure=_limit_statements,
            # Never prepared: the best plan depends on the filter values.
            kwargs={
                "autocommit": True,
                "prepare_threshold": None,
                "client_encoding": "UTF8",
                "connect_timeout": 3,
                "application_name": "tazzz-api",
            },
        )

    async def open(self) -> None:
        await self._pool.open()

    async def close(self) -> None:
        await self._pool.close()

    async def fetch(self, statement: QueryNoTemplate, parameters: Mapping[str, Any]) -> list[TupleRow]:
        try:
            try:
                return await self._fetch_once(statement, parameters)
            except (PoolTimeout, psycopg.errors.QueryCanceled):
                raise
            except psycopg.OperationalError:
                # After a restart every pooled connection is dead; replace them all, not one a request.
                await self._pool.drain()
                return await self._fetch_once(statement, parameters)
        except psycopg.OperationalError as error:
            raise DatabaseUnavailable from error

    async def _fetch_once(self, statement: QueryNoTemplate, parameters: Mapping[str, Any]) -> list[TupleRow]:
        # Not `with pool.connection()`, whose commit on leaving is wasted in autocommit mode.
        conn = await self._pool.getconn()
        try:
            cursor = await conn.execute(statement, parameters, binary=True)
            return await cursor.fetchall()
        finally:
            await self._pool.putconn(conn)
