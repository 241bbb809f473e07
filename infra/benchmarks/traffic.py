"""Constant writes by plain SQL, and reads that check each reply against what was committed before it."""

import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg

from infra.benchmarks.scratch import Scratch
from infra.benchmarks.workload import SEED
from resources.db.connections import Connection, connect
from resources.errors import OperatorError

WRITES_PER_SECOND = 40
READS_PER_SECOND = 40
OUTAGES = (OperatorError, psycopg.OperationalError)
# Above any generated mileage, so that each write raises its car's.
FIRST_MILEAGE_KM = 10_000_000


@contextmanager
def repeating(step: Callable[[], None], times_per_second: float) -> Iterator[None]:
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
    """A car's mileage only grows, so a reply below the last acknowledged write is a stale one."""

    def __init__(self, scratch: Scratch, car_ids: list[int]) -> None:
        self._scratch = scratch
        self._car_ids = car_ids
        self._random = random.Random(SEED)
        self._conn: Connection | None = None
        self._mileage_km = FIRST_MILEAGE_KM
        self.acknowledged: dict[int, int] = {}
        self.last_write: tuple[float, int, int] | None = None  # When it committed, the car and its rev.
        self.counts = Counter[str]()

    def write(self) -> None:
        car_id = self._random.choice(self._car_ids)
        self._mileage_km += 1
        statement = "UPDATE parsed_cars SET mileage_km = %s WHERE id = %s RETURNING rev"
        with suppress(*OUTAGES):
            if self._conn is None or self._conn.closed:
                self._conn = connect(self._scratch.database.url)
            ((rev,),) = self._conn.execute(statement, [self._mileage_km, car_id]).fetchall()
            self.last_write = (time.monotonic(), car_id, rev)
            self.acknowledged[car_id] = self._mileage_km
            self.counts["writes"] += 1

    def read(self) -> None:
        floors = dict(self.acknowledged)
        is_page = not floors or self._random.random() < 0.5
        reply = self._scratch.get("/cars" if is_page else f"/cars/{max(floors, key=floors.__getitem__)}")
        if reply is None:
            self.counts["unanswered_reads"] += 1
            return
        cards: list[dict[str, Any]] = reply["items"] if is_page else [reply]
        is_stale = any((card["mileage_km"] or 0) < floors.get(card["id"], 0) for card in cards)
        is_short = is_page and reply["next_cursor"] is not None and len(cards) != 30
        self.counts["reads"] += 1
        self.counts["wrong_replies"] += is_stale or is_short

    def close(self) -> None:
        if self._conn is not None:
            self._conn.close()
