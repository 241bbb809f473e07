"""Measures the whole product under constant writes: a change's delay, and the cost of a kill or a move."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import pairwise

import psutil
from psycopg.sql import SQL, Identifier

from infra.benchmarks.scratch import Scratch, insertable_columns, wait_until
from infra.benchmarks.traffic import WRITES_PER_SECOND, Traffic, repeating
from infra.benchmarks.workload import Figures, last_car_id, percentile
from infra.dagster.instance import SCHEMA
from infra.processes import programs
from infra.processes.children import tagged_processes
from resources.db.connections import Connection
from resources.db.queries import fetch_values, load_queries
from resources.files.disk import MB

QUERIES = {
    name: SQL(query.as_string().format(dagster=SCHEMA)) for name, query in load_queries(__file__).items()
}
RECOVERY_TARGET_SECONDS = 60
STEADY_TARGET_SECONDS = 1
IDLE_TARGET_SECONDS = 15
STEADY_SECONDS = 30
IDLE_SAMPLES = 5
WRITTEN_CARS = 100  # They are the first pages of /cars, so lists show them.
DISTINCT_MOVED_CARS = 4000
# A longer wait between two answered reads counts as an outage.
GAP_SECONDS = 1.0
_CAR_TABLES = {"parsed_cars": "id", "card_projections": "car_id", "raw_payloads": "car_id"}


def freshness(scratch: Scratch) -> Figures:
    """Times a commit's way to its stored card: under a steady stream, and with no drain running."""
    with _settled_product(scratch) as traffic, scratch.connect() as conn:

        def seconds_to_card() -> float:
            change = traffic.writes[-1]
            wait_until(
                lambda: conn.execute(QUERIES["stored_card"], change._asdict()).rowcount, "a stored card"
            )
            return time.monotonic() - change.committed_at

        from_idle = []
        for number in range(IDLE_SAMPLES):
            wait_until(lambda: not scratch.finds(QUERIES["work_left"]), "an idle system")
            time.sleep(number * 1.1)  # Each write meets the sensor at another point of its interval.
            traffic.write()
            from_idle.append(seconds_to_card())
        steady = []
        with repeating(traffic.write, WRITES_PER_SECOND):
            until = time.monotonic() + STEADY_SECONDS
            while time.monotonic() < until:
                time.sleep(0.07)
                steady.append(seconds_to_card())
    steady_p95, idle_p95 = percentile(steady, 0.95), percentile(from_idle, 0.95)
    return {
        "steady_samples": len(steady),
        "steady_p95_seconds": steady_p95,
        "idle_samples": len(from_idle),
        "idle_p95_seconds": idle_p95,
        "meets_target": steady_p95 <= STEADY_TARGET_SECONDS and idle_p95 <= IDLE_TARGET_SECONDS,
    }


def faults(scratch: Scratch) -> Figures:
    """Kills the drain, the daemon, the API and Postgres one after another, and times each recovery."""
    victims: dict[str, Callable[[], list[psutil.Process]]] = {
        "drain": lambda: _run_processes(scratch),
        "daemon": lambda: tagged_processes(scratch.home, programs.DAEMON),
        "api": lambda: tagged_processes(scratch.home, programs.API),
        "postgres": lambda: [psutil.Process(scratch.database.pid)],
    }
    recoveries = {}
    with _settled_product(scratch) as traffic:
        with traffic.flowing():
            for name, find in victims.items():
                wait_until(lambda: scratch.finds(QUERIES["running_drain"]), "the drain")
                time.sleep(3)
                recoveries[f"{name}_recovery_seconds"] = _kill_and_recover(scratch, traffic, find())
        wait_until(lambda: not scratch.finds("SELECT FROM card_rebuild_outbox LIMIT 1"), "an empty outbox")
        counts = traffic.counts(QUERIES["card_mileages"])
    is_whole = not (counts["lost_changes"] or counts["wrong_replies"])
    is_quick = max(recoveries.values()) <= RECOVERY_TARGET_SECONDS
    return {**counts, **recoveries, "meets_target": is_whole and is_quick}


@contextmanager
def _settled_product(scratch: Scratch) -> Iterator[Traffic]:
    scratch.load_cars()
    with scratch.up():
        wait_until(lambda: scratch.finds(QUERIES["any_run"]), "a run", 600)
        wait_until(lambda: not scratch.finds(QUERIES["work_left"]), "the first enrichment", 3600)
        car_ids = [card["id"] for card in scratch.get(f"/cars?limit={WRITTEN_CARS}")["items"]]
        with closing(Traffic(scratch, car_ids)) as traffic:
            yield traffic


