"""Moderating visitors' listings.

Showing the queue notes each one's version, and approval is for that version.
"""

from dataclasses import replace
from datetime import datetime

from msgspec import Struct

from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_value, load_queries
from resources.errors import UsageError
from tazzz_assets.audience.visitors.errors import NotAllowed
from tazzz_assets.audience.visitors.form import Facts
from tazzz_assets.audience.visitors.own_listings import lock_listing, write_listing
from tazzz_assets.cards.read.overlays import ListingState

QUERIES = load_queries(__file__)
SHOWN_LISTINGS = 100
MAX_REASON_CHARS = 1000


class PendingListing(Struct):
    id: int
    version: int
    user: str
    submitted_at: datetime
    facts: Facts


class ModerationQueue(Struct):
    pending: int
    items: list[PendingListing]  # The oldest first.


def show_queue(conn: Connection, limit: int = SHOWN_LISTINGS) -> ModerationQueue:
    items = [PendingListing(**row._asdict()) for row in fetch_rows(conn, QUERIES["show"], {"limit": limit})]
    return ModerationQueue(fetch_value(conn, QUERIES["count"]), items)


def approve(conn: Connection, car_id: int, version: int | None = None) -> None:
    """Publishes a listing. `version` defaults to the one that the queue last showed, if it showed any."""
    listing = lock_listing(conn, car_id, None)
    if listing.state is not ListingState.PENDING:
        raise NotAllowed(f"Listing {car_id} does not wait for moderation: its state is {listing.state}.")
    seen = listing.shown_version if version is None else version
    if seen not in (None, listing.version):
        raise NotAllowed(
            f"Listing {car_id} is now at version {listing.version}, not {seen}; "
            "read it again with `tazzz listings pending`."
        )
    write_listing(conn, replace(listing.moved_to(ListingState.PUBLISHED), shown_version=None))


def reject(conn: Connection, car_id: int, reason: str | None = None) -> None:
    """Rejects a pending listing, or takes down an approved one."""
    reason = " ".join((reason or "").split())
    if len(reason) > MAX_REASON_CHARS or not reason.isprintable():
        raise UsageError(f"The reason must be printable text of at most {MAX_REASON_CHARS:,} characters.")
    listing = lock_listing(conn, car_id, None)
    if listing.state is ListingState.DRAFT:
        raise NotAllowed(f"Listing {car_id} is a draft that its owner has not submitted.")
    write_listing(conn, replace(listing.moved_to(ListingState.REJECTED, reason or None), shown_version=None))
