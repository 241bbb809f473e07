"""Builds a column index from one snapshot of the active cars."""

from collections.abc import Callable
from contextlib import closing
from itertools import islice

from psycopg import capabilities

from resources.database import Connection
from resources.errors import OperatorError
from tazzz_assets.catalog.changes import QUERIES, Version, facts_statement, read_version
from tazzz_assets.catalog.conditions import filter_conditions
from tazzz_assets.catalog.index import ColumnIndex
from tazzz_assets.catalog.query import CarFilter

BATCH_ROWS = 1000


def load_index(
    conn: Connection, raise_if_stopped: Callable[[], None] = lambda: None
) -> tuple[ColumnIndex, Version]:
    index = ColumnIndex()
    with conn.transaction():
        conn.execute(QUERIES["begin_load"])
        version = read_version(conn)
        if version.epoch is None:
            raise OperatorError(
                "Changes to cars cannot be followed: the triggers log_catalog_* of parsed_cars are off, "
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
