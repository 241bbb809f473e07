"""Where a client is in the feed, as an opaque string."""

import base64
from enum import StrEnum
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta

from tazzz_assets.catalog.cursors import Bigint
from tazzz_assets.catalog.query import BadParameter

MAX_CURSOR_CHARS = 300


class Kind(StrEnum):
    ADDED = "added"
    CHANGED = "changed"
    PRICE = "price"
    REMOVED = "removed"


class Witness(NamedTuple):
    """The log as it stood when the cursor was given. The client may have fetched anything up to its head."""

    home: str  # Differs in a restored dump.
    head: Bigint
    head_stamp: int  # Differs in an older copy of the cluster, once its log has grown that far again.
    edition: str  # Differs when another builder makes the cards.


class Cursor(NamedTuple):
    witness: Witness
    position: Annotated[int, Meta(ge=0, le=2**62)]
    listing_as: Kind | None = None  # Set while every car is being listed; the log waits at `position`.
    listed_id: Bigint = -(2**63)


def encode_cursor(cursor: Cursor) -> str:
    return base64.urlsafe_b64encode(msgspec.json.encode(cursor)).rstrip(b"=").decode()


def decode_cursor(text: str) -> Cursor:
    foreign = BadParameter("cursor", "is not a next_cursor that this feed gave")
    if len(text) > MAX_CURSOR_CHARS:
        raise foreign
    try:
        cursor = msgspec.json.decode(
            base64.b64decode(text + "=" * (-len(text) % 4), b"-_", True), type=Cursor
        )
    except (ValueError, msgspec.DecodeError):
        raise foreign from None
    if cursor.position > cursor.witness.head or cursor.listing_as in (Kind.PRICE, Kind.REMOVED):
        raise foreign
    return cursor
