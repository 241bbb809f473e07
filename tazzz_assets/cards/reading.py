"""Reading cards: one statement, then a splice. The caller runs the statement, in sync or async code.

A stale or missing card is built live from the row that the same statement read, so lag costs speed
and never truth.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from resources.compression import DamagedFrame, decompress
from resources.logs import get_logger
from resources.queries import load_queries
from tazzz_assets.cards.builder import BuiltCard
from tazzz_assets.cards.cursors import Position, encode_cursor
from tazzz_assets.cards.projections import build_cards
from tazzz_assets.cards.query import PageQuery
from tazzz_assets.cards.selection import Statement, order_by, select_page
from tazzz_assets.cards.versions import BUILDER_VERSION

QUERIES = {name: query.as_string() for name, query in load_queries(__file__).items()}

_OVERLAYS = {
    True: b',"is_favorite":false,"is_new":true}',
    False: b',"is_favorite":false,"is_new":false}',
}


class UnbuildableCard(Exception):
    pass


class CardRow(NamedTuple):
    car_id: int
    sort_key: Any
    is_new: bool
    stored: bytes | None
    row_json: str | None  # Only where the stored card will not do.


def page_statement(query: PageQuery) -> Statement:
    picked = select_page(query)
    sql = QUERIES["page"].format(picked=picked.sql, order=order_by(query.sort))
    return Statement(sql, picked.parameters | {"version": BUILDER_VERSION})


def render_page(query: PageQuery, rows: Sequence[tuple[Any, ...]]) -> bytes:
    """A car whose card cannot be built is left out, and the list still answers."""
    page = [CardRow(*row) for row in rows[: query.limit]]
    live = _build_live(page)
    feeds = ((row, live[row.car_id].feed if row.car_id in live else row.stored) for row in page)
    items = b",".join(_with_overlays(feed, row) for row, feed in feeds if feed)
    next_cursor = b"null"
    if len(rows) > query.limit:
        next_cursor = (
            b'"%b"' % encode_cursor(Position(query.sort, page[-1].sort_key, page[-1].car_id)).encode()
        )
    return b'{"items":[%b],"next_cursor":%b}' % (items, next_cursor)


def full_card_statement(car_id: int, *, is_live: bool = False) -> Statement:
    return Statement(QUERIES["full_card"], {"id": car_id, "version": None if is_live else BUILDER_VERSION})


def render_full_card(found: tuple[Any, ...]) -> bytes | None:
    """None when the stored bytes are damaged; read the car again with `is_live`."""
    row = CardRow(*found)
    if row.stored is None:
        live = _build_live([row])
        if not live:
            raise UnbuildableCard(f"The card of car {row.car_id} cannot be built.")
        return _with_overlays(live[row.car_id].full, row)
    try:
        return _with_overlays(decompress(row.stored), row)
    except DamagedFrame as error:
        get_logger().error("card_damaged", car_id=row.car_id, error=str(error))
        return None


def _build_live(rows: Sequence[CardRow]) -> dict[int, BuiltCard]:
    builds = build_cards({row.car_id: row.row_json for row in rows if row.row_json})
    for car_id, error in builds.errors.items():
        get_logger().error("card_unbuildable", car_id=car_id, error=error)
    return {card.car_id: card for card in builds.cards}


def _with_overlays(card: bytes, row: CardRow) -> bytes:
    return card[:-1] + _OVERLAYS[row.is_new]
