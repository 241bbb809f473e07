"""Combining one import's records of a car into a sighting, and merging that into the stored car.

Combining before saving makes an import repeatable: two records that disagree cannot overwrite each other in
the stored row on every run.
"""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from resources.db.connections import Connection
from resources.db.queries import fetch_rows, load_queries
from tazzz_assets.ingest.saving.merge import ATTACHED, attach, merge_observed, rank_of
from tazzz_assets.listings.codes import RecordKind, Status
from tazzz_assets.listings.derived import (
    lift_corrections,
    lift_derived_facts,
    lift_sheet_figures,
    restore_corrections,
)
from tazzz_assets.listings.identity import is_platform_id
from tazzz_assets.listings.model import Car, Listing
from tazzz_assets.listings.storage import CarKey
from tazzz_assets.listings.times import EQUALLY_OLD, NEVER, UNSEEN, Seen

QUERIES = load_queries(__file__)


class LatestLists(NamedTuple):
    """The time of each platform's and source's last complete list. No older record puts a car on sale."""

    observed_at: dict[tuple[str, str | None], datetime]  # By platform and source.

    def latest_of(self, platform: str, source_name: str | None) -> datetime:
        return self.observed_at.get((platform, source_name), NEVER)

    def latest_for(self, car: Car) -> datetime:
        """Returns the time of the latest list that would have had the car, were it on sale."""
        if car.is_synthetic:
            return NEVER
        platform_list = (
            self.latest_of(car.platform, None) if is_platform_id(car.platform, car.source_id) else NEVER
        )
        return max(platform_list, self.latest_of(car.platform, car.source_name))


def read_latest_lists(conn: Connection) -> LatestLists:
    rows = fetch_rows(conn, QUERIES["latest_lists"])
    return LatestLists({(row.platform, row.source_name): row.observed_at for row in rows})


def note_list(conn: Connection, platform: str, source_name: str | None, observed_at: datetime) -> None:
    conn.execute(QUERIES["note_list"], [platform, source_name, observed_at])


class CarRecords(NamedTuple):
    """The records that name one car. A row without an id may have been given its car's."""

    key: CarKey
    source_name: str | None
    listings: list[Listing]


@dataclass
class Sighting:
    """The combined records of one car from one import."""

    key: CarKey
    source_name: str | None
    facts: Listing | None = None  # None where only attachments were seen.
    rank: int = 0
    seen: Seen = UNSEEN
    first_seen_at: datetime | None = None
    # The best record of each kind, attachments too, with its raw payload.
    records: dict[RecordKind, Listing] = field(default_factory=dict)

    def add(self, listing: Listing, observed_at: datetime) -> None:
        """Merges a record in. Records come by ascending rank and time, so the fullest and latest wins."""
        self.records[listing.kind] = listing
        if listing.kind in ATTACHED:
            return
        rank, seen = rank_of(listing), _seen_in(listing, observed_at)
        if self.facts is None:
            self.facts = copy(listing)
        else:
            seen = merge_observed(self.facts, self.seen, self.rank, listing, seen, rank)
            self.facts.is_country_assumed &= listing.is_country_assumed
        self.rank, self.seen = rank, seen
        self.first_seen_at = min(self.first_seen_at or observed_at, observed_at)

    @property
    def attachments(self) -> list[Listing]:
        return [self.records[kind] for kind in ATTACHED if kind in self.records]


class Merged(NamedTuple):
    car: Car
    seen: Seen

    def is_outdated(self, record: Listing) -> bool:
        """Tells whether the car may have a later record of this kind."""
        if record.observed_at is None or record.kind in ATTACHED:
            return False
        latest = self.seen.facts if rank_of(record) == self.car.source_rank else self.seen.last
        return record.observed_at < latest


def key_of(listing: Listing) -> CarKey:
    return listing.platform, listing.source_id


def group_by_car(listings: Iterable[Listing]) -> list[CarRecords]:
    """Groups records by car, in the order of first appearance."""
    cars: dict[tuple[CarKey, str | None], list[Listing]] = {}
    for listing in listings:
        cars.setdefault((key_of(listing), listing.source_name), []).append(listing)
    return [CarRecords(key, source_name, each) for (key, source_name), each in cars.items()]


def combine_records(records: CarRecords, now: datetime) -> Sighting:
    """Combines a car's records into one sighting. No record counts as later than `now`, the default."""

    def time_of(listing: Listing) -> datetime:
        return min(listing.observed_at or now, now)

    sighting = Sighting(records.key, records.source_name)
    for listing in sorted(records.listings, key=lambda listing: (rank_of(listing), time_of(listing))):
        sighting.add(listing, time_of(listing))
    return sighting


def merge_sighting(
    stored: Car | None,
    seen: Seen | None,
    sighting: Sighting,
    lists: LatestLists,
    listed_at: datetime | None,
) -> Merged:
    """Returns the car to save. `listed_at` is the time of the complete list that the sighting is in."""
    platform, source_id = sighting.key
    car = copy(stored) or Car(platform=platform, source_id=source_id, status=Status.ACTIVE)
    seen = seen or UNSEEN
    lift_derived_facts(car)
    lift_corrections(car)
    lift_sheet_figures(car)
    if (facts := sighting.facts) is not None:
        is_adopted = car.source_name is None and sighting.source_name is not None
        was_listed = stored is not None and car.status is Status.ACTIVE and not is_adopted
        if car.status is Status.REMOVED:  # SQL typed by hand notes no time.
            seen = replace(seen, stated_status=max(seen.stated_status, seen.last))
            is_retired = seen.last < seen.stated_status <= lists.latest_for(car)
            if is_retired and facts.status is Status.SOLD and sighting.seen.stated_status >= seen.last:
                # A list retires only active cars, so it would have left this one sold.
                seen = replace(seen, stated_status=sighting.seen.stated_status)
        seen = merge_observed(car, seen, car.source_rank, facts, sighting.seen, sighting.rank)
        car.source_rank = max(car.source_rank, sighting.rank)
        car.source_name = car.source_name or sighting.source_name
        car.is_synthetic = facts.is_synthetic
        car.first_seen_at = _first_seen(car.first_seen_at, sighting.first_seen_at)

        on_sale_at = max(sighting.seen.last, listed_at or NEVER)
        if (
            car.status is Status.REMOVED
            and facts.status is not Status.REMOVED
            and on_sale_at >= seen.stated_status
        ):
            car.status, seen = Status.ACTIVE, replace(seen, stated_status=on_sale_at)
        absent_at = lists.latest_for(car)
        if (
            car.status is Status.ACTIVE
            and not was_listed
            and max(on_sale_at, seen.last, seen.stated_status) < absent_at
        ):
            car.status, seen = Status.REMOVED, replace(seen, stated_status=absent_at)
    for attachment in sighting.attachments:
        attach(car, attachment)
    restore_corrections(car)
    return Merged(car, seen)


def _seen_in(listing: Listing, observed_at: datetime) -> Seen:
    return Seen(
        last=observed_at,
        price=NEVER if listing.price_kind is None else observed_at,
        mileage=NEVER if listing.mileage_km is None else observed_at,
        stated_status=NEVER if listing.status is None else observed_at,
        facts=observed_at,
    )


def _first_seen(stored: datetime | None, given: datetime | None) -> datetime | None:
    """Returns the earlier time, unless it gains too little to be worth rewriting the car and its card."""
    return given if stored is None or (given and given < stored - EQUALLY_OLD) else stored
