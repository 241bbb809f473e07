"""How long `host move` stops writes and reads under load, and whether it loses a write."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from itertools import pairwise

import psycopg
from psycopg.sql import SQL, Identifier

from infra.benchmarks.scratch import Scratch, wait_until
from infra.benchmarks.speed.site import copied_columns
from infra.benchmarks.traffic import READS_PER_SECOND, WRITES_PER_SECOND, Traffic, repeating
from infra.benchmarks.workload import Figures, Workload
from resources.db.connections import Connection, connect

GENERATED_CARS = 4000
# A longer wait between two answered reads counts as outage.
GAP_SECONDS = 1.0
_CAR_TABLES = {"parsed_cars": "id", "card_projections": "car_id", "raw_payloads": "car_id"}


class Load:
    """The usual traffic, noting when each write and each read succeeded."""

    def __init__(self, scratch: Scratch, car_ids: list[int]) -> None:
        self.traffic = Traffic(scratch, car_ids)
        self.times: dict[str, list[float]] = {"writes": [], "reads": []}

    @contextmanager
    def applied(self) -> Iterator[None]:
        with (
            closing(self.traffic),
            repeating(lambda: self._step("writes"), WRITES_PER_SECOND),
            repeating(lambda: self._step("reads"), READS_PER_SECOND),
        ):
            self._wait_for_both()
            yield
            self._wait_for_both()

    def lost_writes(self, conn: Connection) -> int:
        """Cars that are behind their last acknowledged write."""
        acknowledged = self.traffic.acknowledged
        rows = conn.execute("SELECT id, mileage_km FROM parsed_cars WHERE id = ANY(%s)", [list(acknowledged)])
        return len(acknowledged) - sum(
            (mileage_km or 0) >= acknowledged[car_id] for car_id, mileage_km in rows
        )

    def gaps(self, kind: str) -> list[float]:
        return [later - earlier for earlier, later in pairwise(self.times[kind])]

    def _step(self, kind: str) -> None:
        with suppress(psycopg.errors.ReadOnlySqlTransaction):
            (self.traffic.write if kind == "writes" else self.traffic.read)()
        if self.traffic.counts[kind] > len(self.times[kind]):
            self.times[kind].append(time.monotonic())

    def _wait_for_both(self) -> None:
        now = time.monotonic()
        wait_until(lambda: all(each and each[-1] > now for each in self.times.values()), "a write and a read")


def move_under_load(scratch: Scratch, workload: Workload) -> Figures:
    """The source, the target and the dump share one disk. Writes go to cars picked from all of them."""
    replace(workload, cars=min(workload.cars, GENERATED_CARS)).load(scratch)
    with connect(scratch.database.url) as conn:
        ((distinct_cars,),) = conn.execute("SELECT count(*) FROM parsed_cars").fetchall()
        multiply_cars(conn, max(workload.cars // distinct_cars, 1))
    return move_loaded(scratch) | {"distinct_cars": distinct_cars}


def move_loaded(scratch: Scratch) -> Figures:
    """Moves the database as it is."""
    with connect(scratch.database.url) as conn:
        car_ids = [car_id for (car_id,) in conn.execute("SELECT id FROM parsed_cars WHERE status = 'active'")]
        sizes = "SELECT count(*), pg_database_size(current_database()) / 1048576 FROM parsed_cars"
        ((cars, database_mb),) = conn.execute(sizes).fetchall()
    load = Load(scratch, car_ids)
    target = scratch.folder / f"new-disk-{int(time.time())}"  # A kept home may have moved before.
    with scratch.running("infra", "up"):
        wait_until(lambda: scratch.get("/ready"), "/ready")
        with load.applied():
            options = ("--dump-to", scratch.folder, "--allow-same-device", "--yes")
            report = scratch.command("host", "move", target, *options)
        with connect(scratch.database.url) as conn:
            lost_writes = load.lost_writes(conn)
    return {
        "cars": cars,
        "database_mb": database_mb,
        "first_copy_seconds": report["first_copy_seconds"],
        "predicted_write_stop_seconds": report["predicted_write_stop_seconds"],
        "write_stop_seconds": round(max(load.gaps("writes")), 1),
        "read_outage_seconds": round(sum(gap for gap in load.gaps("reads") if gap > GAP_SECONDS), 1),
        "longest_read_outage_seconds": round(max(load.gaps("reads")), 1),
        "background_pause_seconds": report["background_pause_seconds"],
        **{name: load.traffic.counts[name] for name in ("writes", "reads", "wrong_replies")},
        "lost_changes": lost_writes,
    }


def multiply_cars(conn: Connection, times: int) -> None:
    """Copies rows, cards and source records for their size on disk, past the triggers.

    A copy's stored card still names its original, so the copies are dated back, off the first page.
    """
    ((last_id,),) = conn.execute("SELECT max(id) FROM parsed_cars").fetchall()
    with conn.transaction():
        conn.execute("SET LOCAL session_replication_role = replica")
        for table, key in _CAR_TABLES.items():
            names = copied_columns(conn, table)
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
