"""Builds a column index from one snapshot of the active cars."""

from collections.abc import Callable
from contextlib import closing, suppress
from itertools import islice

from psycopg import DatabaseError, capabilities
from psycopg.sql import Identifier

from resources.db.connections import Connection
from resources.errors import OperatorError
from tazzz_assets.catalog.changes import QUERIES, Version, facts_statement, read_version
from tazzz_assets.catalog.conditions import filter_conditions
from tazzz_assets.catalog.index import ColumnIndex
from tazzz_assets.catalog.query import CarFilter

BATCH_ROWS = 1000


def load_index(
    conn: Connection, raise_if_stopped: Callable[[], None] = lambda: None
) -> tuple[ColumnIndex, Version]:
    _restore_triggers(conn)
    index = ColumnIndex()
    with conn.transaction():
        conn.execute(QUERIES["begin_load"])
        version = read_version(conn)
        if version.epoch is None:
            raise OperatorError(
                "Changes to cars cannot be followed: a trigger of parsed_cars is off, "
                "or the database is a standby that is still replaying."
            )
        # Streamed, so that Postgres reads on while a batch is appended.
        size = BATCH_ROWS if capabilities.has_stream_chunked() else 1
        statement = facts_statement(filter_conditions(CarFilter()))
        with closing(conn.cursor().stream(*statement, binary=True, size=size)) as cars:  # type: ignore[type-var]
            while batch := list(islice(cars, BATCH_ROWS)):
                raise_if_stopped()
                index.append(batch)
    return index.prepare_fold()(), version


def _restore_triggers(conn: Connection) -> None:
    """Turning triggers off and on causes a load, so this follows soon. A standby or a lock may refuse it."""
    with suppress(DatabaseError), conn.transaction():
        for (name,) in conn.execute(QUERIES["weakened_triggers"]).fetchall():
            conn.execute(QUERIES["enable_always"].format(name=Identifier(name)))
