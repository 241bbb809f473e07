"""Inserting rows by COPY, which spares Postgres a JSON parser and Python an adapter for each list."""

from collections.abc import Mapping, Sequence

from psycopg.sql import SQL, Identifier

from resources.db.batches import BATCH_COPY_MARK
from resources.db.connections import Connection


def copy_columns(
    conn: Connection, table: str, columns: Mapping[str, Sequence[object]], types: Mapping[str, str]
) -> None:
    """Inserts rows given by column. Without an entry in `types`, a column holds text as Postgres reads it.

    A column of nothing but None is left to its default.
    """
    given = {name: values for name, values in columns.items() if _has_any(values)}
    if not given:
        return
    names = SQL(", ").join(map(Identifier, given))
    statement = SQL("{} COPY {} ({}) FROM STDIN").format(SQL(BATCH_COPY_MARK), Identifier(table), names)
    with conn.cursor().copy(statement) as copy:
        copy.set_types([types.get(name, "text") for name in given])
        for row in zip(*given.values(), strict=True):
            copy.write_row(row)


def _has_any(values: Sequence[object]) -> bool:
    return any(values) or values.count(None) < len(values)


def array_literal(texts: Sequence[str]) -> str:
    if '"' in (whole := "".join(texts)) or "\\" in whole:
        texts = [text.replace("\\", "\\\\").replace('"', '\\"') for text in texts]
    quoted = '","'.join(texts)
    return f'{{"{quoted}"}}' if texts else "{}"
