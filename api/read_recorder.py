"""A worker's counts of card reads, written apart from the requests that made them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from resources.db.pool import ReadPool
from resources.logs import get_logger
from resources.settings.rollout import Surface
from tazzz_assets.cards.read.read_statistics import Tally, record_statement

FLUSH_SECONDS = 5.0


class ReadRecorder:
    """Holds one tally a surface, so its size does not depend on how long writing fails."""

    def __init__(self, pool: ReadPool) -> None:
        self._pool = pool
        self._pending: dict[Surface, Tally] = {}

    def add(self, surface: Surface, tally: Tally) -> None:
        if tally.counts:
            self._pending.setdefault(surface, Tally()).add(tally)

    @asynccontextmanager
    async def flushing(self) -> AsyncIterator[None]:
        # An event and not a cancellation, which would leave it unknown whether a flush was committed.
        stopping = asyncio.Event()
        task = asyncio.create_task(self._flush_until(stopping))
        try:
            yield
        finally:
            stopping.set()
            await task

    async def _flush_until(self, stopping: asyncio.Event) -> None:
        is_last = False
        while not is_last:
            with suppress(TimeoutError):
                is_last = await asyncio.wait_for(stopping.wait(), FLUSH_SECONDS)
            await self._flush()

    async def _flush(self) -> None:
        taken, self._pending = self._pending, {}
        if not taken:
            return
        try:
            await self._pool.write(*record_statement(taken))
        except Exception as error:  # Whatever the cause, the counts wait for the next flush.
            get_logger().warning("card_reads_not_recorded", error=str(error.__cause__ or error))
            for surface, tally in taken.items():
                self.add(surface, tally)
