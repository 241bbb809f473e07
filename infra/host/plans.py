"""Takes the plans and timings of the hottest queries, and compares them across a change of the server.

Every statement runs in a short read-only transaction, which keeps its settings to itself.
"""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from statistics import median
from typing import Annotated, Any, Literal

import msgspec
import psycopg
from msgspec import Meta, Struct

from resources.cursors import encode_cursor
from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_value, fetch_values, load_queries
from resources.errors import OperatorError, UsageError
from resources.settings import Settings
from resources.settings.rollout import Surface
from tazzz_assets.audience.market.rankings import Feed, select_ranked_live, select_similar
from tazzz_assets.audience.selections import select_car_for
from tazzz_assets.cards.read.reading import CardRead, Form
from tazzz_assets.cards.read.selection import Selection, Statement
from tazzz_assets.catalog import pages
from tazzz_assets.catalog.changes import read_version
from tazzz_assets.catalog.follower import request_check
from tazzz_assets.catalog.picking import BUDGET_SHARE, anchor_statement
from tazzz_assets.catalog.query import CarFilter, PageQuery, page_of
from tazzz_assets.catalog.sorts import Position, Sort

QUERIES = load_queries(__file__)
TIMEOUT_SECONDS = 120
MIN_RUNS = 7
# The server is live, so timing stops after this long, once MIN_RUNS are done.
TIMING_SECONDS = 120
# A difference counts if the runs' middle halves do not overlap, and the medians differ by both of these.
MIN_RATIO = 1.2
MIN_DIFFERENCE_MS = 0.2


class QueryValues(Struct, frozen=True):
    """The statements' parameters. They are saved with the plans, so that a later run uses the same."""

    make: str
    words: str
    car_id: int
    price_rub: int
    cursor: str | None


def choose_values(conn: Connection) -> QueryValues:
    samples = fetch_rows(conn, QUERIES["sample"])
    if not samples:
        raise OperatorError("There is no active car with a make, so no plan would mean anything.")
    (car,), (middle,) = samples, fetch_rows(conn, QUERIES["middle_of_list"])
    cursor = encode_cursor(Position(Sort.NEWEST, middle.first_seen_at, middle.id))
    return QueryValues(car.make, car.words, car.id, car.price_rub, cursor)


def hottest_statements(conn: Connection, values: QueryValues, settings: Settings) -> dict[str, Statement]:
    """Returns eight statements of the busiest routes, built by the functions that the API calls."""

    def card_read(selection: Selection, surface: Surface) -> CardRead:
        form = Form.FULL if surface is Surface.FULL else Form.FEED
        return CardRead(selection, form, settings.projection_mode(surface))

    def cards(selection: Selection, surface: Surface) -> Statement:
        return card_read(selection, surface).statement()

    def picked_page(query: PageQuery) -> Statement:
        # A scan finds the ids that the API takes from its index.
        car_ids = fetch_values(conn, *pages.scan_ids_statement(query))
        read = card_read(pages.select_by_ids(car_ids), Surface.LIST)
        return pages.with_extra(read, request_check(read_version(conn)))

    first_page, words = PageQuery(), PageQuery(q=values.words)
    budget = CarFilter(
        make=(values.make,),
        price_rub_min=round(values.price_rub * (1 - BUDGET_SHARE)),
        price_rub_max=round(values.price_rub * (1 + BUDGET_SHARE)),
    )
    return {
        "newest_page": picked_page(first_page),
        "deep_page": picked_page(PageQuery(cursor=values.cursor)),
        "make_and_budget_page": picked_page(page_of(budget, sort=Sort.PRICE_ASC)),
        "page_during_reload": pages.scan_statement(
            card_read(pages.select_by_scan(words), Surface.LIST), words
        ),
        "showcase": cards(select_ranked_live(Feed.SHOWCASE, first_page.limit), Surface.SNAPSHOTS),
        "full_card": cards(select_car_for(None, values.car_id), Surface.FULL),
        "similar_cars": cards(select_similar(values.car_id, first_page.limit), Surface.PERSONAL),
        "analogs": anchor_statement(values.car_id),
    }


