"""The developers' feed: it lists every public car, then follows the log from before that listing began."""

from typing import Annotated

from msgspec import Meta, Struct

from resources.cursors import encode_cursor
from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_values, load_queries
from tazzz_assets.audience.changes.cursors import FeedCursor, Kind, LogState
from tazzz_assets.audience.changes.log import number_changes
from tazzz_assets.cards.build.builder import BUILDER_VERSION

QUERIES = load_queries(__file__)


class OutdatedCursor(Exception):
    def __init__(self, cause: str) -> None:
        super().__init__(
            f"{cause} To resynchronise, request /dev/changes without a cursor and build a new mirror from it."
        )


class Change(Struct):
    car_id: int
    kind: Kind


class ChangePage(Struct):
    items: list[Change]
    next_cursor: Annotated[str, Meta(description="Always given: keep it, and poll with it.")]
    has_more: Annotated[bool, Meta(description="False once the client has caught up.")]


def read_feed(conn: Connection, cursor: FeedCursor | None, limit: int) -> ChangePage:
    has_unnumbered = number_changes(conn)
    cursor = _resumed(conn, cursor)
    items: list[Change] = []
    if kind := cursor.listing_as:
        page = {"after_id": cursor.listed_id, "limit": limit + 1}
        items = [
            Change(car_id, kind) for car_id in fetch_values(conn, QUERIES["list_cars"], page, prepare=False)
        ]
        if len(items) > limit:
            return ChangePage(items[:limit], encode_cursor(cursor._replace(listed_id=items[-2].car_id)), True)
    last = min(cursor.position + limit - len(items), cursor.witness.head)
    entries = fetch_rows(conn, QUERIES["read_log"], {"after": cursor.position, "last": last})
    if len(entries) < last - cursor.position:
        raise _pruned()
    items += [Change(entry.car_id, Kind(entry.kind)) for entry in entries]
    has_more = has_unnumbered or last < cursor.witness.head
    return ChangePage(items, encode_cursor(FeedCursor(cursor.witness, last)), has_more)


def _resumed(conn: Connection, cursor: FeedCursor | None) -> FeedCursor:
    """Returns the cursor with the log's present identity and head.

    Raises OutdatedCursor if it cannot go on.
    """
    seen_head = cursor.witness.head if cursor else None
    (log,) = fetch_rows(conn, QUERIES["witness"], {"seen_head": seen_head})
    # This process builds with its own version, whichever one the database names.
    witness = LogState(log.home, log.head, log.head_stamp, f"{BUILDER_VERSION}:{log.activation}")
    if cursor is None:
        return FeedCursor(witness, log.head, Kind.ADDED)
    if cursor.witness.home == log.home and cursor.position < log.oldest:
        raise _pruned()
    if (cursor.witness.home, cursor.witness.head_stamp) != (log.home, log.seen_stamp):
        raise OutdatedCursor("The database was restored or replaced after this cursor was given.")
    if cursor.witness.edition != witness.edition:
        return FeedCursor(witness, cursor.position, cursor.listing_as or Kind.CHANGED)
    return cursor._replace(witness=witness)


def _pruned() -> OutdatedCursor:
    return OutdatedCursor("The changes that follow this cursor are no longer kept.")
