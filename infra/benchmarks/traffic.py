"""Constant writes by plain SQL, and reads that check each reply against what was committed before it."""

import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from psycopg.errors import ReadOnlySqlTransaction
from psycopg.sql import SQL

from infra.benchmarks.scratch import OUTAGES, Scratch
from infra.benchmarks.workload import SEED
from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_value
from resources.errors import OperatorError

WRITES_PER_SECOND = 40
READS_PER_SECOND = 40
# It is above any generated mileage, so each write raises its car's.
FIRST_MILEAGE_KM = 10_000_000


class CommittedChange(NamedTuple):
    car_id: int
    rev: int
    committed_at: float


@contextmanager
def repeating(step: Callable[[], None], times_per_second: float) -> Iterator[None]:
    """Calls `step` in a thread until the block ends."""
    stopping = threading.Event()

    def repeat() -> None:
        while not stopping.wait(1 / times_per_second):
            step()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        has_survived = thread.is_alive()
        stopping.set()
        thread.join()
    if not has_survived:
        raise OperatorError("The benchmark's own traffic failed; see the traceback above.")


class Traffic:
    """Writes mileages that only grow, so a reply below the last acknowledged write is a stale one."""

    def __init__(self, scratch: Scratch, car_ids: list[int]) -> None:
        self._scratch = scratch
        self._car_ids = car_ids
        self._random = random.Random(SEED)
        self._conn: Connection | None = None
        self._mileage_km = FIRST_MILEAGE_KM
        self._acknowledged: dict[int, int] = {}
        self.writes: list[CommittedChange] = []
        self.read_times: list[float] = []
        self.faults = Counter(unanswered_reads=0, wrong_replies=0)

    @contextmanager
    def flowing(self) -> Iterator[None]:
        with repeating(self.write, WRITES_PER_SECOND), repeating(self.read, READS_PER_SECOND):
            yield

    def write(self) -> None:
        car_id = self._random.choice(self._car_ids)
        self._mileage_km += 1
        statement = "UPDATE parsed_cars SET mileage_km = %s WHERE id = %s RETURNING rev"
        with suppress(*OUTAGES, ReadOnlySqlTransaction):  # A move makes the database read-only for a while.
            if self._conn is None or self._conn.closed:
                self._conn = self._scratch.connect()
            rev = fetch_value(self._conn, statement, [self._mileage_km, car_id])
            self.writes.append(CommittedChange(car_id, rev, time.monotonic()))
            self._acknowledged[car_id] = self._mileage_km

    def read(self) -> None:
        floors = dict(self._acknowledged)
        is_page = not floors or self._random.random() < 0.5
        reply = self._scratch.get("/cars" if is_page else f"/cars/{max(floors, key=floors.__getitem__)}")
        if reply is None:
            self.faults["unanswered_reads"] += 1
            return
        cards: list[dict[str, Any]] = reply["items"] if is_page else [reply]
        is_stale = any((card["mileage_km"] or 0) < floors.get(card["id"], 0) for card in cards)
        is_short = is_page and reply["next_cursor"] is not None and len(cards) != 30
        self.read_times.append(time.monotonic())
        self.faults["wrong_replies"] += is_stale or is_short

    def has_written_since(self, moment: float) -> bool:
        return bool(self.writes) and self.writes[-1].committed_at > moment

    def counts(self, stored_mileages: SQL) -> dict[str, int]:
        """Returns the counts. A change is lost if the query gives its car less than was acknowledged."""
        with self._scratch.connect() as conn:
            rows = fetch_rows(conn, stored_mileages, {"ids": list(self._acknowledged)})
        kept = sum((row.mileage_km or 0) >= self._acknowledged[row.car_id] for row in rows)
        return {
            "writes": len(self.writes),
            "reads": len(self.read_times),
            **self.faults,
            "lost_changes": len(self._acknowledged) - kept,
        }

    def close(self) -> None:
        if self._conn is not None:
            self._conn.close()
