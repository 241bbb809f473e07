"""Fetches the cards of picked pages with the index's check. Pages that are picked together share a statement.

A statement costs both sides about as much as twenty cards do. A busy process therefore serves far more pages
this way, and an idle one waits for nothing: a batch is sent at the event loop's next turn.
"""

import asyncio
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from resources.db.pool import ReadPool
from resources.settings.rollout import ProjectionMode
from tazzz_assets.cards.read.overlays import Reader
from tazzz_assets.cards.read.reading import CardRead, Form
from tazzz_assets.catalog.changes import Check, Version, read_check
from tazzz_assets.catalog.follower import request_check
from tazzz_assets.catalog.pages import select_by_ids, split_extra, with_extra

# Few enough that Postgres reads one batch while this process answers another.
MAX_BATCH_PAGES = 6

Row: TypeAlias = tuple[Any, ...]


@dataclass
class _Batch:
    pages: list[list[int]] = field(default_factory=list)
    fetched: asyncio.Task[tuple[dict[int, Row], Check]] = field(init=False)


class PageFetcher:
    def __init__(self, pool: ReadPool, mode: ProjectionMode) -> None:
        self._pool, self._mode = pool, mode
        self._open: dict[tuple[Reader, Version], _Batch] = {}

    async def fetch(self, car_ids: list[int], reader: Reader, seen: Version) -> tuple[list[Row], Check]:
        """Returns the rows for `CardRead.finish`, from a statement that begins after the call."""
        batch = self._open.get((reader, seen))
        if batch is None or len(batch.pages) == MAX_BATCH_PAGES:
            batch = self._open[reader, seen] = _Batch()
            batch.fetched = asyncio.create_task(self._send(batch, reader, seen))
        batch.pages.append(car_ids)
        self._pool.waiting_count += 1  # Or a flood would pass the door before the first batch is sent.
        # One request's cancellation must not fail the others.
        rows, check = await asyncio.shield(batch.fetched)
        return [rows[car_id] for car_id in car_ids if car_id in rows], check

    async def _send(self, batch: _Batch, reader: Reader, seen: Version) -> tuple[dict[int, Row], Check]:
        self._pool.waiting_count -= len(batch.pages)
        if self._open.get((reader, seen)) is batch:
            del self._open[reader, seen]
        read = CardRead(select_by_ids(set[int]().union(*batch.pages)), Form.FEED, self._mode, reader)
        statement = with_extra(read, request_check(seen))
        rows, text = split_extra(await self._pool.fetch(*statement, prepare=True, requests=len(batch.pages)))
        return {row[0]: row for row in rows}, read_check(text)
