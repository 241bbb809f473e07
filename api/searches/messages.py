"""A search's events as both transports send them. A stream keeps its place, and never a backlog."""

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec
from litestar.datastructures import State

from api.cards import read_cards_as
from api.searches.watcher import RETRY_SECONDS, Watcher
from resources.db.pool import DatabaseUnavailable
from resources.settings.rollout import Surface
from tazzz_assets.audience.changes.selections import cards_by_id
from tazzz_assets.cards.read.overlays import Reader
from tazzz_assets.cards.read.reading import Form
from tazzz_assets.catalog.query import BadParameter
from tazzz_assets.search.sessions.model import CardEvent, Stage, Withdrawal
from tazzz_assets.search.sessions.watching import EVENTS_AFTER, SessionCursor, select_announced

HEARTBEAT_SECONDS = 10.0
# A client that takes nothing for so long is dropped, and can resume.
STALL_SECONDS = 30.0
EVENTS_PER_READ = 40

_READS = ((Surface.LIST, Form.FEED, (Stage.STORED, Stage.BASIC)), (Surface.FULL, Form.FULL, (Stage.FULL,)))


class Message(NamedTuple):
    kind: str
    number: int | None  # A place in the queue is not stored, so it has none.
    data: bytes


def parse_last_event(given: object, mark: SessionCursor) -> int:
    text = "" if given is None else str(given)
    if text and not (text.isascii() and text.isdecimal() and len(text) < 10):
        raise BadParameter("last_event_id", "expected the id of an event")
    if mark.is_open and int(text or 0) > mark.last_event:
        raise BadParameter("last_event_id", f"this search has only {mark.last_event} events so far")
    return int(text or 0)


@dataclass(frozen=True)
class Follower:
    state: State
    reader: Reader
    key: str

    async def batches(self, mark: SessionCursor, after: int) -> AsyncGenerator[list[Message]]:
        """Until the search's last event. An empty batch is the time for a heartbeat."""
        watcher: Watcher = self.state.watcher
        told_place = None
        while not (watcher.stopping.is_set() or mark.is_pruned):
            if after < mark.last_event:
                try:
                    async with watcher.turns:
                        batch = await self._read(mark.session_id, after)
                except DatabaseUnavailable:
                    yield []
                    await asyncio.sleep(RETRY_SECONDS)
                    continue
                if not batch:  # Pruned just now.
                    return
                yield batch
                after += len(batch)
                if batch[-1].kind == "done":
                    return
            elif not mark.is_open:
                return
            elif mark.queue_place not in (None, told_place) and after == mark.last_event:
                told_place = mark.queue_place
                yield [self._message("queued", None, {"place": told_place})]
            else:
                seen, mark = mark, await watcher.next_mark(mark, HEARTBEAT_SECONDS)
                if mark is seen:
                    yield []

    async def _read(self, session_id: int, after: int) -> list[Message]:
        parameters = {"id": session_id, "after": after, "limit": EVENTS_PER_READ}
        rows = await self.state.pool.fetch(EVENTS_AFTER, parameters)
        events = [(kind, number, msgspec.json.decode(data)) for number, kind, data in rows]
        await self._add_cards([data for kind, _, data in events if kind == CardEvent.kind])
        return [self._message(*event) for event in events]

    async def _add_cards(self, events: list[dict[str, Any]]) -> None:
        for event in events:
            event.setdefault("reason", None)
            event["card"] = None
        for surface, form, stages in _READS:
            if not (wanting := [event for event in events if event["stage"] in stages]):
                continue
            selection = select_announced(event["id"] for event in wanting)
            cards = cards_by_id(await read_cards_as(self.state, self.reader, selection, surface, form))
            for event in wanting:
                if card := cards.get(event["id"]):
                    event["card"] = msgspec.Raw(card)
                else:
                    event.update(stage=Stage.WITHDRAWN, reason=Withdrawal.GONE)

    def _message(self, kind: str, number: int | None, data: dict[str, Any]) -> Message:
        return Message(kind, number, msgspec.json.encode({"search_id": self.key, "event_id": number} | data))
