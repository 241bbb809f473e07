"""A client's position in the feed of changes, as its cursor holds it."""

from enum import StrEnum
from typing import Annotated, NamedTuple

from msgspec import Meta

from resources import cursors
from resources.cursors import BadCursor, Bigint


class Kind(StrEnum):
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
    witness: LogState
    position: Annotated[int, Meta(ge=0, le=2**62)]
    listing_as: Kind | None = None  # Set while every car is being listed; the log waits at `position`.
    listed_id: Bigint = -(2**63)


def decode_feed_cursor(text: str) -> FeedCursor:
    cursor = cursors.decode_cursor(text, FeedCursor)
    if cursor.position > cursor.witness.head or cursor.listing_as in (Kind.PRICE, Kind.REMOVED):
        raise BadCursor
    return cursor