def _kill_and_recover(scratch: Scratch, traffic: Traffic, victims: list[psutil.Process]) -> float:
    """Returns the seconds until the API answers, sensors tick, and a later write has its stored card."""
    for process in victims:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    killed_at, since = time.monotonic(), time.time()
    wait_until(lambda: traffic.has_written_since(killed_at + 0.5), "a write")
    change = traffic.writes[-1]
    wait_until(lambda: scratch.finds(QUERIES["stored_card"], change._asdict()), "a stored card")
    wait_until(lambda: scratch.finds(QUERIES["tick_since"], {"since": since}), "a sensor's tick")
    scratch.wait_for_first_card()
    return round(time.monotonic() - killed_at, 1)


def _run_processes(scratch: Scratch) -> list[psutil.Process]:
    """Returns the processes of Dagster's runs, of which only the drain is at work."""
    processes = tagged_processes(scratch.home, programs.CODE_SERVER)
    return [each for each in processes if "--multiprocessing-fork" in each.cmdline()]


def load_and_move(scratch: Scratch) -> Figures:
    """Loads a few thousand cars, copies them up to the workload's size, and measures their move."""
    scratch.load_cars(at_most=DISTINCT_MOVED_CARS)
    distinct_cars = scratch.count_cars()
    with scratch.connect() as conn:
        _multiply_cars(conn, max(scratch.workload.cars // distinct_cars, 1))
    return move(scratch) | {"distinct_cars": distinct_cars}


def move(scratch: Scratch) -> Figures:
    """Times how long `host move` stops writes and reads. The source, target and dump share one disk."""
    with scratch.connect() as conn:
        traffic = Traffic(scratch, fetch_values(conn, "SELECT id FROM parsed_cars WHERE status = 'active'"))
    size_bytes = scratch.value("SELECT pg_database_size(current_database())")
    figures: Figures = {"cars": scratch.count_cars(), "database_mb": size_bytes // MB}
    target = scratch.folder / f"new-disk-{int(time.time())}"  # A kept home may have moved before.

    def wait_for_traffic() -> None:
        now, reads = time.monotonic(), len(traffic.read_times)
        wait_until(
            lambda: traffic.has_written_since(now) and traffic.read_times[reads:], "a write and a read"
        )

    with scratch.up():
        with closing(traffic), traffic.flowing():
            wait_for_traffic()
            options = ("--dump-to", scratch.folder, "--allow-same-device", "--yes")
            report = scratch.command("host", "move", target, *options)
            wait_for_traffic()
        figures |= traffic.counts(QUERIES["car_mileages"])
    write_gaps = [later.committed_at - earlier.committed_at for earlier, later in pairwise(traffic.writes)]
    read_gaps = [later - earlier for earlier, later in pairwise(traffic.read_times)]
    return figures | {
        "first_copy_seconds": report["first_copy_seconds"],
        "predicted_write_stop_seconds": report["predicted_write_stop_seconds"],
        "write_stop_seconds": round(max(write_gaps), 1),
        "read_outage_seconds": round(sum(gap for gap in read_gaps if gap > GAP_SECONDS), 1),
        "longest_read_outage_seconds": round(max(read_gaps), 1),
        "background_pause_seconds": report["background_pause_seconds"],
    }


def _multiply_cars(conn: Connection, times: int) -> None:
    """Copies rows, cards and source records for their size on disk, without firing the triggers.

    A copy's stored card still names its original, so the copies are dated back, off the first page.
    """
    last_id = last_car_id(conn)
    with conn.transaction():
        conn.execute("SET LOCAL session_replication_role = replica")
        for table, key in _CAR_TABLES.items():
            names = insertable_columns(conn, table)
            changed = {key: SQL("{} + copy * {}").format(Identifier(key), last_id)}
            if table == "parsed_cars":
                changed["source_id"] = SQL("source_id || {} || copy").format("-copy-")
                changed["first_seen_at"] = SQL("first_seen_at - {}::interval").format("20 years")
            conn.execute(
                SQL("INSERT INTO {0} ({1}) SELECT {2} FROM {0}, generate_series(1, {3}) AS copy").format(
                    Identifier(table),
                    SQL(", ").join(map(Identifier, names)),
                    SQL(", ").join(changed.get(name, Identifier(name)) for name in names),
                    times - 1,
                )
            )
        conn.execute("SELECT setval(pg_get_serial_sequence('parsed_cars', 'id'), max(id)) FROM parsed_cars")
    conn.execute("VACUUM (FREEZE, ANALYZE)")
