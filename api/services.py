"""What one API process shares between its requests: settings, pools, the catalogue and background tasks."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from litestar import Litestar
from litestar.config.app import AppConfig
from litestar.di import Provide
from litestar.plugins import InitPlugin

from api.streams.watcher import SearchWatcher
from resources.db.pool import ReadPool, WritePool
from resources.guesses import Guesses
from resources.logs import get_logger
from resources.settings import Settings
from resources.settings.rollout import Surface
from resources.write_behind import WriteBehind
from tazzz_assets.audience.visitors.favorites import CarView, record_views
from tazzz_assets.cards.read.overlays import Reader
from tazzz_assets.cards.read.read_statistics import ReadRecorder
from tazzz_assets.cards.read.reading import CardRead, Cards, DamagedCard, Form
from tazzz_assets.cards.read.selection import Selection
from tazzz_assets.catalog.query import PageQuery
from tazzz_assets.catalog.serving import CarsPage, Catalog
from tazzz_assets.listings.change_log import number_changes
from tazzz_assets.operations.desk.empty_searches import EmptySearchRecorder
from tazzz_assets.vehicles.store import following_table

MAX_VIEWED_CARS = 200  # A visitor's history keeps so many.
MAX_WAITING_VIEWS = 1000


class Services(InitPlugin):
    """The shared objects, as a plugin: a handler asks for `services`, and a guard calls `services_of`."""

    def __init__(self, settings: Settings, database_url: str) -> None:
        self.settings = settings
        self.pool = ReadPool(database_url, settings.api_connections)
        self.write_pool = WritePool(database_url)
        self.read_recorder = ReadRecorder(self.pool)
        self.view_recorder = ViewRecorder(self.write_pool)
        self.empty_searches = EmptySearchRecorder(self.pool)
        self.catalog = Catalog(settings, database_url, self.pool, self.read_recorder)
        self.watcher = SearchWatcher(settings, self.pool, self.write_pool)
        self.guesses = Guesses(settings.api_workers)

    def on_app_init(self, app_config: AppConfig) -> AppConfig:
        app_config.dependencies["services"] = Provide(lambda: self, sync_to_thread=False)
        app_config.lifespan.insert(0, self._running())
        return app_config

    @asynccontextmanager
    async def _running(self) -> AsyncIterator[None]:
        """Opens the pools and runs the background tasks. The tasks end first, so a last flush has a pool."""
        await self.pool.open()
        self.write_pool.open()
        try:
            async with (
                following_table(self.write_pool),
                self.catalog.follower.following(),
                self.watcher.polling(),
            ):
                yield
        finally:
            for recorder in (self.read_recorder, self.view_recorder, self.empty_searches):
                await recorder.close()
            await self.pool.close()
            await asyncio.to_thread(self.write_pool.close)

    async def cars_page(self, query: PageQuery, reader: Reader) -> CarsPage:
        """Returns a page of GET /cars. Words that found nothing are noted for the operator's desk."""
        page = await self.catalog.page(query, reader)
        if query.q and not page.total:
            self.empty_searches.add(query, page.unmatched_words)
        return page

    async def read_cards(
        self, reader: Reader, selection: Selection, surface: Surface, form: Form = Form.FEED
    ) -> Cards:
        """Returns the cards of a selection. All cards but those of the catalogue's index come from here."""
        read = CardRead(selection, form, self.settings.projection_mode(surface), reader)
        try:
            cards = read.finish(await self.pool.fetch(*read.statement(), prepare=selection.has_fixed_plan))
        except DamagedCard:
            cards = read.finish(await self.pool.fetch(*read.statement(with_every_row=True)))
        self.read_recorder.add(surface, cards.tally)
        return cards

    async def number_backlog(self) -> None:
        """Numbers the log of changes, taking a connection for each batch so that others get one between."""
        while await self.write_pool.run(number_changes):
            pass


def services_of(app: Litestar) -> Services:
    """Returns the services for a guard or a hook, to which Litestar passes no dependencies."""
    return app.plugins.get(Services)


class ViewRecorder(WriteBehind[list[CarView]]):
    """Writes views of full cards at once, but apart from their requests."""

    def __init__(self, pool: WritePool) -> None:
        super().__init__(list)
        self._pool = pool
        # Each holds a visitor's latest view, and drops out after it has ended.
        self._writes = WeakValueDictionary[str, asyncio.Task[None]]()

    def add(self, view: CarView) -> None:
        if len(self._waiting) >= MAX_WAITING_VIEWS:
            self._on_failure([view], "too many are waiting")
            return
        self._waiting.append(view)
        self._writes[view.visitor_id] = self._write_within(0)

    async def wait_until_written(self, visitor_id: str) -> None:
        """Returns once the visitor's views so far are written, or given up."""
        if write := self._writes.get(visitor_id):
            await asyncio.shield(write)

    async def _write(self, batch: list[CarView]) -> None:
        await self._pool.run(record_views, batch, MAX_VIEWED_CARS)

    def _on_failure(self, batch: list[CarView], cause: str) -> None:
        get_logger().warning("views_not_recorded", views=len(batch), error=cause)
