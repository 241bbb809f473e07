"""The reversible step: Postgres's own compression of the text columns, lz4 or pglz."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import psycopg
from msgspec import Struct
from psycopg.sql import SQL, Composed, Identifier

from resources.db.connections import Connection
from resources.db.queries import fetch_rows, load_queries
from tazzz_assets.configurations.diet.context import DietContext
from tazzz_assets.configurations.diet.report import forget_sizes, percent, record_size_before
from tazzz_assets.configurations.diet.space import (
    live_bytes,
    require_room,
    return_space,
    run_locked,
    table_bytes,
)
from tazzz_assets.configurations.diet.training import sample_ids
from tazzz_assets.configurations.storage.forms import COLUMNS

QUERIES = load_queries(__file__)
ESTIMATE_ROWS = 100
# Vacuuming lets new values go where the old ones lay, so that the table does not double.
BATCHES_PER_VACUUM = 20
NO_LZ4 = "This server was built without lz4, so the step is skipped. The diet does not need it."

Method: TypeAlias = Literal["lz4", "pglz"]


class Lz4Estimate(Struct):
    sampled_rows: int
    sample_stored_bytes: int
    sample_pglz_bytes: int
    sample_lz4_bytes: int
    lz4_gain_over_pglz_pct: float | None


class Recompressed(Struct):
    method: Method
    rewritten_rows: int
    before_bytes: int
    after_bytes: int
    gain_pct: float | None
    lock_seconds: float


def has_lz4(conn: Connection) -> bool:
    return bool(conn.execute(QUERIES["has_lz4"]).rowcount)


def estimate_lz4(conn: Connection) -> Lz4Estimate:
    row_ids = sample_ids(conn, ESTIMATE_ROWS)
    (sample,) = fetch_rows(conn, _sizes("car_configurations"), [row_ids])
    pglz, lz4 = copied_bytes(conn, row_ids, "pglz"), copied_bytes(conn, row_ids, "lz4")
    return Lz4Estimate(sample.sheets, sample.stored_bytes, pglz, lz4, percent(pglz - lz4, pglz))


def copied_bytes(conn: Connection, row_ids: list[int], method: Method) -> int:
    """Returns the bytes that the text of these rows takes in a copy under that method."""
    with conn.transaction(force_rollback=True):
        conn.execute(QUERIES["create_copy"].format(method=SQL(method)))
        conn.execute(QUERIES["fill_copy"], [row_ids])
        (copy,) = fetch_rows(conn, _sizes("configuration_copy"), [row_ids])
        return int(copy.stored_bytes)


def recompress(context: DietContext, method: Method) -> Recompressed:
    conn, before = context.conn, table_bytes(context.conn, "car_configurations")
    parameters = {"method": method}
    if conn.execute(QUERIES["next_ids"], parameters | {"after_id": -1, "limit": 1}).rowcount:
        require_room(
            context, round(1.2 * live_bytes(conn, "car_configurations")), "rewriting car_configurations"
        )
    if method == "lz4":
        record_size_before(conn, "lz4")
    changes = (SQL("ALTER {} SET COMPRESSION {}").format(Identifier(name), SQL(method)) for name in COLUMNS)
    statement = SQL("ALTER TABLE car_configurations {}").format(SQL(", ").join(changes))
    run_locked(context, "car_configurations", statement, context.settings.diet_lock_seconds)
    _set_default(context, method)

    def rewrite(row_ids: Sequence[int]) -> int:
        return conn.execute(QUERIES["rewrite"], [list(row_ids)]).rowcount

    rewritten = 0
    for number, rows in enumerate(context.batches(QUERIES["next_ids"], parameters, rewrite), start=1):
        rewritten += rows
        if number % BATCHES_PER_VACUUM == 0:
            conn.execute("VACUUM (SKIP_LOCKED, TRUNCATE false) car_configurations")
    returned = return_space(context, "car_configurations", is_forced=rewritten > 0)
    if method == "pglz":
        forget_sizes(conn, "lz4")
    after = table_bytes(conn, "car_configurations")
    return Recompressed(
        method, rewritten, before, after, percent(before - after, before), returned.lock_seconds
    )


def _set_default(context: DietContext, method: Method) -> None:
    change = "SET default_toast_compression = lz4" if method == "lz4" else "RESET default_toast_compression"
    try:
        context.conn.execute(
            SQL("ALTER DATABASE {} {}").format(Identifier(context.conn.info.dbname), SQL(change))
        )
    except psycopg.errors.InsufficientPrivilege:
        context.notify(f"Only the database's owner can change its default: ALTER DATABASE … {change}.")


def _sizes(table: str) -> Composed:
    return QUERIES["sizes"].format(table=Identifier(table))
