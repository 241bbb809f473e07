"""Pages, analogs and counts of the catalogue, from this process's column index and exact all the same."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple

from msgspec import Struct
from psycopg.errors import QueryCanceled

from api.read_recorder import ReadRecorder
from resources.db.pool import DatabaseUnavailable, ReadPool
from resources.settings import Settings
from resources.settings.rollout import Surface
from tazzz_assets.cards.read.overlays import Reader
from tazzz_assets.cards.read.reading import CardRead, Cards, Form
from tazzz_assets.catalog import pages
from tazzz_assets.catalog.analogs import anchor_statement, pick_analogs
from tazzz_assets.catalog.changes import facts_statement
from tazzz_assets.catalog.conditions import filter_conditions
from tazzz_assets.catalog.counts import count_filters
from tazzz_assets.catalog.cursors import Position, encode_cursor
from tazzz_assets.catalog.fetching import PageFetcher, Row
from tazzz_assets.catalog.follower import Follower, IndexUnavailable, is_whole
from tazzz_assets.catalog.index import ColumnIndex, index_of
from tazzz_assets.catalog.picking import Pick, pick_page
from tazzz_assets.catalog.query import CarFilter, PageQuery

# After this many picks in a row were overtaken by changes, a scan of the table gives the page.
MAX_PICKS = 4
MAX_ATTEMPTS = 20
MAX_SCANS = 2


class Page(NamedTuple):
    cards: Cards
    total: int
    continues_after: Position | None

    def as_json(self) -> bytes:
        cursor = encode_cursor(self.continues_after) if self.continues_after else None
        return self.cards.as_page(cursor, self.total)


class Catalog:
    def __init__(self, settings: Settings, database_url: str, pool: ReadPool, recorder: ReadRecorder) -> None:
        self.follower = Follower(database_url, pool)
        self.fallbacks_count = 0
        self._pool, self._recorder = pool, recorder
        self._modes = {surface: settings.projection_mode(surface) for surface in Surface}
        self._fetchers = {surface: PageFetcher(pool, mode) for surface, mode in self._modes.items()}
        # However small the pool, scans leave a connection to the other routes.
        self._free_scans = min(MAX_SCANS, settings.api_connections - 1)

    async def page(self, query: PageQuery, reader: Reader) -> Page:
        """Reflects every commit made before the call."""
        if query.ids:  # The index has no sold cars, and the primary key finds these at once.
            return await self._scanned_page(query, reader)
        pick = partial(pick_page, query=query)
        return await self._exact_page(pick, reader, Surface.LIST, partial(self._fallback_page, query, reader))

    async def analogs(self, car_id: int, limit: int, reader: Reader) -> Cards | None:
        """Returns None if there is no such car."""
        for anchor in await self._pool.fetch(*anchor_statement(car_id), prepare=True):
            pick = partial(pick_analogs, anchor=anchor, limit=limit)
            return (await self._exact_page(pick, reader, Surface.PERSONAL)).cards
        return None

    async def car_ids(self, query: PageQuery) -> list[int]:
        if query.ids:
            return [car_id for (car_id,) in await self._pool.fetch(*pages.scan_ids_statement(query))]
        return pick_page(await self.follower.current(), query).car_ids

    async def counts(self, wanted: CarFilter) -> Struct:
        if not wanted.ids:
            return count_filters(await self.follower.current(), wanted)
        named = filter_conditions(CarFilter(ids=wanted.ids))
        return count_filters(index_of(await self._pool.fetch(*facts_statement(named))), wanted)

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

    async def _exact_page(
        self,
        pick_from: Callable[[ColumnIndex], Pick],
        reader: Reader,
        surface: Surface,
        fall_back: Callable[[], Awaitable[Page | None]] | None = None,
    ) -> Page:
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
                    return self._picked_page(again, rows, reader, surface)
            is_caught_up = True
        raise IndexUnavailable("The cars change too fast for a page to be picked; try again.")

    async def _fallback_page(self, query: PageQuery, reader: Reader) -> Page | None:
        """Returns None if the scan timed out, as on a cold disk. The index is then the quicker way."""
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

    async def _scanned_page(self, query: PageQuery, reader: Reader) -> Page:
        read = CardRead(pages.select_by_scan(query), Form.FEED, self._modes[Surface.LIST], reader)
        rows, total = pages.split_extra(await self._pool.fetch(*pages.scan_statement(read, query)))
        cards = read.finish(rows)
        last = cards.continues_after and Position.from_number(query.sort, *cards.continues_after)
        self._recorder.add(Surface.LIST, cards.tally)
        return Page(cards, int(total), last)

    def _picked_page(self, pick: Pick, rows: list[Row], reader: Reader, surface: Surface) -> Page:
        cards = CardRead(pages.select_by_ids(()), Form.FEED, self._modes[surface], reader).finish(rows)
        self._recorder.add(surface, cards.tally)
        return Page(cards, pick.total, pick.continues_after)
