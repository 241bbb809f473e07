"""The batch runner: long work over a table in id order, in short transactions that let others through."""

import math
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

import psycopg
from psycopg.abc import Params, QueryNoTemplate

from resources.db.connections import Connection
from resources.db.queries import fetch_value, load_queries
from resources.workers import TASKS_AHEAD, UNTHROTTLED_ROWS_PER_SECOND, start_workers

QUERIES = load_queries(__file__)
MAX_BATCH_ROWS = 500
MAX_BATCH_BYTES = 16 * 2**20
ATTEMPTS_PER_BATCH = 5
# They last a worker for the second or two in which the caller vacuums. A pause or a stop waits for them too.
UNTHROTTLED_BATCHES_AHEAD = 8
PAUSE_STEP_SECONDS = 0.5
# Postgres ends a transaction whose client is silent for this long. A writer waits 5 s for a lock.
MAX_SILENCE_MS = 3000
HEARTBEAT_SECONDS = 0.25
# They stop after half a minute, so a live process that is stuck between statements loses its locks too.
MAX_HEARTBEATS = 120
# No timeout covers a client that freezes inside COPY, so a batch that cannot get a lock ends such a client.
BATCH_COPY_MARK = "/* a batch of tazzz */"
MAX_COPY_SECONDS = 10
_CONTENTION = (psycopg.errors.LockNotAvailable, psycopg.errors.DeadlockDetected, psycopg.errors.QueryCanceled)

Item = TypeVar("Item")
Result = TypeVar("Result")
PauseReason = Callable[[Connection], str | None]


@dataclass(frozen=True)
class Throttle:
    rows_per_second: float = 3000
    max_load_per_core: float = 1.5
    # A pause slows the work and never stops it: a machine can stay busy for days.
    max_pause_seconds: float = 2.0
    batch_rows: int = MAX_BATCH_ROWS

    @property
    def batches_ahead(self) -> int:
        is_unthrottled = self.rows_per_second >= UNTHROTTLED_ROWS_PER_SECOND
        return UNTHROTTLED_BATCHES_AHEAD if is_unthrottled else TASKS_AHEAD


UNTHROTTLED = Throttle(rows_per_second=math.inf, max_pause_seconds=0)


class Progress(NamedTuple):
    done_rows: int
    pause_reason: str | None = None


def chunks(
    items: Iterable[Item], weigh_bytes: Callable[[Item], int] = lambda item: 0
) -> Iterator[list[Item]]:
    """Yields the items in batches that are limited in bytes as well as in rows."""
    chunk, chunk_bytes = [], 0
    for item in items:
        chunk.append(item)
        chunk_bytes += weigh_bytes(item)
        if len(chunk) == MAX_BATCH_ROWS or chunk_bytes >= MAX_BATCH_BYTES:
            yield chunk
            chunk, chunk_bytes = [], 0
    if chunk:
        yield chunk


@contextmanager
def short_transaction(conn: Connection) -> Iterator[None]:
    """Opens a transaction that cannot wait long, run long, or keep its locks when its process freezes."""
    try:
        with conn.transaction(), _heartbeat(conn):
            conn.execute(QUERIES["set_timeouts"], {"silence_ms": str(MAX_SILENCE_MS)})
            yield
    except psycopg.errors.IdleInTransactionSessionTimeout as error:
        # Callers handle every other lost connection by this class.
        raise psycopg.OperationalError("this process stood still inside a transaction") from error