class QueryMeasurement(Struct, frozen=True):
    steps: list[str]  # This is the plan's shape, without estimates. It is empty after a timeout.
    runs_ms: Annotated[list[float], Meta(min_length=1)]
    first_run_ms: float  # Only this run may find the caches cold.
    first_run_blocks_read: int  # These came from outside Postgres's buffers.
    plan: dict[str, Any]


class PlanSnapshot(Struct, frozen=True):
    taken_at: datetime
    cars: int
    settings: dict[str, str]
    values: QueryValues
    queries: dict[str, QueryMeasurement]
    trials: dict[float, dict[str, QueryMeasurement]] = {}  # The key is the random_page_cost that was tried.


_TIMED_OUT = QueryMeasurement([], [TIMEOUT_SECONDS * 1000.0], TIMEOUT_SECONDS * 1000.0, 0, {})


def take_snapshot(
    conn: Connection,
    settings: Settings,
    values: QueryValues | None,
    costs: Sequence[float],
    runs: int,
    show: Callable[[str], None],
) -> PlanSnapshot:
    with _read_only(conn):
        values = values or choose_values(conn)
        statements = hottest_statements(conn, values, settings)
        own_cost = fetch_value(conn, "SELECT current_setting('random_page_cost')::float8")
    by_cost = measure(conn, statements, [own_cost, *costs], runs, show)
    with _read_only(conn):
        (server,) = fetch_rows(conn, QUERIES["circumstances"])
    modes = {f"projection_{each}": str(settings.projection_mode(each)) for each in Surface}
    return PlanSnapshot(
        datetime.now(UTC), server.cars, server.settings | modes, values, by_cost.pop(own_cost), by_cost
    )


def measure(
    conn: Connection,
    statements: Mapping[str, Statement],
    costs: Sequence[float],
    runs: int,
    show: Callable[[str], None],
) -> dict[float, dict[str, QueryMeasurement]]:
    """Times each statement at each cost, interleaved so that a busy moment weighs on all of them."""
    show("Explaining")
    by_cost = {
        cost: {name: _explain(conn, statement, cost) for name, statement in statements.items()}
        for cost in dict.fromkeys(costs)
    }
    pairs = [(name, cost) for name in statements for cost in by_cost if by_cost[cost][name] is not _TIMED_OUT]
    deadline = time.monotonic() + TIMING_SECONDS
    for run in range(runs):
        if run >= MIN_RUNS and time.monotonic() > deadline:
            break
        show(f"Timing, round {run + 1} of {runs}")
        for name, cost in pairs if run % 2 else reversed(pairs):
            by_cost[cost][name].runs_ms.append(_run(conn, statements[name], cost)[0])
    return by_cost


def _explain(conn: Connection, statement: Statement, cost: float) -> QueryMeasurement:
    explaining = Statement(f"EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) {statement.sql}", statement.parameters)
    elapsed_ms, rows = _run(conn, explaining, cost)
    if rows is None:
        return _TIMED_OUT
    (plan,) = rows[0][0]
    return QueryMeasurement(
        list(_steps(plan["Plan"])), [], elapsed_ms, plan["Plan"]["Shared Read Blocks"], plan
    )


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


class QueryDifference(Struct, frozen=True):
    query: str
    before_ms: float
    after_ms: float
    verdict: Literal["faster", "slower", "same"]
    has_new_plan: bool
    before_first_run_ms: float
    after_first_run_ms: float
    lost_steps: list[str]
    new_steps: list[str]


class PlanReport(Struct, frozen=True):
    saved_to: Path | None
    median_ms: dict[str, float]
    comparison: list[QueryDifference]
    other_changes: list[str]
    trials: dict[str, list[QueryDifference]]
    advised_random_page_cost: float | None
    advice: str | None


