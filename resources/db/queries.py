"""Helpers for writing and running SQL: named statements, rows by name, and what a table has."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from psycopg.abc import Params, QueryNoTemplate
from psycopg.rows import class_row, namedtuple_row, scalar_row
from psycopg.sql import SQL

from resources.db.connections import Connection

_NAME_LINE = re.compile(r"^-- name: (\w+)\n", re.MULTILINE)
_COLUMNS = """
SELECT attname AS name, format_type(atttypid, atttypmod) AS type,
    col_description(attrelid, attnum) AS description, NOT attnotnull AS is_nullable
FROM pg_attribute
WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped
ORDER BY attnum
"""


class TableColumn(NamedTuple):
    name: str
    type: str
    description: str | None
    is_nullable: bool


def load_queries(module_file: str) -> dict[str, SQL]:
    """Returns the statements of the `.sql` file beside a module. Each starts at a line `-- name: NAME`."""
    _, *parts = _NAME_LINE.split(Path(module_file).with_suffix(".sql").read_text(encoding="utf-8"))
    return {name: SQL(body.strip()) for name, body in zip(parts[::2], parts[1::2], strict=True)}


def fetch_rows(
    conn: Connection,
    query: QueryNoTemplate,
    parameters: Params | None = None,
    *,
    prepare: bool | None = None,
    binary: bool | None = None,
) -> list[Any]:
    """Returns the rows as named tuples, whose fields are the statement's column names."""
    return (
        conn.cursor(row_factory=namedtuple_row)
        .execute(query, parameters, prepare=prepare, binary=binary)
        .fetchall()
    )


def fetch_values(
    conn: Connection,
    query: QueryNoTemplate,
    parameters: Params | None = None,
    *,
    prepare: bool | None = None,
    binary: bool | None = None,
) -> list[Any]:
    """Returns the first column of each row."""
    return (
        conn.cursor(row_factory=scalar_row)
        .execute(query, parameters, prepare=prepare, binary=binary)
        .fetchall()
    )


def fetch_value(
    conn: Connection,
    query: QueryNoTemplate,
    parameters: Params | None = None,
    *,
    prepare: bool | None = None,
    binary: bool | None = None,
) -> Any:
    """Returns the first column of the first row, or None if there is no row."""
    return (
        conn.cursor(row_factory=scalar_row)
        .execute(query, parameters, prepare=prepare, binary=binary)
        .fetchone()
    )


def storable(text: str) -> str:
    """Returns text that Postgres accepts: NULs are dropped, and lone surrogates are escaped."""
    return text.replace("\0", "").encode(errors="backslashreplace").decode()


def table_exists(conn: Connection, table: str) -> bool:
    """Returns whether the table exists. Name it as in SQL: quoted if need be, with or without its schema."""
    return fetch_value(conn, "SELECT to_regclass(%s)", [table]) is not None


def table_columns(conn: Connection, table: str) -> list[TableColumn]:
    return conn.cursor(row_factory=class_row(TableColumn)).execute(_COLUMNS, [table]).fetchall()
