"""Counts what reads of cards found, and writes the counts to `card_reads` apart from the requests."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec

from resources.db.pool import ReadPool
from resources.db.queries import load_queries
from resources.logs import get_logger
from resources.settings.rollout import Surface
from resources.write_behind import WriteBehind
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


class ReadRecorder(WriteBehind[defaultdict[Surface, Tally]]):
    """A worker's unwritten counts. It holds one tally a surface, however long writing fails."""

    def __init__(self, pool: ReadPool) -> None:
        super().__init__(lambda: defaultdict(Tally))
        self._pool = pool

    def add(self, surface: Surface, tally: Tally) -> None:
        if tally.counts:
            self._waiting[surface].add(tally)
            self._write_within(FLUSH_SECONDS)

    async def _write(self, batch: Mapping[Surface, Tally]) -> None:
        await self._pool.write(*record_statement(batch))

    def _on_failure(self, batch: Mapping[Surface, Tally], cause: str) -> None:
        get_logger().warning("card_reads_not_recorded", error=cause)
        for surface, tally in batch.items():
            self.add(surface, tally)
