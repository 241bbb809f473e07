"""Serves pages, analogs and counts from this process's column index, exact as of each request."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import msgspec
from msgspec import Struct
from psycopg.errors import QueryCanceled

from resources.cursors import encode_cursor
from resources.db.pool import DatabaseUnavailable, ReadPool
from resources.settings import Settings
from resources.settings.rollout import ProjectionMode, Surface
from tazzz_assets.cards.read.overlays import Reader
from tazzz_assets.cards.read.read_statistics import ReadRecorder
from tazzz_assets.cards.read.reading import CardRead, CardRow, Cards, Form
from tazzz_assets.catalog import pages
from tazzz_assets.catalog.changes import ChangeCheck, IndexVersion, facts_statement, read_check
from tazzz_assets.catalog.counts import count_filters
from tazzz_assets.catalog.follower import IndexFollower, IndexUnavailable, is_whole, request_check
from tazzz_assets.catalog.index import ColumnIndex, index_of
from tazzz_assets.catalog.picking import Pick, anchor_statement, pick_analogs, pick_page
from tazzz_assets.catalog.query import CarFilter, PageQuery, filter_conditions, named_cars
from tazzz_assets.catalog.request.reading import Request, prepare_reading, read_request
from tazzz_assets.catalog.sorts import Position
from tazzz_assets.catalog.suggestions import Suggestion, suggest
from tazzz_assets.catalog.unmatched import unmatched_in_index, unmatched_statement

# A batch is small, so that Postgres reads one while this process answers another.
MAX_BATCH_PAGES = 6
# After this many picks in a row were overtaken by changes, a scan of the table gives the page.
MAX_PICKS = 4
MAX_ATTEMPTS = 20
MAX_SCANS = 2

_NO_CARS = pages.select_by_ids(())


@dataclass
class _PageBatch:
    pages: list[list[int]] = field(default_factory=list)
    fetched: asyncio.Task[tuple[dict[int, CardRow], ChangeCheck]] = field(init=False)


class PageFetcher:
    """Fetches the cards of picked pages with the index's check. Pages picked together share a statement.

    A statement costs both sides about as much as twenty cards do. A busy process therefore serves far more
    pages this way, and an idle one waits for nothing: a batch is sent in the event loop's next iteration.
    """

    def __init__(self, pool: ReadPool, mode: ProjectionMode) -> None:
        self._pool, self._mode = pool, mode
        self._open: dict[tuple[Reader, IndexVersion], _PageBatch] = {}

    async def fetch(
        self, car_ids: list[int], reader: Reader, seen: IndexVersion
    ) -> tuple[list[CardRow], ChangeCheck]:
        """Returns the rows for `CardRead.finish`, from a statement that begins after the call."""
        batch = self._open.get((reader, seen))
        if batch is None or len(batch.pages) == MAX_BATCH_PAGES:
            batch = self._open[reader, seen] = _PageBatch()
            batch.fetched = asyncio.create_task(self._send(batch, reader, seen))
        batch.pages.append(car_ids)
        # The page counts as waiting already, or load shedding would admit a flood before the batch is sent.
        self._pool.waiting_count += 1
        # One request's cancellation must not fail the others.
        rows, check = await asyncio.shield(batch.fetched)
        return [rows[car_id] for car_id in car_ids if car_id in rows], check

    async def _send(
        self, batch: _PageBatch, reader: Reader, seen: IndexVersion
    ) -> tuple[dict[int, CardRow], ChangeCheck]:
        self._pool.waiting_count -= len(batch.pages)
        if self._open.get((reader, seen)) is batch:
            del self._open[reader, seen]
        read = CardRead(pages.select_by_ids(set[int]().union(*batch.pages)), Form.FEED, self._mode, reader)
        statement = pages.page_statement(read, request_check(seen))
        fetched = await self._pool.fetch(*statement, prepare=True, requests=len(batch.pages))
        rows, text = pages.split_extra(fetched)
        return {row[0]: row for row in rows}, read_check(text)


class CarsPage(NamedTuple):
    cards: Cards
    total: int
    continues_after: Position | None
    request: Request | None = None
    unmatched_words: Sequence[str] = ()

    def as_json(self) -> bytes:
        cursor = encode_cursor(self.continues_after) if self.continues_after else None
        page = self.cards.as_page(cursor, self.total)
        if self.request is None:
            return page
        reading = {"understood": self.request.understood, "unmatched_words": self.unmatched_words}
        return b"%b,%b" % (page[:-1], msgspec.json.encode(reading)[1:])


class Catalog:
    def __init__(self, settings: Settings, database_url: str, pool: ReadPool, recorder: ReadRecorder) -> None:
        self.follower = IndexFollower(database_url, pool)
        self.fallbacks_count = 0
        self._pool, self._recorder = pool, recorder
        self._modes = {surface: settings.projection_mode(surface) for surface in Surface}
        self._fetchers = {surface: PageFetcher(pool, mode) for surface, mode in self._modes.items()}
        # However small the pool, scans leave a connection to the other routes.
        self._free_scans = min(MAX_SCANS, settings.api_connections - 1)
        prepare_reading()

    async def page(self, query: PageQuery, reader: Reader) -> CarsPage:
        """Returns a page that reflects every commit made before the call."""
        if named_cars(query):
            return await self._scanned_page(query, reader)
        pick = partial(pick_page, query=query)
        page = await self._exact_page(pick, reader, Surface.LIST, partial(self._fallback_page, query, reader))
        if not query.q or page.request:
            return page
        request = read_request(query.q)
        if page.total or not request.words:
            return page._replace(request=request)
        loaded = self.follower.loaded
        index = loaded.index if loaded else await self.follower.current()
        return page._replace(request=request, unmatched_words=unmatched_in_index(index, request))

    async def analogs(self, car_id: int, limit: int, reader: Reader) -> Cards | None:
        """Returns the analogs of a car, or None if there is no such car."""
        for anchor in await self._pool.fetch(*anchor_statement(car_id), prepare=True):
            pick = partial(pick_analogs, anchor=anchor, limit=limit)
            return (await self._exact_page(pick, reader, Surface.PERSONAL)).cards
        return None

    async def car_ids(self, query: PageQuery) -> list[int]:
        if named_cars(query):
            return [row.id for row in await self._pool.fetch_rows(*pages.scan_ids_statement(query))]
        return pick_page(await self.follower.current(), query).car_ids

    async def counts(self, wanted: CarFilter) -> Struct:
        return count_filters(await self._index_for(wanted), wanted)

    async def suggestions(self, wanted: CarFilter, limit: int) -> list[Suggestion]:
        return suggest(await self._index_for(wanted), wanted, limit)

    def metrics(self) -> dict[str, float | None]:
        loaded = self.follower.loaded
        return {
            "catalog_index_loaded": int(loaded is not None),
            "catalog_index_cars": loaded.index.cars_count if loaded else None,
            "catalog_index_bytes": loaded.index.size_bytes if loaded else None,
            "catalog_index_backlog": self.follower.backlog,
            "catalog_index_load_seconds": round(self.follower.load_seconds, 3) if loaded else None,
            "catalog_index_reloads": max(self.follower.loads_count - 1, 0),
            "catalog_index_fallbacks": self.fallbacks_count,
        }

    async def _index_for(self, wanted: CarFilter) -> ColumnIndex:
        """Returns the current index, or one of only the cars that ids or VINs name."""
        if (named := named_cars(wanted)) is None:
            return await self.follower.current()
        cars = await self._pool.fetch(*facts_statement(filter_conditions(named)))
        return index_of(cars, (await self.follower.current()).market)

    async def _exact_page(
        self,
        pick_from: Callable[[ColumnIndex], Pick],
        reader: Reader,
        surface: Surface,
        fall_back: Callable[[], Awaitable[CarsPage | None]] | None = None,
    ) -> CarsPage:
        """Picks and fetches until the check that comes with the cards confirms the pick."""
        is_caught_up = False
        for attempt in range(MAX_ATTEMPTS):
            if fall_back and self._free_scans and (attempt >= MAX_PICKS or not self.follower.loaded):
                if page := await fall_back():
                    return page
                fall_back = None
            if not (loaded := await self.follower.wait_for_load()):
                continue
            pick = pick_from(loaded.index)
            rows, check = await self._fetchers[surface].fetch(pick.car_ids, reader, loaded.version)
            if not (now := await self.follower.absorb(loaded.version, check)):
                continue
            if is_whole(check):
                # The cards are as the check saw them, so they fit any pick that none of its changes touches.
                are_untouched = set(check.car_ids).isdisjoint(pick.car_ids)
                if not check.car_ids or (is_caught_up and are_untouched):
                    return self._picked_page(pick, rows, reader, surface)
                again = pick_from(now.index)
                if again.car_ids == pick.car_ids and (are_untouched or now.version == check.version):
                    # The index may be past the check by now, and a verdict must fit the card beside it.
                    again = again._replace(verdicts=pick.verdicts) if are_untouched else again
                    return self._picked_page(again, rows, reader, surface)
            is_caught_up = True
        raise IndexUnavailable("The cars change too fast for a page to be picked; try again.")

    async def _fallback_page(self, query: PageQuery, reader: Reader) -> CarsPage | None:
        """Returns the page by a scan, or None if that times out. On a cold disk the index is quicker."""
        self._free_scans -= 1
        self.fallbacks_count += 1
        try:
            return await self._scanned_page(query, reader)
        except DatabaseUnavailable as error:
            if isinstance(error.__cause__, QueryCanceled):
                return None
            raise
        finally:
            self._free_scans += 1

    async def _scanned_page(self, query: PageQuery, reader: Reader) -> CarsPage:
        read = CardRead(pages.select_by_scan(query), Form.FEED, self._modes[Surface.LIST], reader)
        rows, total = pages.split_extra(await self._pool.fetch(*pages.scan_statement(read, query)))
        cards = read.finish(rows)
        last = cards.continues_after and Position.from_number(query.sort, *cards.continues_after)
        self._recorder.add(Surface.LIST, cards.tally)
        request = read_request(query.q) if query.q else None
        if not (request and request.words) or int(total):
            return CarsPage(cards, int(total), last, request)
        unmatched = await self._pool.fetch(*unmatched_statement(named_cars(query) or CarFilter(), request))
        return CarsPage(cards, 0, last, request, [word for (word,) in unmatched])

    def _picked_page(self, pick: Pick, rows: list[CardRow], reader: Reader, surface: Surface) -> CarsPage:
        cards = CardRead(_NO_CARS, Form.FEED, self._modes[surface], reader).finish(rows, pick.verdicts)
        self._recorder.add(surface, cards.tally)
        return CarsPage(cards, pick.total, pick.continues_after)
