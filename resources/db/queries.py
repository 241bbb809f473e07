"""Named statements from the `.sql` file beside a module. Each starts at a line `-- name: its_name`."""

import re
from pathlib import Path
from typing import Any

from psycopg.abc import Params, QueryNoTemplate
from psycopg.rows import namedtuple_row, scalar_row
from psycopg.sql import SQL

from resources.db.connections import Connection

_NAME_LINE = re.compile(r"^-- name: (\w+)\n", re.MULTILINE)


def load_queries(module_file: str) -> dict[str, SQL]:
    _, *parts = _NAME_LINE.split(Path(module_file).with_suffix(".sql").read_text(encoding="utf-8"))
    return {name: SQL(body.strip()) for name, body in zip(parts[::2], parts[1::2], strict=True)}


def fetch_rows(conn: Connection, query: QueryNoTemplate, parameters: Params | None = None) -> list[Any]:
    """Returns the rows as named tuples, whose fields are the statement's column names."""
    return conn.cursor(row_factory=namedtuple_row).execute(query, parameters).fetchall()


def fetch_values(conn: Connection, query: QueryNoTemplate, parameters: Params | None = None) -> list[Any]:
    """Returns the first column of each row."""
    return conn.cursor(row_factory=scalar_row).execute(query, parameters).fetchall()


def fetch_value(conn: Connection, query: QueryNoTemplate, parameters: Params | None = None) -> Any:
    """Returns the first column of the first row, or None if there is no row."""
    return conn.cursor(row_factory=scalar_row).execute(query, parameters).fetchone()
