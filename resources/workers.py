"""Spreading the batches of one command over processes, each with a connection of its own.

The pool is pebble's. `ProcessPoolExecutor` and loky wait for good on a worker that dies while it answers.
"""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import contextmanager, suppress
from functools import cache
from multiprocessing import resource_tracker
from multiprocessing.context import SpawnContext
from multiprocessing.reduction import DupFd
from pathlib import Path
from typing import Any, TypeVar

from pebble import ProcessExpired, ProcessPool
from psycopg.conninfo import make_conninfo

from resources.db.connections import Connection, connect
from resources.db.queries import load_queries
from resources.errors import OperatorError

QUERIES = load_queries(__file__)
# Each holds up to 500 advisory locks, and Postgres's lock table has room for 6,400 by default.
MAX_WORKERS = 8
# What the connection budget allows a command beside a running server.
MAX_WORKERS_BESIDE_OTHERS = 3
# A worker has its next task at hand when it ends one.
TASKS_AHEAD = 2
# Less work than this is done before the processes would have started.
MIN_ROWS_TO_SPREAD = 5_000
# No machine reaches this rate, so such a limit is none.
UNTHROTTLED_ROWS_PER_SECOND = 1_000_000
# A batch makes objects by the hundred thousand and no cycles, so the default of 700 only wastes time.
OBJECTS_BETWEEN_COLLECTIONS = 200_000

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


def default_workers(conn: Connection, rows: int, rows_per_second: float = 0) -> int:
    """Returns 1 for little work, else one a core.

    If others use the database it leaves them a core, unless `rows_per_second` says that it is unthrottled.
    """
    if rows < MIN_ROWS_TO_SPREAD:
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if conn.execute(QUERIES["find_other_client"]).rowcount:
        spared_cores = 0 if rows_per_second >= UNTHROTTLED_ROWS_PER_SECOND else 1
        return max(1, min(cores - spared_cores, MAX_WORKERS_BESIDE_OTHERS))
    return min(cores, MAX_WORKERS)


class WorkerKilled(OperatorError):
    def __init__(self) -> None:
        super().__init__("A worker was killed, perhaps for lack of memory. What was saved is kept.")


class Workers:
    def __init__(self, conn: Connection, count: int = 1, pool: ProcessPool | None = None) -> None:
        self._conn, self.count, self._pool = conn, count, pool
        self._running: set[Future[Any]] = set()

    def map(
        self,
        work: Callable[[Connection, Task], Outcome],
        tasks: Iterable[Task],
        *,
        tasks_ahead: int = TASKS_AHEAD,
    ) -> Iterator[Outcome]:
        """Yields the outcomes in the order of the tasks, of which each worker has `tasks_ahead` at most.

        `work` is a module's function, or a partial of one. It gets an autocommit connection.
        """
        if self._pool is None:
            yield from (work(self._conn, task) for task in tasks)
            return
        info = self._conn.info
        url = make_conninfo(info.dsn, password=info.password or None)  # It travels by a pipe.
        pending: deque[Future[Outcome]] = deque()
        for task in tasks:
            try:
                with _interrupts_deferred():
                    pending.append(self._pool.schedule(_work, (url, work, task)))
                    self._running.add(pending[-1])
            except RuntimeError:  # The pool is broken, as when an idle worker has died.
                raise WorkerKilled from None
            while pending and (len(pending) >= tasks_ahead * self.count or pending[0].done()):
                yield self._result(pending.popleft())
        while pending:
            yield self._result(pending.popleft())

    def finish_running(self) -> None:
        """Waits for the tasks that were handed out, unless a worker dies."""
        with suppress(WorkerKilled):
            while self._running:
                self._wait_for_any()

    def _result(self, future: Future[Outcome]) -> Outcome:
        while future in self._running:
            self._wait_for_any()
        return future.result()

    def _wait_for_any(self) -> None:
        """Watches every task, since a worker that dies while it answers blocks the others' answers too."""
        done, _ = wait(self._running, return_when=FIRST_COMPLETED)
        if any(isinstance(future.exception(), ProcessExpired | BrokenExecutor) for future in done):
            self._running.clear()
            raise WorkerKilled
        self._running -= done


class _LockKeepingContext(SpawnContext):
    """Keeps a pool's locks. pebble drops them before it ends its workers, and a starting one would fail."""

    def __init__(self) -> None:
        self._locks: list[Any] = []

    def RLock(self) -> Any:
        self._locks.append(super().RLock())
        return self._locks[-1]


class _Inherited:
    """Keeps a descriptor open, under the same number, in the process that is spawned with this."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def __reduce__(self) -> tuple[Any, ...]:
        return id, (DupFd(self._descriptor),)


def _process_context() -> Any:
    """Forks if this process has one thread, which spares each worker a second of imports.

    With more threads, a fork could copy a lock that one of them holds. A forked worker also has this
    process's connections, but never uses them, and psycopg closes only a process's own.
    """
    with suppress(OSError):  # Only Linux has this folder, and on macOS a fork is never safe.
        if len(list(Path("/proc/self/task").iterdir())) == 1:
            return multiprocessing.get_context("fork")
    resource_tracker.ensure_running()  # Its start unblocks SIGINT, so it must not come with a worker's.
    return _LockKeepingContext()


@contextmanager
def start_workers(conn: Connection, count: int, descriptors: Sequence[int] = ()) -> Iterator[Workers]:
    """Yields the workers; a single one is this process itself. No other process outlasts the block.

    The workers share the open files of `descriptors` with this process.
    """
    if count == 1:
        yield Workers(conn)
        return
    pool = ProcessPool(
        count,
        initializer=_prepare_worker,
        initargs=list(map(_Inherited, descriptors)),
        context=_process_context(),
    )
    workers = Workers(conn, count, pool)
    try:
        with _interrupts_deferred():
            if not pool.active:  # Asking starts the processes, before this one can have started a thread.
                raise WorkerKilled
        yield workers
    finally:
        try:
            workers.finish_running()
        finally:
            pool.stop()  # type: ignore[no-untyped-call]
            pool.join()


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """Blocks SIGINT. A process or thread that starts meanwhile keeps the mask, so Ctrl-C spares it."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _prepare_worker(*inherited: object) -> None:
    gc.freeze()  # No collection then walks the modules, nor copies the pages that a fork shares.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


_connect_once = cache(connect)


def _work(url: str, work: Callable[[Connection, Task], Outcome], task: Task) -> Outcome:
    return work(_connect_once(url), task)
