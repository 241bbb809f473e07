"""Reads a search's events for both transports, and frames them as server-sent events."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec
from litestar.enums import ScopeType
from litestar.middleware import ASGIMiddleware
from litestar.response import Stream
from litestar.types import ASGIApp, Receive, Scope, Send
from litestar.types import Message as ASGIMessage

from api.services import Services, services_of
from api.streams.watcher import RETRY_SECONDS
from resources.db.pool import DatabaseUnavailable
from resources.settings.rollout import Surface
from tazzz_assets.audience.selections import cards_by_id, select_active
from tazzz_assets.cards.read.overlays import Reader
from tazzz_assets.cards.read.reading import Form
from tazzz_assets.catalog.parameters import BadParameter
from tazzz_assets.search.sessions.model import CardEvent, Stage, Withdrawal
from tazzz_assets.search.sessions.watching import EVENTS_AFTER, SessionCursor

HEARTBEAT_SECONDS = 10.0
# A client that takes nothing for so long is dropped, and can resume.
STALL_SECONDS = 30.0
EVENTS_PER_READ = 40
MEDIA_TYPE = "text/event-stream"
# X-Accel-Buffering tells nginx to pass each event on at once.
_HEADERS = {"Cache-Control": "no-store, no-transform", "X-Accel-Buffering": "no"}

_READS = ((Surface.LIST, Form.FEED, (Stage.STORED, Stage.BASIC)), (Surface.FULL, Form.FULL, (Stage.FULL,)))


class EventMessage(NamedTuple):
    kind: str
    number: int | None  # A place in the queue is not stored, so it has none.
    data: bytes


def parse_last_event(given: object, cursor: SessionCursor) -> int:
    text = "" if given is None else str(given)
    if text and not (text.isascii() and text.isdecimal() and len(text) < 10):
        raise BadParameter("last_event_id", "expected the id of an event")
    if cursor.is_open and int(text or 0) > cursor.last_event:
        raise BadParameter("last_event_id", f"this search has only {cursor.last_event} events so far")
    return int(text or 0)


@dataclass(frozen=True)
class EventReader:
    """Reads one client's events. It keeps only its place, and never a backlog."""

    services: Services
    reader: Reader
    key: str

    async def batches(self, cursor: SessionCursor, after: int) -> AsyncGenerator[list[EventMessage]]:
        """Yields the events up to the search's last. An empty batch asks for a heartbeat."""
        watcher = self.services.watcher
        sent_place = None
        while not (watcher.stopping.is_set() or cursor.is_pruned):
            if after < cursor.last_event:
                try:
                    async with watcher.read_slots:
                        batch = await self._read(cursor.session_id, after)
                except DatabaseUnavailable:
                    yield []
                    await asyncio.sleep(RETRY_SECONDS)
                    continue
                if not batch:  # The events were pruned just now.
                    return
                yield batch
                after += len(batch)
                if batch[-1].kind == "done":
                    return
            elif not cursor.is_open:
                return
            elif cursor.queue_place not in (None, sent_place) and after == cursor.last_event:
                sent_place = cursor.queue_place
                yield [self._message("queued", None, {"place": sent_place})]
            else:
                seen, cursor = cursor, await watcher.next_cursor(cursor, HEARTBEAT_SECONDS)
                if cursor is seen:
                    yield []

    async def _read(self, session_id: int, after: int) -> list[EventMessage]:
        parameters = {"id": session_id, "after": after, "limit": EVENTS_PER_READ}
        rows = await self.services.pool.fetch_rows(EVENTS_AFTER, parameters)
        events = [(row.kind, row.number, msgspec.json.decode(row.data)) for row in rows]
        await self._add_cards([data for kind, _, data in events if kind == CardEvent.kind])
        return [self._message(*event) for event in events]

    async def _add_cards(self, events: list[dict[str, Any]]) -> None:
        for event in events:
            event.setdefault("reason", None)
            event["card"] = None
        for surface, form, stages in _READS:
            if not (wanting := [event for event in events if event["stage"] in stages]):
                continue
            selection = select_active(event["id"] for event in wanting)
            cards = cards_by_id(await self.services.read_cards(self.reader, selection, surface, form))
            for event in wanting:
                if card := cards.get(event["id"]):
                    event["card"] = msgspec.Raw(card)
                else:
                    event.update(stage=Stage.WITHDRAWN, reason=Withdrawal.GONE)

    def _message(self, kind: str, number: int | None, data: dict[str, Any]) -> EventMessage:
        return EventMessage(
            kind, number, msgspec.json.encode({"search_id": self.key, "event_id": number} | data)
        )


class StreamLimits(ASGIMiddleware):
    """Holds one of the process's slots for the life of the reply, and takes it from a client that stalls."""

    scopes = (ScopeType.HTTP,)

    async def handle(self, scope: Scope, receive: Receive, send: Send, next_app: ASGIApp) -> None:
        deadline = asyncio.timeout(None)

        async def send_in_time(message: ASGIMessage) -> None:
            deadline.reschedule(asyncio.get_running_loop().time() + STALL_SECONDS)
            await send(message)
            deadline.reschedule(None)

        with services_of(scope["litestar_app"]).watcher.stream_slot(), suppress(TimeoutError):
            async with deadline:
                await next_app(scope, receive, send_in_time)


def event_stream(batches: AsyncIterator[list[EventMessage]]) -> Stream:
    """Returns a stream with one write a batch. Litestar's ServerSentEvent would write once an event."""

    async def chunks() -> AsyncIterator[bytes]:
        async for batch in batches:
            yield b"".join(map(_framed, batch)) or b":\n"

    return Stream(chunks(), media_type=MEDIA_TYPE, headers=_HEADERS)


def _framed(message: EventMessage) -> bytes:
    number = b"" if message.number is None else b"id: %d\n" % message.number
    # JSON has line breaks only between its tokens, as in a stored card that was edited by hand.
    return b"%bevent: %b\ndata: %b\n\n" % (
        number,
        message.kind.encode(),
        message.data.translate(None, b"\r\n"),
    )
