"""The log of changes, and the developers' feed that follows it.

Whoever needs the log runs the sequencer, which numbers committed changes. The feed lists every public car,
then follows the log from before that listing began. Alerts lose nothing by pruning: the facts of an entry
stay until every alert has read them.
"""

from enum import StrEnum
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from resources.cursors import BadCursor, Bigint, decode_cursor, encode_cursor
from resources.db.batches import delete_in_batches
from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_value, fetch_values, load_queries
from tazzz_assets.cards.build.builder import BUILDER_VERSION
from tazzz_assets.listings.change_log import BATCH_CHANGES, number_changes

QUERIES = load_queries(__file__)


class ChangeKind(StrEnum):
    ADDED = "added"
    CHANGED = "changed"
    PRICE = "price"
    REMOVED = "removed"


class LogState(NamedTuple):
    """The log as it stood when the cursor was given. The client may have fetched anything up to its head."""

    home: str  # Differs in a restored dump.
    head: Bigint
    head_stamp: int  # Differs in an older copy of the cluster, once its log has grown that far again.
    edition: str  # Differs when another builder makes the cards.


class FeedCursor(NamedTuple):
    log_state: LogState
    position: Annotated[int, Meta(ge=0, le=2**62)]
    listing_as: ChangeKind | None = None  # Set while every car is being listed; the log waits at `position`.
    listed_id: Bigint = -(2**63)


class OutdatedCursor(Exception):
    def __init__(self, cause: str) -> None:
        super().__init__(
            f"{cause} To resynchronise, request /dev/changes without a cursor and build a new mirror from it."
        )


class CarChange(Struct):
    car_id: int
    kind: ChangeKind


class ChangePage(Struct):
    items: list[CarChange]
    next_cursor: Annotated[str, Meta(description="Always given: keep it, and poll with it.")]
    has_more: Annotated[bool, Meta(description="False once the client has caught up.")]


def decode_feed_cursor(text: str) -> FeedCursor:
    cursor = decode_cursor(text, FeedCursor)
    if cursor.position > cursor.log_state.head or cursor.listing_as in (ChangeKind.PRICE, ChangeKind.REMOVED):
        raise BadCursor
    return cursor


def read_feed(conn: Connection, cursor: FeedCursor | None, limit: int) -> ChangePage:
    has_unnumbered = number_changes(conn)
    cursor = _resumed(conn, cursor)
    items: list[CarChange] = []
    if kind := cursor.listing_as:
        page = {"after_id": cursor.listed_id, "limit": limit + 1}
        items = [
            CarChange(car_id, kind)
            for car_id in fetch_values(conn, QUERIES["list_cars"], page, prepare=False)
        ]
        if len(items) > limit:
            return ChangePage(items[:limit], encode_cursor(cursor._replace(listed_id=items[-2].car_id)), True)
    last = min(cursor.position + limit - len(items), cursor.log_state.head)
    entries = fetch_rows(conn, QUERIES["read_log"], {"after": cursor.position, "last": last})
    if len(entries) < last - cursor.position:
        raise _pruned()
    items += [CarChange(entry.car_id, ChangeKind(entry.kind)) for entry in entries]
    has_more = has_unnumbered or last < cursor.log_state.head
    return ChangePage(items, encode_cursor(FeedCursor(cursor.log_state, last)), has_more)


def _resumed(conn: Connection, cursor: FeedCursor | None) -> FeedCursor:
    """Returns the cursor with the log's present identity and head.

    Raises OutdatedCursor if it cannot go on.
    """
    seen_head = cursor.log_state.head if cursor else None
    (log,) = fetch_rows(conn, QUERIES["log_state"], {"seen_head": seen_head})
    # This process builds with its own version, whichever one the database names.
    log_state = LogState(log.home, log.head, log.head_stamp, f"{BUILDER_VERSION}:{log.activation}")
    if cursor is None:
        return FeedCursor(log_state, log.head, ChangeKind.ADDED)
    if cursor.log_state.home == log.home and cursor.position < log.oldest:
        raise _pruned()
    if (cursor.log_state.home, cursor.log_state.head_stamp) != (log.home, log.seen_stamp):
        raise OutdatedCursor("The database was restored or replaced after this cursor was given.")
    if cursor.log_state.edition != log_state.edition:
        return FeedCursor(log_state, cursor.position, cursor.listing_as or ChangeKind.CHANGED)
    return cursor._replace(log_state=log_state)


def _pruned() -> OutdatedCursor:
    return OutdatedCursor("The changes that follow this cursor are no longer kept.")


def needs_numbering(conn: Connection) -> bool:
    """Returns whether an alert may be waiting for an unnumbered change, or 1,000 changes have piled up."""
    return bool(fetch_value(conn, QUERIES["needs_numbering"], prepare=False))


def has_old_changes(conn: Connection, keep_days: int) -> bool:
    return bool(fetch_value(conn, QUERIES["has_old"], {"keep_days": keep_days}))


def prune_changes(conn: Connection, keep_days: int) -> int:
    """Deletes old entries, and returns how many. `conn` is in autocommit mode.

    The newest of the old entries stays, so that a client that has read it can go on, however long ago.
    """
    kept_position = fetch_value(conn, QUERIES["newest_old"], {"keep_days": keep_days})
    forget_read_facts(conn)
    _delete_below(conn, "delete_departures", kept_position)
    return _delete_below(conn, "delete_entries", kept_position)


def forget_read_facts(conn: Connection) -> None:
    read_position = fetch_value(conn, QUERIES["read_by_all"])
    _delete_below(conn, "delete_facts", read_position + 1)


def _delete_below(conn: Connection, query_name: str, position: int) -> int:
    return delete_in_batches(conn, QUERIES[query_name], {"position": position, "limit": BATCH_CHANGES})
