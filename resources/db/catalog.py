"""What Postgres knows about a table."""

from typing import NamedTuple

from resources.db.connections import Connection

_COLUMNS = """
SELECT attname, format_type(atttypid, atttypmod), col_description(attrelid, attnum), NOT attnotnull
FROM pg_attribute
WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped
ORDER BY attnum
"""


class Column(NamedTuple):
    name: str
    type: str
    description: str | None
    is_nullable: bool


def table_exists(conn: Connection, table: str) -> bool:
    """`table` is as in SQL: quoted where need be, and with or without its schema."""
    return conn.execute("SELECT to_regclass(%s)", [table]).fetchone() != (None,)


def table_columns(conn: Connection, table: str) -> list[Column]:
    return [Column(*row) for row in conn.execute(_COLUMNS, [table])]