def build_report(earlier: PlanSnapshot | None, latest: PlanSnapshot, saved_to: Path | None) -> PlanReport:
    return PlanReport(
        saved_to=saved_to,
        median_ms={name: median_ms(each) for name, each in latest.queries.items()},
        comparison=compare_queries(earlier.queries, latest.queries) if earlier else [],
        other_changes=_other_changes(earlier, latest) if earlier else [],
        trials={f"{cost:g}": compare_queries(latest.queries, each) for cost, each in latest.trials.items()},
        advised_random_page_cost=best_cost(latest),
        advice=_advise(latest) if latest.trials else None,
    )


def read_snapshot(path: Path) -> PlanSnapshot:
    try:
        return msgspec.json.decode(path.read_bytes(), type=PlanSnapshot)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise UsageError(f"{path} is not a save of `host plans`: {error}.") from None


def median_ms(measurement: QueryMeasurement) -> float:
    return round(median(measurement.runs_ms), 3)


def compare_queries(
    before: Mapping[str, QueryMeasurement], after: Mapping[str, QueryMeasurement]
) -> list[QueryDifference]:
    return [
        QueryDifference(
            name,
            median_ms(old),
            median_ms(new),
            "faster" if _is_faster(new, old) else "slower" if _is_faster(old, new) else "same",
            old.steps != new.steps,
            old.first_run_ms,
            new.first_run_ms,
            _steps_only_in(old, new),
            _steps_only_in(new, old),
        )
        for name, old in before.items()
        if (new := after.get(name))
    ]


def _other_changes(before: PlanSnapshot, after: PlanSnapshot) -> list[str]:
    """Returns the changes of settings and data that may also explain a difference."""
    old, new = ({"cars": f"{snapshot.cars:,}"} | snapshot.settings for snapshot in (before, after))
    changes = [f"{name}: {old[name]} -> {new.get(name)}" for name in old if old[name] != new.get(name)]
    return changes + ["the saves asked for different cars"] * (before.values != after.values)


def best_cost(snapshot: PlanSnapshot) -> float | None:
    """Returns the cost that gains most and slows nothing. A difference under the same plan is noise."""
    gains_ms = {}
    for cost, trial in snapshot.trials.items():
        replanned = [each for each in compare_queries(snapshot.queries, trial) if each.has_new_plan]
        faster = [each for each in replanned if each.verdict == "faster"]
        if faster and all(each.verdict != "slower" for each in replanned):
            gains_ms[cost] = sum(each.before_ms - each.after_ms for each in faster)
    return max(gains_ms, key=gains_ms.__getitem__, default=None)


def _advise(snapshot: PlanSnapshot) -> str:
    own_cost = snapshot.settings.get("random_page_cost")
    if (cost := best_cost(snapshot)) is None:
        return f"Keep random_page_cost at {own_cost}: no value tried gave a gain beyond noise without a loss."
    return (
        f"random_page_cost = {cost:g} gave faster plans than {own_cost}, and none slower, with warm caches. "
        f"To take it: ALTER SYSTEM SET random_page_cost = {cost:g}; SELECT pg_reload_conf();"
    )


def _is_faster(one: QueryMeasurement, other: QueryMeasurement) -> bool:
    upper_quartile = sorted(one.runs_ms)[len(one.runs_ms) * 3 // 4]
    lower_quartile = sorted(other.runs_ms)[len(other.runs_ms) // 4]
    least_slower_ms = max(median_ms(one) * MIN_RATIO, median_ms(one) + MIN_DIFFERENCE_MS)
    return upper_quartile < lower_quartile and median_ms(other) >= least_slower_ms


def _steps_only_in(one: QueryMeasurement, other: QueryMeasurement) -> list[str]:
    return sorted(set(map(str.strip, one.steps)) - set(map(str.strip, other.steps)))
