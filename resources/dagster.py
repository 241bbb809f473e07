"""What assets, jobs and sensors share. The only module under `resources` that imports Dagster."""

import logging
from collections.abc import Callable
from typing import Any, TypeAlias

import dagster as dg
from psycopg.sql import SQL, Identifier

from resources.db.batches import BatchRunner, Progress
from resources.db.catalog import table_columns
from resources.db.connections import Connection
from resources.settings import Settings

# The instance lets one run of each kind go at a time.
KIND_TAG = "tazzz/kind"

# A connection in autocommit mode. While a run holds it, the run's lease is renewed.
Database: TypeAlias = dg.ResourceParam[Connection]
# The batch runner, on that connection.
Runner: TypeAlias = dg.ResourceParam[BatchRunner]
ProductSettings: TypeAlias = dg.ResourceParam[Settings]


def table_metadata(conn: Connection, table: str) -> dict[str, Any]:
    """The row count and the column schema, under the keys that the UI shows as such."""
    ((row_count,),) = conn.execute(SQL("SELECT count(*) FROM {}").format(Identifier(table))).fetchall()
    columns = [
        dg.TableColumn(name, type_name, description, dg.TableColumnConstraints(nullable=is_nullable))
        for name, type_name, description, is_nullable in table_columns(conn, table)
    ]
    return {
        "dagster/table_name": table,
        "dagster/row_count": row_count,
        "dagster/column_schema": dg.TableSchema(columns),
    }


def progress_logger(log: logging.Logger) -> Callable[[Progress], None]:
    """Logs each 5,000 rows and the start of each pause: a line a batch would swell the event log."""
    last = Progress(0)

    def report(progress: Progress) -> None:
        nonlocal last
        if progress.pause_reason and not last.pause_reason:
            log.info(f"Paused after {progress.done_rows:,} rows: {progress.pause_reason}.")
        elif progress.done_rows // 5000 > last.done_rows // 5000:
            log.info(f"{progress.done_rows:,} rows done.")
        last = progress

    return report
