"""Polls for all the streams of a process, and wakes those whose searches have moved."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

from litestar.exceptions import HTTPException, NotFoundException, ServiceUnavailableException
from litestar.status_codes import HTTP_410_GONE

from resources.db.pool import DatabaseUnavailable, ReadPool, WritePool
from resources.logs import get_logger
from resources.settings import Settings
from tazzz_assets.search.sessions.creation import key_hash
from tazzz_assets.search.sessions.store import expire_sessions
from tazzz_assets.search.sessions.watching import CURSOR_BY_KEY, CURSORS_BY_IDS, SessionCursor

POLL_SECONDS = 0.05
RETRY_SECONDS = 0.5


class SearchWatcher:
    def __init__(self, settings: Settings, pool: ReadPool, write_pool: WritePool) -> None:
        self._pool = pool
        self._write_pool = write_pool
        self._max_streams = settings.search_max_streams
        self._waiting: dict[asyncio.Future[SessionCursor], SessionCursor] = {}
        self._has_waiting = asyncio.Event()
        self.open_streams = 0
        self.stopping = asyncio.Event()
        # Few streams read at once, so that most of the pool stays free for pages.
        self.read_slots = asyncio.Semaphore(max(1, settings.api_connections // 3))

    async def find(self, key: str, *, may_be_pruned: bool = False) -> SessionCursor:
        cursor = await self._read_cursor(key)
        if cursor.is_overdue:
            await self._write_pool.run(expire_sessions, session_ids=[cursor.session_id])
            cursor = await self._read_cursor(key)
        if cursor.is_pruned and not may_be_pruned:
            raise HTTPException(
                "This search is old, and its results are no longer kept. Start a new one.",
                status_code=HTTP_410_GONE,
            )
        return cursor

    async def next_cursor(self, seen: SessionCursor, timeout_seconds: float) -> SessionCursor:
        """Returns the search's cursor once it moves, or `seen` itself on a timeout or a shutdown."""
        if self.stopping.is_set():
            return seen
        moved: asyncio.Future[SessionCursor] = asyncio.get_running_loop().create_future()
        self._waiting[moved] = seen
        self._has_waiting.set()
        try:
            await asyncio.wait([moved], timeout=timeout_seconds)
        finally:
            del self._waiting[moved]
        return moved.result() if moved.done() else seen

    @contextmanager
    def stream_slot(self) -> Iterator[None]:
        if self.open_streams >= self._max_streams:
            raise ServiceUnavailableException(f"{self._max_streams:,} streams are open already.")
        self.open_streams += 1
        try:
            yield
        finally:
            self.open_streams -= 1

    def stop(self) -> None:
        """Ends every stream. Their clients resume on the next server."""
        self.stopping.set()
        self._has_waiting.set()
        for moved, seen in self._waiting.items():
            if not moved.done():
                moved.set_result(seen)

    @asynccontextmanager
    async def polling(self) -> AsyncIterator[None]:
        task = asyncio.create_task(self._poll_until_stopped())
        try:
            yield
        finally:
            self.stop()
            await task

    async def _read_cursor(self, key: str) -> SessionCursor:
        for row in await self._pool.fetch(CURSOR_BY_KEY, {"key_sha256": key_hash(key)}):
            return SessionCursor(*row)
        raise NotFoundException("There is no such search.")

    async def _poll_until_stopped(self) -> None:
        is_failing = False
        while not self.stopping.is_set():
            if not self._waiting:
                self._has_waiting.clear()
                await self._has_waiting.wait()
                continue
            try:
                await self._poll()
                is_failing = False
            except Exception as error:  # Whatever the cause, streams wait for the next poll.
                if not is_failing:
                    get_logger().warning("searches_not_polled", error=str(error.__cause__ or error))
                is_failing = True
            await asyncio.sleep(RETRY_SECONDS if is_failing else POLL_SECONDS)

    async def _poll(self) -> None:
        # A stream that starts to wait during the query may have seen more than the query does.
        waiting = dict(self._waiting)
        session_ids = list({seen.session_id for seen in waiting.values()})
        cursors = {
            row[0]: SessionCursor(*row)
            for row in await self._pool.fetch(CURSORS_BY_IDS, {"ids": session_ids})
        }
        for moved, seen in waiting.items():
            cursor = cursors.get(seen.session_id) or seen._replace(is_pruned=True)
            if cursor != seen and not moved.done():
                moved.set_result(cursor)
        # The worker does the same, but there may be none.
        if overdue := [cursor.session_id for cursor in cursors.values() if cursor.is_overdue]:
            with suppress(DatabaseUnavailable):
                await self._write_pool.run(expire_sessions, session_ids=overdue)
