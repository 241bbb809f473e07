"""The cars that a filter admits, as typed frames of a few thousand rows from one snapshot."""

from collections.abc import Generator

import polars as pl
from psycopg.sql import SQL, Identifier

from resources.db.catalog import table_columns
from resources.db.connections import Connection
from tazzz_assets.catalog.conditions import filter_conditions
from tazzz_assets.catalog.query import CarFilter

FRAME_ROWS = 2000
BOOKKEEPING = frozenset(
    {
        "corrections",
        "facts_seen_at",
        "images_local_json",
        "mileage_seen_at",
        "price_basis",
        "price_seen_at",
        "saved_at",
        "search_words",
        "source_rank",
        "status_seen_at",
        "taken_from_sheet",
        "untranslated_terms",
    }
)
_DTYPES: dict[str, pl.DataType] = {
    "smallint": pl.Int16(),
    "integer": pl.Int32(),
    "bigint": pl.Int64(),
    "double precision": pl.Float64(),
    "numeric(14,2)": pl.Decimal(14, 2),
    "numeric": pl.Decimal(38, 12),
    "boolean": pl.Boolean(),
    "date": pl.Date(),
    "timestamp with time zone": pl.Datetime("us", "UTC"),
    "text[]": pl.List(pl.String),
}


def read_frames(conn: Connection, wanted: CarFilter) -> Generator[pl.DataFrame]:
    """In the order of ids. There is always a first frame, so that an empty export has its columns."""
    columns = [column for column in table_columns(conn, "parsed_cars") if column.name not in BOOKKEEPING]
    schema = {column.name: _DTYPES.get(column.type, pl.String()) for column in columns}
    selected = SQL(", ").join(
        SQL("{}::text" if dtype == pl.String else "{}").format(Identifier(name))
        for name, dtype in schema.items()
    )
    where, parameters = filter_conditions(wanted)
    statement = SQL("SELECT {} FROM parsed_cars WHERE {} ORDER BY id").format(selected, SQL(where))
    with conn.transaction(), conn.cursor("export", binary=True, scrollable=False) as cursor:
        cursor.execute(statement, parameters)
        yield pl.DataFrame(cursor.fetchmany(FRAME_ROWS), schema, orient="row")
        while rows := cursor.fetchmany(FRAME_ROWS):
            yield pl.DataFrame(rows, schema, orient="row")
