"""Keeps one process's column index in step with the database: loads it, applies changes and folds its tail.

All of its state changes on the event loop. Loading and folding build a new index in a thread.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass
from itertools import islice

import anyio
from anyio import from_thread, to_thread
from psycopg import DatabaseError, capabilities
from psycopg.conninfo import make_conninfo
from psycopg.errors import QueryCanceled
from psycopg.sql import Identifier

from resources.db.connections import Connection, connect
from resources.db.pool import DatabaseUnavailable, ReadPool
from resources.db.queries import fetch_value, fetch_values
from resources.errors import OperatorError
from resources.logs import get_logger
from resources.system import release_free_memory
from tazzz_assets.cards.read.selection import Statement
from tazzz_assets.catalog.changes import (
    ESTIMATES_SQL,
    QUERIES,
    ChangeCheck,
    Changed,
    IndexVersion,
    facts_statement,
    is_older,
    market_of,
    read_check,
    read_version,
)
from tazzz_assets.catalog.index import ColumnIndex
from tazzz_assets.catalog.market import Market
from tazzz_assets.catalog.pages import check_statement
from tazzz_assets.catalog.query import CarFilter, filter_conditions

LOAD_BATCH_ROWS = 1000
# A request applies this many changes itself. For more, all requests share one check.
MAX_REQUEST_CHANGES = 200
# Past this many changes, or a tenth of the cars if that is more, loading again is cheaper.
MAX_BACKLOG = 50_000
# Every pick passes over the tail, and every fold over all the cars.
FOLD_FROM_ROWS, FOLD_FROM_SHARE = 1000, 0.025
FOLD_PAUSE_SECONDS, FAILED_FOLD_PAUSE_SECONDS = 0.5, 30
BUSY_POLL_SECONDS, IDLE_POLL_SECONDS = 0.1, 1.0
RETRY_SECONDS = 0.5
MAX_WAIT_SECONDS = 30
# If more requests waited for a load, the pool would give up on them before they were served.
MAX_WAITING = 500


class IndexUnavailable(DatabaseUnavailable):
    pass


@dataclass(frozen=True)
class LoadedIndex:
    index: ColumnIndex
    version: IndexVersion


def request_check(seen: IndexVersion) -> Statement:
    """Returns the check that a request makes, which names only as many changes as it may apply."""
    return check_statement(seen, MAX_REQUEST_CHANGES)


def is_whole(check: ChangeCheck) -> bool:
    """Returns whether the answer to `request_check` brings every change. It brings no market prices."""
    return len(check.car_ids) <= MAX_REQUEST_CHANGES and None not in check.car_ids


class IndexFollower:
    def __init__(self, database_url: str, pool: ReadPool) -> None:
        self._url = make_conninfo(database_url, application_name="tazzz-catalog")
        self._pool = pool
        self.loaded: LoadedIndex | None = None  # It is None during a load.
        self.load_error: str | None = None
        self.loads_count = 0
        self.load_seconds = 0.0
        self.backlog = 0
        self._checked_at = self._changed_at = -IDLE_POLL_SECONDS
        self._load_ended = asyncio.Event()
        self._has_work = asyncio.Event()
        self._checking = asyncio.Lock()
        self._caught_up_to = 0.0
        self._waiting_count = 0
        self._applied_during_fold: Changed | None = None

    @asynccontextmanager
    async def following(self) -> AsyncIterator[None]:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._follow)
            tasks.start_soon(self._fold_when_due)
            yield
            tasks.cancel_scope.cancel()

    async def wait_for_load(self) -> LoadedIndex | None:
        """Returns the index, or None if it was dropped as soon as loaded. Raises if the next load fails."""
        if self.loaded is None:
            if self._waiting_count >= MAX_WAITING:
                raise IndexUnavailable("The index of cars is loading; try again.")
            self._waiting_count += 1
            try:
                with anyio.move_on_after(MAX_WAIT_SECONDS) as waiting:
                    await self._load_ended.wait()
            finally:
                self._waiting_count -= 1
            if self.load_error or waiting.cancelled_caught:
                raise IndexUnavailable("The index of cars is not loaded; try again.")
        return self.loaded

    async def current(self) -> ColumnIndex:
        """Returns an index that reflects every commit made before the call."""
        while True:
            if loaded := await self.wait_for_load():
                check = await self._check(request_check(loaded.version))
                if now := await self.absorb(loaded.version, check):
                    return now.index

    async def absorb(self, seen: IndexVersion, check: ChangeCheck) -> LoadedIndex | None:
        """Returns an index that is at least as new as the answer to `request_check(seen)`.

        Returns None if `seen` was of an index that had to be dropped. The request must then ask again.
        """
        return self._apply(seen, check) if is_whole(check) else await self._catch_up()

    async def _check(self, statement: Statement) -> ChangeCheck:
        return read_check(await self._pool.fetch_value(*statement, prepare=True))

    async def _catch_up(self) -> LoadedIndex | None:
        """Runs one large check at a time, which serves all who asked before it began."""
        asked_at = time.monotonic()
        async with self._checking:
            if self.loaded is None or self._caught_up_to > asked_at:
                return self.loaded
            started_at = time.monotonic()
            seen = self.loaded.version
            max_changes = max(MAX_BACKLOG, self.loaded.index.cars_count // 10)
            try:
                check = await self._check(check_statement(seen, max_changes, with_market=True))
            except DatabaseUnavailable as error:
                # On a cold disk one pass over the table is quicker than a lookup for each change.
                if isinstance(error.__cause__, QueryCanceled):
                    self._drop("the changes took too long to read")
                raise
            if len(check.car_ids) > max_changes:
                self.backlog = len(check.car_ids)
                self._drop("too many cars have changed")
                return None
            if now := self._apply(seen, check):
                self._caught_up_to = started_at
            return now

    def _apply(self, seen: IndexVersion, check: ChangeCheck) -> LoadedIndex | None:
        """Applies a check and returns the index, or None if the check no longer fits it."""
        # Checks come back in any order, so one may be older than the index, or meant for an earlier one.
        if self.loaded is None or seen.epoch != self.loaded.version.epoch:
            return None
        index, version = self.loaded.index, self.loaded.version
        if check.epoch != seen.epoch or is_older(check.snapshot, seen.snapshot):
            self._drop("the database was restarted, restored or truncated")
            return None
        if check.pruned_through and is_older(seen.snapshot, check.pruned_through):
            if is_older(version.snapshot, check.pruned_through):
                self._drop("the log of changes was pruned past the index")
            return None
        self._checked_at, self.backlog = time.monotonic(), len(check.car_ids)
        if is_older(version.snapshot, check.snapshot):
            self.loaded = None  # Should the change fail half done, the index is loaded again.
            if check.car_ids:
                self._changed_at = self._checked_at
                index.replace(changed := check.changed())
                if self._applied_during_fold is not None:
                    self._applied_during_fold |= changed
            if check.estimates is not None:
                index.adopt_market(Market(check.estimates))
            self.loaded = LoadedIndex(index, check.version)
        return self.loaded

    def _drop(self, reason: str) -> None:
        get_logger().warning("catalog_reloading", reason=reason)
        self.loaded = None
        self._has_work.set()

    async def _follow(self) -> None:
        while True:
            if self.loaded is None:
                await self._load()
                continue
            is_busy = time.monotonic() - self._changed_at < IDLE_POLL_SECONDS
            pause = BUSY_POLL_SECONDS if is_busy else IDLE_POLL_SECONDS
            with anyio.move_on_after(pause):
                await self._has_work.wait()
            self._has_work.clear()
            # While requests come, their own checks are enough.
            if time.monotonic() - self._checked_at >= pause:
                try:
                    await self._catch_up()
                except DatabaseUnavailable:
                    continue
                except Exception as error:  # A table may be gone. The load will name the cause.
                    self._drop(_first_line(error))

    async def _load(self) -> None:
        def load() -> LoadedIndex:
            with connect(self._url) as conn:
                return LoadedIndex(*load_index(conn, from_thread.check_cancelled))

        started_at, error_before = time.monotonic(), self.load_error
        try:
            self.loaded, self.load_error = await to_thread.run_sync(load), None
        except Exception as error:  # Whatever the cause, the next attempt may succeed.
            self.load_error = _first_line(error)
        self._load_ended.set()
        self._load_ended = asyncio.Event()
        if self.loaded:
            self._checked_at = started_at
            self.loads_count, self.load_seconds = self.loads_count + 1, time.monotonic() - started_at
            cars = self.loaded.index.cars_count
            get_logger().info("catalog_loaded", cars=cars, seconds=round(self.load_seconds, 2))
            with suppress(Exception):  # The next check meets the same fault.
                await self._catch_up()
            await to_thread.run_sync(release_free_memory)
        else:
            if self.load_error != error_before:
                get_logger().warning("catalog_not_loaded", error=self.load_error)
            await asyncio.sleep(RETRY_SECONDS)

    async def _fold_when_due(self) -> None:
        while True:
            await asyncio.sleep(FOLD_PAUSE_SECONDS)
            try:
                if await self.fold_if_due():
                    await to_thread.run_sync(release_free_memory)
            except Exception as error:  # Memory may be short. The tail serves on, only more slowly.
                get_logger().error("catalog_not_folded", error=_first_line(error))
                await asyncio.sleep(FAILED_FOLD_PAUSE_SECONDS)

    async def fold_if_due(self) -> bool:
        if self.loaded is None:
            return False
        index = self.loaded.index
        if index.unfolded_count < max(FOLD_FROM_ROWS, index.cars_count * FOLD_FROM_SHARE):
            return False
        applied: Changed = {}
        self._applied_during_fold = applied
        try:
            folded = await to_thread.run_sync(index.prepare_fold())
        finally:
            self._applied_during_fold = None
        if self.loaded and self.loaded.index is index:
            folded.replace(applied)
            folded.adopt_market(index.market)
            self.loaded = LoadedIndex(folded, self.loaded.version)
        return True


def load_index(
    conn: Connection, raise_if_stopped: Callable[[], None] = lambda: None
) -> tuple[ColumnIndex, IndexVersion]:
    """Builds a column index from one snapshot of the active cars."""
    _restore_triggers(conn)
    with conn.transaction():
        conn.execute(QUERIES["begin_load"])
        version = read_version(conn)
        if version.epoch is None:
            raise OperatorError(
                "Changes to cars cannot be followed: a trigger of parsed_cars is off, "
                "or the database is a standby that is still replaying."
            )
        index = ColumnIndex(market_of(fetch_value(conn, ESTIMATES_SQL)))
        # The rows are streamed, so that Postgres reads on while a batch is appended.
        size = LOAD_BATCH_ROWS if capabilities.has_stream_chunked() else 1
        statement = facts_statement(filter_conditions(CarFilter()))
        with closing(conn.cursor().stream(*statement, binary=True, size=size)) as cars:  # type: ignore[type-var]
            while batch := list(islice(cars, LOAD_BATCH_ROWS)):
                raise_if_stopped()
                index.append(batch)
    fold = index.prepare_fold()
    del index
    return fold(), version


def _restore_triggers(conn: Connection) -> None:
    """Makes the log's triggers fire in every session again, unless a standby or a lock refuses that."""
    # Turning triggers off and on causes a load, so this runs soon after they were weakened.
    with suppress(DatabaseError), conn.transaction():
        for name in fetch_values(conn, QUERIES["weakened_triggers"]):
            conn.execute(QUERIES["enable_always"].format(name=Identifier(name)))


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0] or type(error).__name__
