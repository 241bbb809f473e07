"""A worker's copy of the filter counts. They hold nothing of any visitor."""

import asyncio
import time
from typing import NamedTuple

import msgspec

from resources.database import Connection
from resources.logs import get_logger
from resources.write_pool import WritePool
from tazzz_assets.market.filters import count_filters
from tazzz_assets.market.refresh import count_changes

# Up to here counting is quick enough for a request to wait, so every answer is exact.
MAX_CARS_COUNTED_LIVE = 25_000
# Beyond it the pause grows with the work: 48 s at 480,000 cars.
CARS_PER_REUSE_SECOND = 10_000
MAX_AGE_SECONDS = 300


class _Counts(NamedTuple):
    body: bytes
    cars: int
    changes_count: int
    true_at: float


class FilterCache:
    def __init__(self, pool: WritePool) -> None:
        self._pool = pool
        self._turn = asyncio.Lock()
        self._counts: _Counts | None = None
        self._renewal: asyncio.Task[None] | None = None

    async def read(self) -> bytes:
        counts, now = self._counts, time.monotonic()
        if not counts or counts.cars <= MAX_CARS_COUNTED_LIVE or now - counts.true_at > MAX_AGE_SECONDS:
            return (await self._true_since(now)).body
        if now - counts.true_at > counts.cars / CARS_PER_REUSE_SECOND and not self._renewal:
            self._renewal = asyncio.create_task(self._renew(now))
        return counts.body

    async def _renew(self, moment: float) -> None:
        try:
            await self._true_since(moment)
        except Exception as error:  # Whatever the cause, nobody is there to answer to.
            get_logger().warning("filters_not_counted", error=str(error.__cause__ or error))
        finally:
            self._renewal = None

    async def _true_since(self, moment: float) -> _Counts:
        """One count at a time, which serves all who asked before it began."""
        async with self._turn:
            if self._counts is None or self._counts.true_at < moment:
                self._counts = await self._pool.run(self._count_if_changed)
            return self._counts

    def _count_if_changed(self, conn: Connection) -> _Counts:
        now, changes_count = time.monotonic(), count_changes(conn)
        if self._counts and self._counts.changes_count == changes_count:
            return self._counts._replace(true_at=now)
        filters = count_filters(conn)
        return _Counts(msgspec.json.encode(filters), filters.total, changes_count, now)
