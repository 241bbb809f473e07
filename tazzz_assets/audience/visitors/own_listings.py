"""The owner's steps. Repeating one changes nothing, and none makes public what was not approved."""

from dataclasses import replace

from resources.db.connections import Connection
from tazzz_assets.audience.visitors import listing_store as store
from tazzz_assets.audience.visitors.errors import Refused
from tazzz_assets.audience.visitors.form import Facts, changed_facts
from tazzz_assets.audience.visitors.marks import lock_visitor
from tazzz_assets.cards.read.overlays import ListingState
from tazzz_assets.listings.codes import Status

_OFFERED = (ListingState.PENDING, ListingState.PUBLISHED)


def create(conn: Connection, visitor_id: str, given: Facts, max_listings: int) -> int:
    facts = changed_facts({}, given)
    lock_visitor(conn, visitor_id)
    if store.count_listings(conn, visitor_id) >= max_listings:
        raise Refused(f"A visitor may have {max_listings:,} listings; delete one first.")
    return store.insert_listing(conn, visitor_id, facts)


def edit(conn: Connection, visitor_id: str, car_id: int, changes: Facts) -> None:
    listing = store.lock_listing(conn, car_id, visitor_id)
    facts = changed_facts(listing.facts, changes)
    if facts != listing.facts:
        is_offered = listing.state in _OFFERED
        moved = listing.moved_to(ListingState.PENDING if is_offered else ListingState.DRAFT)
        store.write_listing(conn, replace(moved, facts=facts, version=listing.version + 1))


def submit(conn: Connection, visitor_id: str, car_id: int) -> None:
    listing = store.lock_listing(conn, car_id, visitor_id)
    if listing.state is ListingState.PUBLISHED:
        raise Refused(f"Listing {car_id} is published already.")
    if listing.state is not ListingState.PENDING:
        store.write_listing(conn, listing.moved_to(ListingState.PENDING))


def publish(conn: Connection, visitor_id: str, car_id: int) -> None:
    listing = store.lock_listing(conn, car_id, visitor_id)
    if listing.state is ListingState.UNPUBLISHED and not _is_held_back(listing):
        store.write_listing(conn, listing.moved_to(ListingState.PUBLISHED))
    elif listing.state is not ListingState.PUBLISHED or listing.car.status is not Status.ACTIVE:
        raise Refused(f"Listing {car_id} needs a moderator's approval before it is published.")


def unpublish(conn: Connection, visitor_id: str, car_id: int) -> None:
    """Also takes a listing out of the moderator's queue."""
    listing = store.lock_listing(conn, car_id, visitor_id)
    if listing.state is ListingState.PUBLISHED and listing.car.status is Status.ACTIVE:
        store.write_listing(conn, listing.moved_to(ListingState.UNPUBLISHED))
    elif listing.state in _OFFERED or listing.car.status is not Status.DRAFT:
        # Where an operator has set the status, unpublishing and publishing must not undo that.
        store.write_listing(conn, listing.moved_to(ListingState.DRAFT))


def delete(conn: Connection, visitor_id: str, car_id: int) -> None:
    store.delete_listing(conn, store.lock_listing(conn, car_id, visitor_id))


def _is_held_back(listing: store.OwnListing) -> bool:
    return listing.car.status is not Status.DRAFT or "status" in (listing.car.corrections or ())
