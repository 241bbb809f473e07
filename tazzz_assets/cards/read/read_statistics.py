"""Counts what reads of cards found, and writes the counts to `card_reads` apart from the requests."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import msgspec

from resources.db.pool import ReadPool
from resources.db.queries import load_queries
from resources.logs import get_logger
from resources.settings.rollout import Surface
from tazzz_assets.cards.build.schema import FullCard
from tazzz_assets.cards.read.selection import Statement

QUERIES = load_queries(__file__)

RETENTION_DAYS = 30
SAMPLE_CARS = 5
FLUSH_SECONDS = 5.0

# A tampered card can hold any keys. Only known names are kept, which bounds a tally and the table.
_KNOWN_FIELDS = frozenset(FullCard.__struct_fields__)
UNKNOWN_FIELD = "(unknown field)"
WHOLE_CARD = "(whole card)"
ENCODING = "(encoding)"
_ABSENT = object()


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)  # The keys are columns of card_reads.
    mismatched_by_field: Counter[str] = field(default_factory=Counter)
    samples_by_field: dict[str, list[int]] = field(default_factory=dict)

    def compare(self, car_id: int, stored: bytes, live: bytes | None) -> None:
        self.counts["compared"] += 1
        if stored != live:
            self.counts["mismatched"] += 1
            for name in _differing_fields(stored, live):
                self._note(name, 1, [car_id])

    def add(self, other: "Tally") -> None:
        for name, count in other.counts.items():
            self.counts[name] += count
        for name, mismatched in other.mismatched_by_field.items():
            self._note(name, mismatched, other.samples_by_field[name])

    def _note(self, name: str, mismatched: int, car_ids: Sequence[int]) -> None:
        self.mismatched_by_field[name] += mismatched
        self.samples_by_field[name] = sorted({*self.samples_by_field.get(name, ()), *car_ids})[:SAMPLE_CARS]


def _differing_fields(stored: bytes, live: bytes | None) -> set[str]:
    if live is None:
        return {WHOLE_CARD}
    try:
        one, other = (msgspec.json.decode(card, type=dict[str, Any]) for card in (stored, live))
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return {WHOLE_CARD}
    names = (name for name in one | other if one.get(name, _ABSENT) != other.get(name, _ABSENT))
    return {name if name in _KNOWN_FIELDS else UNKNOWN_FIELD for name in names} or {ENCODING}


def record_statement(tallies: Mapping[Surface, Tally]) -> Statement:
    """Returns a statement that adds the tallies to the current minute, and deletes expired rows."""
    reads = [{"surface": surface, **tally.counts} for surface, tally in tallies.items()]
    differences = [
        {"surface": surface, "field": name, "mismatched": tally.mismatched_by_field[name], "car_ids": car_ids}
        for surface, tally in tallies.items()
        for name, car_ids in tally.samples_by_field.items()
    ]
    parameters = {
        "reads": msgspec.json.encode(reads).decode(),
        "differences": msgspec.json.encode(differences).decode(),
        "sample_cars": SAMPLE_CARS,
        "retention_days": RETENTION_DAYS,
    }
    return Statement(QUERIES["record"].as_string(), parameters)


class ReadRecorder:
    """A worker's unwritten counts. It holds one tally a surface, however long writing fails."""

    def __init__(self, pool: ReadPool) -> None:
        self._pool = pool
        self._pending: defaultdict[Surface, Tally] = defaultdict(Tally)

    def add(self, surface: Surface, tally: Tally) -> None:
        if tally.counts:
            self._pending[surface].add(tally)

    @asynccontextmanager
    async def flushing(self) -> AsyncIterator[None]:
        # A cancellation would leave it unknown whether a flush was committed, so an event stops the task.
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
        taken, self._pending = self._pending, defaultdict(Tally)
        if not taken:
            return
        try:
            await self._pool.write(*record_statement(taken))
        except Exception as error:  # Whatever the cause, the counts wait for the next flush.
            get_logger().warning("card_reads_not_recorded", error=str(error.__cause__ or error))
            for surface, tally in taken.items():
                self.add(surface, tally)
