"""A worker's views of full cards, written apart from the requests that made them."""

import asyncio
from functools import partial
from typing import Any

from litestar import Request

from resources.db.pool import WritePool
from resources.logs import get_logger
from tazzz_assets.audience.visitors.favorites import CarView, record_views

MAX_WAITING_VIEWS = 1000


class ViewRecorder:
    """Writes one batch at a time, so that slow writes take one connection and bounded memory."""

    def __init__(self, pool: WritePool, max_viewed_cars: int) -> None:
        self._pool = pool
        self._max_viewed_cars = max_viewed_cars
        self._waiting: list[CarView] = []
        self._turn = asyncio.Lock()
        self._writes: dict[str, asyncio.Task[None]] = {}  # The one that holds a visitor's latest view.
        self._next_write: asyncio.Task[None] | None = None

    def add(self, view: CarView) -> None:
        if len(self._waiting) >= MAX_WAITING_VIEWS:
            get_logger().warning("views_not_recorded", views=1, error="too many are waiting")
            return
        self._waiting.append(view)
        self._next_write = self._next_write or asyncio.create_task(self._write())
        self._writes[view.visitor_id] = self._next_write

    async def settle(self, visitor_id: str) -> None:
        """Returns once the visitor's views so far are written, or given up."""
        if write := self._writes.get(visitor_id):
            await asyncio.shield(write)

    async def _write(self) -> None:
        async with self._turn:
            views, this_write = self._waiting, self._next_write
            self._waiting, self._next_write = [], None
            try:
                await self._pool.run(
                    partial(record_views, views=views, max_viewed_cars=self._max_viewed_cars)
                )
            except Exception as error:  # Whatever the cause, nobody is there to answer to.
                get_logger().warning(
                    "views_not_recorded", views=len(views), error=str(error.__cause__ or error)
                )
            self._writes = {visitor: each for visitor, each in self._writes.items() if each is not this_write}


def view_recorder(request: Request[Any, Any, Any]) -> ViewRecorder:
    state = request.app.state
    if "view_recorder" not in state:
        state.view_recorder = ViewRecorder(state.write_pool, state.settings.max_viewed_cars)
    recorder: ViewRecorder = state.view_recorder
    return recorder