@contextmanager
def _heartbeat(conn: Connection) -> Iterator[None]:
    """Sends empty statements from a thread, by which Postgres tells a busy process from a frozen one."""
    stopping = threading.Event()
    failures: list[psycopg.Error] = []

    def keep_beating() -> None:
        try:
            for _ in range(MAX_HEARTBEATS):
                if stopping.wait(HEARTBEAT_SECONDS):
                    return
                conn.execute("", prepare=False)
        except psycopg.Error as error:
            failures.append(error)

    thread = threading.Thread(target=keep_beating, name="heartbeat", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()
    if failures:  # psycopg raises nothing when it leaves a transaction on a lost connection.
        raise failures[0]


def commit_batch(conn: Connection, work: Callable[[], Result]) -> Result:
    """Runs `work` in a short transaction, and again if it lost out to another transaction."""
    for attempt in range(1, ATTEMPTS_PER_BATCH):
        try:
            with short_transaction(conn):
                return work()
        except _CONTENTION:
            conn.execute(QUERIES["end_frozen_copies"], {"mark": BATCH_COPY_MARK, "seconds": MAX_COPY_SECONDS})
            time.sleep(attempt * PAUSE_STEP_SECONDS)
    with short_transaction(conn):
        return work()


def delete_in_batches(conn: Connection, statement: QueryNoTemplate, parameters: Params) -> int:
    """Repeats a limited DELETE until it finds nothing, and returns the sum. `conn` is in autocommit mode."""
    total = 0
    while count := commit_batch(conn, lambda: conn.execute(statement, parameters, prepare=False).rowcount):
        total += count
    return total


def _commit_ids(
    process: Callable[[Connection, Sequence[int]], Result], conn: Connection, ids: Sequence[int]
) -> tuple[Sequence[int], Result]:
    return ids, commit_batch(conn, partial(process, conn, ids))


@dataclass(frozen=True)
class BatchRunner:
    """A throttled loop over batches of ids. `conn` is in autocommit mode: the runner commits each batch."""

    conn: Connection
    throttle: Throttle = Throttle()
    on_progress: Callable[[Progress], None] = lambda progress: None
    yield_to: PauseReason = lambda conn: None
    # It is told the last id that an interrupted run had done.
    on_resume: Callable[[int], None] = lambda last_id: None

    def run(
        self,
        next_ids: Callable[[int, int], Sequence[int]],
        process: Callable[[Sequence[int]], Result],
        *,
        prepare: Callable[[Sequence[int]], None] = lambda ids: None,
        after_id: int = -1,
        checkpoint: str | None = None,
    ) -> Iterator[Result]:
        """Yields the result of each committed batch.

        `next_ids(after_id, limit)` gives ascending ids. `prepare` comes before each transaction, for what
        is slow. Work with a `checkpoint` name resumes where it was interrupted.
        """
        done_rows = 0
        for ids in self._paced(next_ids, after_id, checkpoint):
            prepare(ids)
            yield self._commit(process, ids, checkpoint)
            done_rows += len(ids)
            self.on_progress(Progress(done_rows))
        self.conn.execute(QUERIES["delete_checkpoint"], {"name": checkpoint})

    def spread(
        self,
        next_ids: Callable[[int, int], Sequence[int]],
        process: Callable[[Connection, Sequence[int]], Result],
        workers: int,
        *,
        after_id: int = -1,
        checkpoint: str | None = None,
    ) -> Iterator[Result]:
        """Does what `run` does, on several processes that share the throttle.

        The checkpoint moves once every earlier batch has committed, so a few may be done again on resuming.
        """
        if workers == 1:
            yield from self.run(
                next_ids, partial(process, self.conn), after_id=after_id, checkpoint=checkpoint
            )
            return
        done_rows = 0
        with start_workers(self.conn, workers) as pool:
            batches = self._paced(next_ids, after_id, checkpoint)
            commit = partial(_commit_ids, process)
            for ids, result in pool.map(commit, batches, tasks_ahead=self.throttle.batches_ahead):
                self._save_checkpoint(checkpoint, ids[-1])
                yield result
                done_rows += len(ids)
                self.on_progress(Progress(done_rows))
        self.conn.execute(QUERIES["delete_checkpoint"], {"name": checkpoint})

    def _paced(
        self, next_ids: Callable[[int, int], Sequence[int]], after_id: int, checkpoint: str | None
    ) -> Iterator[Sequence[int]]:
        reached_id = fetch_value(self.conn, QUERIES["read_checkpoint"], {"name": checkpoint})
        last_id = after_id if reached_id is None else reached_id
        if reached_id is not None:
            self.on_resume(reached_id)
        begun_rows = 0
        while ids := next_ids(last_id, min(self.throttle.batch_rows, MAX_BATCH_ROWS)):
            if begun_rows:
                self._pause_while_needed(begun_rows)
            earliest_end = time.monotonic() + len(ids) / self.throttle.rows_per_second
            yield ids
            last_id = ids[-1]
            begun_rows += len(ids)
            time.sleep(max(0.0, earliest_end - time.monotonic()))

    def _save_checkpoint(self, checkpoint: str | None, last_id: int) -> None:
        if checkpoint:
            self.conn.execute(QUERIES["write_checkpoint"], {"name": checkpoint, "last_id": last_id})

    def _commit(
        self, process: Callable[[Sequence[int]], Result], ids: Sequence[int], checkpoint: str | None
    ) -> Result:
        def work() -> Result:
            self._save_checkpoint(checkpoint, ids[-1])
            return process(ids)

        return commit_batch(self.conn, work)

    def _pause_while_needed(self, done_rows: int) -> None:
        deadline = time.monotonic() + self.throttle.max_pause_seconds
        while time.monotonic() < deadline and (reason := self.yield_to(self.conn) or self._overload()):
            self.on_progress(Progress(done_rows, reason))
            time.sleep(min(PAUSE_STEP_SECONDS, self.throttle.max_pause_seconds))

    def _overload(self) -> str | None:
        load_per_core = os.getloadavg()[0] / (os.cpu_count() or 1)
        if load_per_core > self.throttle.max_load_per_core:
            return f"the load is {load_per_core:.1f} a core, over {self.throttle.max_load_per_core}"
        return None
