"""The connection to an existing site. It is live: each statement is a read-only transaction of its own."""

import re
import secrets
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

import psycopg
from psycopg.rows import TupleRow
from psycopg.sql import SQL, Composed

from resources.db.connections import CONNECT_TIMEOUT_SECONDS, Connection, connection_parameters, error_cause
from resources.db.queries import load_queries
from resources.errors import OperatorError, UsageError

QUERIES = load_queries(__file__)
_DRIVER = re.compile(r"^(postgres(?:ql)?)\+\w+://")  # As SQLAlchemy writes it.


class UnreadableRows(OperatorError):
    """The statement failed on the data, so one that asks for other rows may not."""


class Source:
    def __init__(self, conn: Connection, time_zone: str) -> None:
        conn.read_only = True
        self._conn = conn
        self._time_zone = time_zone
        self.place = f"{conn.info.host}:{conn.info.port}/{conn.info.dbname}"

    def ask(self, query: SQL | Composed, parameters: Mapping[str, Any] | None = None) -> list[TupleRow]:
        try:
            with self._conn.transaction():
                self._conn.execute(QUERIES["set_up_transaction"], {"time_zone": self._time_zone})
                return self._conn.execute(query, parameters).fetchall()
        except psycopg.DataError as error:
            raise UnreadableRows(f"The source cannot give it: {error_cause(error)}.") from None
        except psycopg.Error as error:
            raise OperatorError(
                f"Reading the source failed: {error_cause(error)}. "
                "What was copied is kept; run it again to go on."
            ) from None

    def is_same_database(self, conn: Connection) -> bool:
        """By a lock that one takes and the other sees, since one database has many addresses."""
        token = {"high": secrets.randbits(31), "low": secrets.randbits(31)}
        with conn.transaction():
            conn.execute(QUERIES["hold_token"], token)
            return bool(self.ask(QUERIES["find_token"], token))


@contextmanager
def open_source(url: str, time_zone: str = "UTC") -> Iterator[Source]:
    url = _DRIVER.sub(r"\1://", url.strip())
    try:
        parameters = connection_parameters(url)
    except UsageError as error:
        raise UsageError(str(error).replace("TAZZZ_DATABASE_URL", "The source's URL")) from None
    if not parameters.keys() & {"dbname", "service"}:  # libpq would pick one by itself.
        raise UsageError("The source's URL must name a database, as in postgresql://user@host:5432/name.")
    try:
        conn = psycopg.connect(
            url,
            client_encoding="UTF8",
            prepare_threshold=None,
            fallback_application_name="tazzz-site-copy",
            connect_timeout=parameters.get("connect_timeout", CONNECT_TIMEOUT_SECONDS),
        )
    except psycopg.Error as error:
        raise OperatorError(f"Cannot connect to the source: {error_cause(error)}.") from None
    with closing(conn):
        yield Source(conn, time_zone)
