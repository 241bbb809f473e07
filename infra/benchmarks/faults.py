"""The whole product under constant writes: how soon a change is stored, and what a kill costs."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

import psutil
from psycopg.errors import UndefinedTable

from infra.benchmarks.scratch import Scratch, wait_until
from infra.benchmarks.traffic import OUTAGES, READS_PER_SECOND, WRITES_PER_SECOND, Traffic, repeating
from infra.benchmarks.workload import Figures, Workload, percentile
from infra.dagster.instance import SCHEMA
from infra.processes import programs
from infra.processes.children import tagged_processes
from resources.db.connections import connect

RECOVERY_TARGET_SECONDS = 60
STEADY_TARGET_SECONDS = 1
IDLE_TARGET_SECONDS = 15
STEADY_SECONDS = 30
IDLE_SAMPLES = 5
WRITTEN_CARS = 100  # The first pages of /cars, so that lists show them.

_BUSY = f"SELECT FROM {SCHEMA}.runs WHERE status NOT IN ('SUCCESS', 'FAILURE', 'CANCELED')"
_WORK_LEFT = f"{_BUSY} UNION ALL SELECT FROM card_rebuild_outbox UNION ALL SELECT FROM enrichment_queue"
_DRAINING = f"{_BUSY} AND pipeline_name = 'drain_cards' AND status = 'STARTED'"
_STORED = "SELECT FROM card_projections WHERE car_id = %s AND rev >= %s"


def freshness(scratch: Scratch, workload: Workload) -> Figures:
    """From a commit to its stored card: under a steady stream, and with no drain running."""
    with _settled_product(scratch, workload) as traffic, connect(scratch.database.url) as conn:

        def seconds_to_card() -> float:
            assert traffic.last_write is not None
            committed_at, car_id, rev = traffic.last_write
            wait_until(lambda: conn.execute(_STORED, [car_id, rev]).rowcount, "a stored card")
            return time.monotonic() - committed_at

        from_idle = []
        for number in range(IDLE_SAMPLES):
            wait_until(lambda: not _has_rows(scratch, _WORK_LEFT), "an idle system")
            time.sleep(number * 1.1)  # To meet the sensor at different points of its interval.
            traffic.write()
            from_idle.append(seconds_to_card())
        steady = []
        with repeating(traffic.write, WRITES_PER_SECOND):
            until = time.monotonic() + STEADY_SECONDS
            while time.monotonic() < until:
                time.sleep(0.07)
                steady.append(seconds_to_card())
    return {
        "steady_samples": len(steady),
        "steady_p95_seconds": percentile(steady, 0.95),
        "idle_samples": len(from_idle),
        "idle_p95_seconds": percentile(from_idle, 0.95),
        "meets_target": percentile(steady, 0.95) <= STEADY_TARGET_SECONDS
        and percentile(from_idle, 0.95) <= IDLE_TARGET_SECONDS,
    }


def faults(scratch: Scratch, workload: Workload) -> Figures:
    victims: dict[str, Callable[[], list[psutil.Process]]] = {
        "drain": lambda: _runs(scratch),
        "daemon": lambda: tagged_processes(scratch.home, programs.DAEMON),
        "api": lambda: tagged_processes(scratch.home, programs.API),
        "postgres": lambda: [psutil.Process(scratch.database.pid)],
    }
    recoveries = {}
    with _settled_product(scratch, workload) as traffic:
        with repeating(traffic.write, WRITES_PER_SECOND), repeating(traffic.read, READS_PER_SECOND):
            for name, find in victims.items():
                wait_until(lambda: _has_rows(scratch, _DRAINING), "the drain")
                time.sleep(3)
                recoveries[f"{name}_recovery_seconds"] = _kill_and_recover(scratch, traffic, find())
        wait_until(lambda: not _has_rows(scratch, "SELECT FROM card_rebuild_outbox"), "an empty outbox")
        lost = _lost_changes(scratch, traffic)
    counts = {name: traffic.counts[name] for name in ("writes", "reads", "unanswered_reads", "wrong_replies")}
    is_whole = not (lost or counts["wrong_replies"])
    is_quick = max(recoveries.values()) <= RECOVERY_TARGET_SECONDS
    return {**counts, "lost_changes": lost, **recoveries, "meets_target": is_whole and is_quick}


@contextmanager
def _settled_product(scratch: Scratch, workload: Workload) -> Iterator[Traffic]:
    workload.load(scratch)
    with scratch.running("infra", "up"):
        wait_until(
            lambda: scratch.get("/ready") and _has_rows(scratch, f"SELECT FROM {SCHEMA}.runs"), "a run", 600
        )
        wait_until(lambda: not _has_rows(scratch, _WORK_LEFT), "the first enrichment", 3600)
        car_ids = [card["id"] for card in scratch.get(f"/cars?limit={WRITTEN_CARS}")["items"]]
        with closing(Traffic(scratch, car_ids)) as traffic:
            yield traffic


def _kill_and_recover(scratch: Scratch, traffic: Traffic, victims: list[psutil.Process]) -> float:
    """Recovered: the API answers, sensors tick, and a write made after the kill has its stored card."""
    for process in victims:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    killed_at = time.monotonic()
    ticked = f"SELECT FROM {SCHEMA}.job_ticks WHERE timestamp > to_timestamp(%s) AT TIME ZONE 'UTC'"
    wall_clock = time.time()
    wait_until(lambda: traffic.last_write and traffic.last_write[0] > killed_at + 0.5, "a write")
    assert traffic.last_write is not None
    _, car_id, rev = traffic.last_write
    wait_until(lambda: _has_rows(scratch, _STORED, car_id, rev), "a stored card")
    wait_until(lambda: _has_rows(scratch, ticked, wall_clock), "a sensor's tick")
    wait_until(lambda: scratch.get("/cars?limit=1"), "the API")
    return round(time.monotonic() - killed_at, 1)


def _runs(scratch: Scratch) -> list[psutil.Process]:
    """The code server's children, of which the drain is the one at work."""
    family = tagged_processes(scratch.home, programs.CODE_SERVER)
    return [each for each in family if "--multiprocessing-fork" in each.cmdline()]


def _lost_changes(scratch: Scratch, traffic: Traffic) -> int:
    """Cars whose stored card lacks their last acknowledged write."""
    with connect(scratch.database.url) as conn:
        statement = (
            "SELECT car_id, (card_feed ->> 'mileage_km')::int FROM card_projections WHERE car_id = ANY(%s)"
        )
        stored: dict[int, int | None] = dict(conn.execute(statement, [list(traffic.acknowledged)]).fetchall())
    return sum((stored.get(car_id) or 0) < mileage_km for car_id, mileage_km in traffic.acknowledged.items())


def _has_rows(scratch: Scratch, statement: str, *parameters: Any) -> bool:
    time.sleep(0.2)  # Each probe is a new connection, which outlives any kill but is not free.
    with suppress(*OUTAGES, UndefinedTable), connect(scratch.database.url) as conn:
        return conn.execute(f"{statement} LIMIT 1", parameters or None).rowcount > 0
    return False
