"""What Postgres knows about a table's columns."""

from typing import NamedTuple

from resources.database import Connection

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


def table_columns(conn: Connection, table: str) -> list[Column]:
    return [Column(*row) for row in conn.execute(_COLUMNS, [table])]
