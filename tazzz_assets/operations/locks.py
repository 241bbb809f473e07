"""The advisory lock that lets only one backup, packing or copy run in a database."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

import psycopg
from psycopg.sql import SQL

from resources.db.connections import Connection
from resources.db.queries import fetch_value
from resources.errors import OperatorError


@contextmanager
def session_lock(conn: Connection, queries: Mapping[str, SQL], refusal: str) -> Iterator[None]:
    """Holds the lock of the queries `try_lock` and `unlock`. Raises `refusal` if another session has it."""
    if not fetch_value(conn, queries["try_lock"]):
        raise OperatorError(refusal)
    try:
        yield
    finally:
        with suppress(psycopg.Error):  # A lost connection has released the lock already.
            conn.execute(queries["unlock"])
