"""Disk space: whether there is enough, and giving it back to the operating system under a short lock."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal, NamedTuple, TypeAlias

import psycopg
from psycopg.sql import SQL, Composed, Identifier

from resources.db.connections import TABLE_LOCK_TIMEOUT_MS, Connection
from resources.db.queries import fetch_value, fetch_values, load_queries
from resources.errors import OperatorError
from resources.files.disk import KB, MB
from resources.settings import Settings
from tazzz_assets.cards.store.planning import require_database_space
from tazzz_assets.configurations.diet.context import DietContext

QUERIES = load_queries(__file__)
# A quarter of a slow disk's sequential speed: a rewrite reads the table, writes it and logs it.
REWRITE_BYTES_PER_SECOND = 25 * MB
# A lock is given up after waiting this long for other transactions to end.
LOCK_WAIT_SECONDS = 60
POLL_SECONDS = 0.2
RETRY_PAUSE_SECONDS = 3.0
# A freshly written table is this much larger than its values.
PACKED_RATIO, PACKED_BYTES = 1.3, 256 * KB

Table: TypeAlias = Literal["car_configurations", "configuration_archive"]


class ReturnedSpace(NamedTuple):
    returned_bytes: int = 0
    lock_seconds: float = 0.0


def live_bytes(conn: Connection, table: Table) -> int:
    return int(fetch_value(conn, QUERIES[f"live_{table}"]))


def table_bytes(conn: Connection, table: Table) -> int:
    return int(fetch_value(conn, "SELECT pg_total_relation_size(%s)", [table]))


def returnable_bytes(conn: Connection, table: Table) -> int:
    """Estimates what a rewrite would return. It is 0 for a table that is about as small as it can be."""
    live, stored = live_bytes(conn, table), table_bytes(conn, table)
    return stored - round(live * PACKED_RATIO) if stored > live * PACKED_RATIO + PACKED_BYTES else 0


def lock_limit_seconds(settings: Settings, rewritten_bytes: int) -> float:
    return settings.diet_lock_seconds + rewritten_bytes // REWRITE_BYTES_PER_SECOND


def require_room(context: DietContext, written_bytes: int, purpose: str) -> None:
    """Refuses a write that would fill the database's volume, counting its write-ahead log."""
    logged_bytes = min(written_bytes, fetch_value(context.conn, QUERIES["max_wal_bytes"]))
    require_database_space(context.settings, f"{purpose} needs", written_bytes + logged_bytes, context.notify)


def return_space(context: DietContext, table: Table, *, is_forced: bool = False) -> ReturnedSpace:
    """Rewrites the table, unless it is about as small as it can be."""
    if not is_forced and not returnable_bytes(context.conn, table):
        return ReturnedSpace()
    live, before = live_bytes(context.conn, table), table_bytes(context.conn, table)
    require_room(context, round(live * PACKED_RATIO), f"rewriting {table}")
    limit_seconds = lock_limit_seconds(context.settings, live)
    context.notify(f"Rewriting {table} ({live / MB:,.1f} MB); it is locked for at most {limit_seconds:g} s.")
    statement = SQL("VACUUM FULL {}").format(Identifier(table))
    seconds = run_locked(context, table, statement, limit_seconds, drops_old_rows=True)
    context.conn.execute(SQL("ANALYZE {}").format(Identifier(table)))
    return ReturnedSpace(max(0, before - table_bytes(context.conn, table)), seconds)


def run_locked(
    context: DietContext,
    table: Table,
    statement: SQL | Composed,
    limit_seconds: float,
    *,
    drops_old_rows: bool = False,
) -> float:
    """Runs a statement that locks the table, never queueing behind a long transaction. Returns seconds."""
    conn, deadline = context.conn, time.monotonic() + LOCK_WAIT_SECONDS
    # A rewrite copies every old row that some snapshot can still see, and would then return nothing.
    horizon = fetch_value(conn, QUERIES["next_transaction"]) if drops_old_rows else None
    while True:
        blockers = fetch_values(conn, QUERIES["blockers"], {"table": table, "horizon": horizon})
        if not blockers:
            with suppress(psycopg.errors.LockNotAvailable), _timeouts(conn, table, limit_seconds):
                started = time.monotonic()
                conn.execute(statement)
                return round(time.monotonic() - started, 2)
        if time.monotonic() >= deadline:
            who = f" (process {', '.join(map(str, blockers))})" if blockers else ""
            raise OperatorError(
                f"A long transaction{who} keeps {table} from being locked and rewritten. "
                "What was done is kept; end it and run the command again."
            )
        time.sleep(POLL_SECONDS if blockers else RETRY_PAUSE_SECONDS)


@contextmanager
def _timeouts(conn: Connection, table: Table, limit_seconds: float) -> Iterator[None]:
    """Sets the timeouts for the session, since VACUUM runs in no transaction."""
    conn.execute(QUERIES["set_timeouts"], [str(TABLE_LOCK_TIMEOUT_MS), str(math.ceil(limit_seconds * 1000))])
    try:
        yield
    except psycopg.errors.QueryCanceled:
        raise OperatorError(
            f"Rewriting {table} took over {limit_seconds:g} s and was rolled back. What was done before is "
            "kept; raise TAZZZ_DIET_LOCK_SECONDS and run the command again."
        ) from None
    finally:
        if not conn.broken:
            conn.execute("RESET statement_timeout; RESET lock_timeout")
