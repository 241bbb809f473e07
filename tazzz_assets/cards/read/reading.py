"""Reads the cards of any selection with one statement and a splice. The caller runs the statement.

A stale or missing card is built live from the row that the same statement read, so lag costs speed
and never truth.
"""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

import msgspec

from resources.compression import DamagedFrame
from resources.db.queries import load_queries
from resources.logs import get_logger
from resources.settings.rollout import ProjectionMode
from tazzz_assets.cards.build.builder import BUILDER_VERSION
from tazzz_assets.cards.read import full_overlays, overlays
from tazzz_assets.cards.read.market_overlays import VERDICT_INPUT, with_verdict
from tazzz_assets.cards.read.overlays import Reader
from tazzz_assets.cards.read.read_statistics import Tally
from tazzz_assets.cards.read.selection import Selection, Statement
from tazzz_assets.cards.store.projections import build_cards, unpack_card

QUERIES = {name: query.as_string() for name, query in load_queries(__file__).items()}

# A row is the id, the sort key, the stored card, the car's row as JSON, and then the overlays' inputs.
# It is read by position, since every card of every page passes through here.
CardRow: TypeAlias = tuple[Any, ...]
_STORED_CARD = itemgetter(2)
# The market's verdict follows the reader's inputs, and the full card's inputs follow it.
_VERDICT = 4 + len(Reader().inputs)
Verdicts: TypeAlias = Mapping[int, int]  # The keys are the cars' ids.


class Form(StrEnum):
    FEED = "feed"
    FULL = "full"


_FEED_BYTES = "convert_to(card_feed::text, 'UTF8')"
_STORED_SQL = {
    # The column's type vouches for valid JSON, so these ends make it an object that overlays can extend.
    Form.FEED: {
        "stored_bytes": _FEED_BYTES,
        "is_usable": """substr(card.bytes, 1, 2) = '{"' AND substr(card.bytes, length(card.bytes)) = '}'""",
    },
    Form.FULL: {"stored_bytes": f"ARRAY[{_FEED_BYTES}, card_full]", "is_usable": "true"},
}


class DamagedCard(Exception):
    """A stored full card proved damaged when unpacked. The caller reads again, `with_every_row`."""


class Cards(NamedTuple):
    items: list[bytes]  # They are in the selection's order, with overlays.
    unbuildable_ids: list[int]  # They are left out of the items, so that a list still answers.
    continues_after: tuple[Any, int] | None  # This is the last car's sort key and id, if more follow.
    tally: Tally

    def as_page(self, next_cursor: str | None, total: int | None = None) -> bytes:
        cursor, counted = msgspec.json.encode(next_cursor), b"" if total is None else b',"total":%d' % total
        return b'{"items":[%b],"next_cursor":%b%b}' % (b",".join(self.items), cursor, counted)


class CardRead(NamedTuple):
    """One read of cards: `statement` asks for them, and `finish` turns its rows into bytes."""

    selection: Selection
    form: Form
    mode: ProjectionMode
    reader: Reader = Reader()

    @property
    def overlay_inputs(self) -> tuple[str, ...]:
        return (*self.reader.inputs, VERDICT_INPUT, *(full_overlays.INPUTS if self.form is Form.FULL else ()))

    def statement(self, *, with_every_row: bool = False) -> Statement:
        # A statement locks every table that it names, so "off" has one without card_projections.
        sql = QUERIES["live" if self.mode is ProjectionMode.OFF else "stored"].format(
            picked=self.selection.sql,
            order=self.selection.order,
            overlay_inputs=", ".join(self.overlay_inputs),
            **_STORED_SQL[self.form],
        )
        return Statement(sql, self.parameters(with_every_row=with_every_row))

    def parameters(self, *, with_every_row: bool = False) -> dict[str, Any]:
        wants_every_row = with_every_row or self.mode is ProjectionMode.SHADOW
        own = {"builder_version": BUILDER_VERSION, "wants_every_row": wants_every_row}
        return self.selection.parameters | self.reader.parameters | own

    def finish(self, rows: Sequence[CardRow], verdicts: Verdicts | None = None) -> Cards:
        """Returns the rows as cards. With `verdicts`, a feed card's row may end before its own."""
        shown = rows[: self.selection.limit]
        if verdicts is None:
            verdicts = {row[0]: row[_VERDICT] for row in shown}
        cards = Cards([], [], (shown[-1][1], shown[-1][0]) if len(rows) > len(shown) else None, Tally())
        if (
            self.mode is ProjectionMode.ON
            and self.form is Form.FEED
            and shown
            and all(map(_STORED_CARD, shown))
        ):
            # The usual page takes this path, which is far cheaper than the loop.
            ending = overlays.ending if self.reader.visitor_id else overlays.shared_ending
            cards.items.extend(
                [with_verdict(row[2], verdicts[row[0]]) + ending(*row[4:_VERDICT]) for row in shown]
            )
            cards.tally.counts["served"] = len(shown)
            return cards
        for row in shown:
            car_id, _, stored, row_json = row[:4]
            if stored is not None and self.form is Form.FULL:
                stored = _unpack(car_id, stored[0], stored[1], can_rebuild=row_json is not None)
            card = stored if stored and self.mode is ProjectionMode.ON else self._build(car_id, row_json)
            if card is None:
                cards.unbuildable_ids.append(car_id)
            else:
                cards.items.append(self._with_overlays(card, row, verdicts[car_id]))
            if self.mode is not ProjectionMode.OFF:
                self._count(cards.tally, car_id, stored, card)
        return cards

    def _with_overlays(self, card: bytes, row: CardRow, verdict: int) -> bytes:
        card = with_verdict(card, verdict) + overlays.ending(*row[4:_VERDICT])
        if self.form is Form.FEED:
            return card
        return full_overlays.with_full_overlays(card, *row[_VERDICT + 1 :])

    def _build(self, car_id: int, row_json: str) -> bytes | None:
        builds = build_cards({car_id: row_json})
        if builds.errors:
            get_logger().error("card_unbuildable", car_id=car_id, error=builds.errors[car_id])
            return None
        return builds.cards[0].feed if self.form is Form.FEED else builds.cards[0].full

    def _count(self, tally: Tally, car_id: int, stored: bytes | None, served: bytes | None) -> None:
        is_shadow = self.mode is ProjectionMode.SHADOW
        if stored and is_shadow:
            tally.compare(car_id, stored, served)
        if served:
            tally.counts["served"] += 1
            if not stored:
                tally.counts.update(fallbacks=1, uncompared=int(is_shadow))


def _unpack(car_id: int, feed: bytes, frame: bytes, *, can_rebuild: bool) -> bytes | None:
    try:
        card = unpack_card(feed, frame)
        msgspec.json.decode(card.decode(), type=msgspec.Raw)
        if card.startswith(b'{"') and card.endswith(b"}"):
            return card
        cause = "it is not a JSON object with fields"
    except (DamagedFrame, UnicodeError, msgspec.DecodeError, RecursionError) as error:
        cause = str(error)
    if not can_rebuild:
        raise DamagedCard
    get_logger().error("card_damaged", car_id=car_id, error=cause)
    return None
