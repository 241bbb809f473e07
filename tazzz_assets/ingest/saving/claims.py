"""Which stored car some records are about, and which of a plain table's rows are about another vehicle."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import cache, partial
from typing import NamedTuple

from resources.db.connections import Connection
from resources.db.queries import load_queries
from tazzz_assets.enrichment.glossary.store import current_glossary
from tazzz_assets.enrichment.glossary.vocabulary import Glossary
from tazzz_assets.ingest.saving.sightings import CarRecords
from tazzz_assets.ingest.saving.vehicles import Vehicle, has_another_name, has_another_vin
from tazzz_assets.listings import storage
from tazzz_assets.listings.derived import lift_corrections
from tazzz_assets.listings.identity import is_platform_id, is_row_id
from tazzz_assets.listings.model import Car, CarFacts, Listing
from tazzz_assets.listings.times import NEVER, Seen

QUERIES = load_queries(__file__)

# Most batches compare no names, and need not ask for the glossary.
_LazyGlossary = Callable[[], Glossary]


class Claim(NamedTuple):
    records: CarRecords
    car: Car | None = None  # None for a new car.
    seen: Seen | None = None


class Refused(NamedTuple):
    listing: Listing
    cause: str


def claim_cars(
    conn: Connection, records: Sequence[CarRecords], rows: Mapping[int, storage.LockedRow]
) -> tuple[list[Claim], list[Refused]]:
    """Pairs records with their stored cars in `rows`, and refuses those about another vehicle."""
    glossary = cache(partial(current_glossary, conn))
    cars = {index: storage.decode_car(row.row_json) for index, row in rows.items()}
    taken_ids = {car.id for index, car in cars.items() if not _is_adoption(records[index], car)}
    unknown = {index: each for index, each in enumerate(records) if index not in rows}
    others = _others_cars(conn, unknown, glossary)
    claims, refused = [], []
    for index, each in enumerate(records):
        car = cars.get(index)
        if car and _is_adoption(each, car):
            if car.id in taken_ids or not any(_fits(row, car, glossary) for row in each.listings):
                car = None
            else:
                taken_ids.add(car.id)
        if index in others:
            refused += [Refused(listing, others[index]) for listing in each.listings]
            continue
        if mismatches := _mismatches_among(each, car, glossary):
            refused += mismatches
            left_out = {id(mismatch.listing) for mismatch in mismatches}
            each = each._replace(listings=[row for row in each.listings if id(row) not in left_out])
        if each.listings:
            claims.append(Claim(each, car, rows[index].seen if car else None))
    return claims, refused


def _is_adoption(records: CarRecords, car: Car) -> bool:
    return car.source_name != records.source_name and not is_platform_id(*records.key)


def _mismatches_among(records: CarRecords, car: Car | None, glossary: _LazyGlossary) -> list[Refused]:
    """Returns the rows about another vehicle than the stored car, else a platform's record or first row."""
    if not any(map(_is_checked, records.listings)):
        return []
    mismatches, accepted = [], dict[Vehicle, None]()
    for row in sorted(records.listings, key=lambda row: (row.is_plain_row, row.observed_at or NEVER)):
        vehicle = _vehicle_of(row)
        if car and not _fits(row, car, glossary):
            held = Vehicle(car.vin, car.make, car.model)
            mismatches.append(Refused(row, _cause(records, vehicle, f"car {car.id}, {held}", str(car.id))))
        elif _is_checked(row) and (
            rival := next((each for each in accepted if _differ(vehicle, each, glossary)), None)
        ):
            mismatches.append(Refused(row, _cause(records, vehicle, f"another row, {rival}", "ID")))
        else:
            accepted[vehicle] = None
    return mismatches


def _is_checked(row: Listing) -> bool:
    """Tells whether a row needs the check. One without an id or a VIN found its car by its names."""
    return row.is_plain_row and row.priceless_id is None


def _fits(row: Listing, car: Car, glossary: _LazyGlossary) -> bool:
    """Tells whether a row agrees with the car as corrected, or with the values that corrections hide."""
    if not _is_checked(row):
        return True
    views, vehicle = [_vehicle_of(car)], _vehicle_of(row)
    if car.corrections:
        uncorrected = copy(car)
        lift_corrections(uncorrected)
        views = [_vehicle_of(uncorrected), Vehicle(car.vin, car.make, car.model)]
    return not all(has_another_vin(vehicle, view) for view in views) and any(
        vehicle[1:] == view[1:] or not has_another_name(vehicle, view, glossary()) for view in views
    )


def _differ(one: Vehicle, other: Vehicle, glossary: _LazyGlossary) -> bool:
    return has_another_vin(one, other) or (one != other and has_another_name(one, other, glossary()))


def _vehicle_of(facts: CarFacts) -> Vehicle:
    return Vehicle(facts.vin, facts.make_original, facts.model_original)


def _cause(records: CarRecords, vehicle: Vehicle, holder: str, car_id: str) -> str:
    platform, source_id = records.key
    subject = "its VIN" if is_row_id(source_id) else f"the id {source_id!r}"
    advice = "if the table has ids of its own, import it with --source NAME"
    if is_platform_id(platform, source_id):
        advice = f"if its ids are not {platform}'s, import it with --source NAME and without a platform"
    elif records.source_name:
        advice = f"if the table is not from {records.source_name!r}, import it with another --source"
    return (
        f"the row is {vehicle}, but {subject} is that of {holder}; {advice}; "
        f"if it is the same car, correct it first with `tazzz cars edit {car_id}`"
    )


def _others_cars(
    conn: Connection, unknown: Mapping[int, CarRecords], glossary: _LazyGlossary
) -> dict[int, str]:
    """Returns causes, by index, for records without a source that would double a car of some source."""
    orphans = {
        index: each
        for index, each in unknown.items()
        if each.source_name is None and not is_platform_id(*each.key) and not each.listings[0].is_synthetic
    }
    if not orphans:
        return {}
    rows = {index: each.listings[-1] for index, each in orphans.items()}
    owners = _owners_of_alike_rows(conn, rows)
    parameters = storage.key_arrays([each.key for each in orphans.values()]) | {"indexes": list(orphans)}
    for index, car_id, name, *held in conn.execute(QUERIES["others_by_id"], parameters):
        if is_row_id(orphans[index].key[1]) or not _differ(
            _vehicle_of(rows[index]), Vehicle(*held), glossary
        ):
            owners[index] = car_id, name
    return {
        index: f"the row is car {car_id} of the source {name!r}; import it with that --source or its own"
        for index, (car_id, name) in owners.items()
    }


def _owners_of_alike_rows(conn: Connection, rows: Mapping[int, Listing]) -> dict[int, tuple[int, str]]:
    """Returns, by index, the id and the source of a car whose stored row differs at most in price."""
    keys = {index: (row.platform, row.priceless_id) for index, row in rows.items() if row.priceless_id}
    if not keys:
        return {}
    found = conn.execute(QUERIES["others_by_row"], storage.key_arrays(list(set(keys.values()))))
    owners = {(platform, priceless_id): (car_id, name) for platform, priceless_id, car_id, name in found}
    return {index: owners[key] for index, key in keys.items() if key in owners}
