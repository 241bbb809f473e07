"""Explains and times statements in short read-only transactions, which keep every setting to themselves."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Annotated, Any

import psycopg
from msgspec import Meta, Struct

from infra.host.plans.queries import QUERIES, Values, choose_values, hottest_statements
from resources.db.connections import Connection
from resources.settings import Settings
from resources.settings.rollout import Surface
from tazzz_assets.cards.read.selection import Statement

TIMEOUT_SECONDS = 120
MIN_RUNS = 7
# Past this, MIN_RUNS must do: the server is live.
TIMING_SECONDS = 120


class Measurement(Struct, frozen=True):
    steps: list[str]  # The plan's shape, without estimates. Empty if it timed out.
    runs_ms: Annotated[list[float], Meta(min_length=1)]
    first_run_ms: float  # The only run that may find the caches cold.
    first_run_blocks_read: int  # From outside Postgres's buffers.
    plan: dict[str, Any]


class Save(Struct, frozen=True):
    taken_at: datetime
    cars: int
    settings: dict[str, str]
    values: Values
    queries: dict[str, Measurement]
    trials: dict[float, dict[str, Measurement]] = {}  # By the random_page_cost that was tried.


_TIMED_OUT = Measurement([], [TIMEOUT_SECONDS * 1000.0], TIMEOUT_SECONDS * 1000.0, 0, {})


def take_save(
    conn: Connection,
    settings: Settings,
    values: Values | None,
    costs: Sequence[float],
    runs: int,
    show: Callable[[str], None],
) -> Save:
    with _read_only(conn):
        values = values or choose_values(conn)
        statements = hottest_statements(conn, values, settings)
        ((own_cost,),) = conn.execute("SELECT current_setting('random_page_cost')::float8").fetchall()
    by_cost = measure(conn, statements, [own_cost, *costs], runs, show)
    with _read_only(conn):
        ((cars, circumstances),) = conn.execute(QUERIES["circumstances"]).fetchall()
    circumstances |= {f"projection_{each}": str(settings.projection_mode(each)) for each in Surface}
    return Save(datetime.now(UTC), cars, circumstances, values, by_cost.pop(own_cost), by_cost)


def measure(
    conn: Connection,
    statements: Mapping[str, Statement],
    costs: Sequence[float],
    runs: int,
    show: Callable[[str], None],
) -> dict[float, dict[str, Measurement]]:
    """Statements and costs take turns, so that a busy moment weighs on all of them and shows as noise."""
    show("Explaining")
    by_cost = {
        cost: {name: _explain(conn, statement, cost) for name, statement in statements.items()}
        for cost in dict.fromkeys(costs)
    }
    turns = [(name, cost) for name in statements for cost in by_cost if by_cost[cost][name] is not _TIMED_OUT]
    deadline = time.monotonic() + TIMING_SECONDS
    for run in range(runs):
        if run >= MIN_RUNS and time.monotonic() > deadline:
            break
        show(f"Timing, round {run + 1} of {runs}")
        for name, cost in turns if run % 2 else reversed(turns):
            by_cost[cost][name].runs_ms.append(_run(conn, statements[name], cost)[0])
    return by_cost


def _explain(conn: Connection, statement: Statement, cost: float) -> Measurement:
    explaining = Statement(f"EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) {statement.sql}", statement.parameters)
    elapsed_ms, rows = _run(conn, explaining, cost)
    if rows is None:
        return _TIMED_OUT
    (plan,) = rows[0][0]
    return Measurement(list(_steps(plan["Plan"])), [], elapsed_ms, plan["Plan"]["Shared Read Blocks"], plan)


def _run(conn: Connection, statement: Statement, cost: float) -> tuple[float, list[Any] | None]:
    try:
        with _read_only(conn):
            conn.execute("SELECT set_config('random_page_cost', %s, true)", [str(cost)])
            started = time.perf_counter()
            # A prepared statement would keep the plan of an earlier cost.
            rows = conn.execute(statement.sql, statement.parameters, prepare=False).fetchall()
            return round((time.perf_counter() - started) * 1000, 3), rows
    except psycopg.errors.QueryCanceled:
        return TIMEOUT_SECONDS * 1000.0, None


@contextmanager
def _read_only(conn: Connection) -> Iterator[None]:
    with conn.transaction():
        conn.execute(f"SET TRANSACTION READ ONLY; SET LOCAL statement_timeout = {TIMEOUT_SECONDS * 1000:.0f}")
        yield


def _steps(node: dict[str, Any], depth: int = 0) -> Iterator[str]:
    target = node.get("Index Name") or node.get("Relation Name")
    yield "  " * depth + node["Node Type"] + (f" on {target}" if target else "")
    for child in node.get("Plans", ()):
        yield from _steps(child, depth + 1)
