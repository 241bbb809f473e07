"""Spreading the batches of one command over processes, each with a connection of its own."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import TypeVar

from psycopg.conninfo import make_conninfo

from resources.db.connections import Connection, connect
from resources.db.queries import load_queries
from resources.process_pool import ProcessPool

QUERIES = load_queries(__file__)
# Each holds up to 500 advisory locks, and Postgres's lock table has room for 6,400 by default.
MAX_WORKERS = 8
# What the connection budget allows a command beside a running server.
MAX_WORKERS_BESIDE_OTHERS = 3
# Less work than this is done before the processes would have started.
MIN_ROWS_TO_SPREAD = 5_000

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


def default_workers(conn: Connection, rows: int) -> int:
    """One for little work. Else one a core, less a core for the API if anything else uses the database."""
    if rows < MIN_ROWS_TO_SPREAD:
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if conn.execute(QUERIES["find_other_client"]).rowcount:
        return max(1, min(cores - 1, MAX_WORKERS_BESIDE_OTHERS))
    return min(cores, MAX_WORKERS)


@dataclass(frozen=True)
class Workers:
    conn: Connection
    count: int = 1
    pool: ProcessPool | None = None

    def map(self, work: Callable[[Connection, Task], Outcome], tasks: Iterable[Task]) -> Iterator[Outcome]:
        """The outcomes in the order of the tasks, which are drawn only a little ahead.

        `work` is a module's function, or a partial of one. It gets an autocommit connection.
        """
        if self.pool is None:
            yield from (work(self.conn, task) for task in tasks)
            return
        info = self.conn.info
        url = make_conninfo(info.dsn, password=info.password or None)  # It travels by a pipe.
        pending: deque[Future[Outcome]] = deque()
        for task in tasks:
            pending.append(self.pool.submit(partial(_work, url, work, task)))
            while pending and (len(pending) >= 2 * self.count or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def start_workers(conn: Connection, count: int) -> Iterator[Workers]:
    """One worker is this process itself. However the block ends, no other process outlasts it."""
    if count == 1:
        yield Workers(conn)
        return
    with closing(ProcessPool(count)) as pool:
        yield Workers(conn, count, pool)


_connect_once = cache(connect)


def _work(url: str, work: Callable[[Connection, Task], Outcome], task: Task) -> Outcome:
    return work(_connect_once(url), task)
