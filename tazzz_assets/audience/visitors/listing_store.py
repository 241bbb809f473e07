"""Locking and writing a visitor's listing: its own row, its car and its card, in the caller's transaction."""

from copy import copy
from dataclasses import dataclass, replace
from uuid import uuid4

import msgspec
from psycopg.types.json import Jsonb

from resources.db.connections import Connection
from resources.db.queries import load_queries
from tazzz_assets.audience.visitors.errors import Missing
from tazzz_assets.audience.visitors.form import Facts, columns_of
from tazzz_assets.cards.read.overlays import ListingState
from tazzz_assets.cards.store.projections import project_cars
from tazzz_assets.ingest.save import write_cars
from tazzz_assets.listings import storage
from tazzz_assets.listings.codes import Status
from tazzz_assets.listings.derived import lift_corrections, restore_corrections
from tazzz_assets.listings.model import Car
from tazzz_assets.platforms.tazzz import VISITOR_ID_PREFIX, TazzzAdapter

QUERIES = load_queries(__file__)


@dataclass(frozen=True)
class OwnListing:
    car: Car
    state: ListingState
    facts: Facts
    version: int
    shown_version: int | None
    rejection_reason: str | None

    def moved_to(self, state: ListingState, rejection_reason: str | None = None) -> "OwnListing":
        return replace(self, state=state, rejection_reason=rejection_reason)


def count_listings(conn: Connection, visitor_id: str) -> int:
    ((count,),) = conn.execute(QUERIES["count"], {"visitor_id": visitor_id}).fetchall()
    return int(count)


def insert_listing(conn: Connection, visitor_id: str, facts: Facts) -> int:
    source_id = f"{VISITOR_ID_PREFIX}{uuid4().hex}"
    car = Car(platform=TazzzAdapter.code, source_id=source_id, status=Status.DRAFT, **columns_of(facts))
    write_cars(conn, [car], {})
    conn.execute(QUERIES["insert"], {"car_id": car.id, "visitor_id": visitor_id, "facts": Jsonb(facts)})
    return car.id


def lock_listing(conn: Connection, car_id: int, owner_id: str | None) -> OwnListing:
    """`owner_id` is None for the operator, who may take anyone's."""
    # The car before its listing, which is the order in which deleting a car locks them.
    row = conn.execute(QUERIES["lock_car"], {"car_id": car_id, "visitor_id": owner_id}).fetchone()
    if row is None:
        raise Missing(f"There is no listing {car_id}.")
    ((state, *rest),) = conn.execute(QUERIES["lock_listing"], {"car_id": car_id}).fetchall()
    return OwnListing(storage.decode_car(row[0]), ListingState(state), *rest)


def write_listing(conn: Connection, listing: OwnListing) -> None:
    stored = listing.car
    uncorrected = copy(stored)
    lift_corrections(uncorrected)
    car = msgspec.structs.replace(uncorrected, **columns_of(listing.facts))
    car.status = Status.ACTIVE if listing.state is ListingState.PUBLISHED else Status.DRAFT
    # An operator's correction of the status would override moderation, and so it ends here.
    car.corrections = {
        name: each for name, each in (car.corrections or {}).items() if name != "status"
    } or None
    restore_corrections(car)
    write_cars(conn, [car], {stored.id: stored})
    storage.mark_seen(conn, [car.id])
    conn.execute(
        QUERIES["update"],
        vars(listing) | {"car_id": car.id, "facts": Jsonb(listing.facts), "state": listing.state.value},
    )
    if listing.state is ListingState.PUBLISHED:
        _date_first_publication(conn, car)


def delete_listing(conn: Connection, listing: OwnListing) -> None:
    conn.execute(QUERIES["delete"], {"car_id": listing.car.id})


def _date_first_publication(conn: Connection, car: Car) -> None:
    """A listing is new when buyers can first see it, however long it was a draft."""
    if row := conn.execute(QUERIES["date_first_publication"], {"car_id": car.id}).fetchone():
        car.rev, car.first_seen_at = row
        project_cars(conn, [car])
