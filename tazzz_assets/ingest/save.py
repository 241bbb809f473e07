"""The one way for listings to become cars: merge, derive, write, and build the cards, all together."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from copy import copy

import msgspec

from resources.database import Connection
from resources.queries import load_queries
from tazzz_assets.cards.projections import project_cars
from tazzz_assets.enrichment.derivation import derive_terms
from tazzz_assets.enrichment.glossary import Glossary
from tazzz_assets.enrichment.operator_glossary import current_glossary
from tazzz_assets.enrichment.queue import queue_enrichment
from tazzz_assets.enrichment.sheet_figures import give_sheet_figures
from tazzz_assets.ingest.kept_translations import forget_outdated_translations, says_the_same
from tazzz_assets.ingest.merge import attach, merge_facts
from tazzz_assets.ingest.revision import pack_marks
from tazzz_assets.ingest.sightings import Sighting, fold, key_of
from tazzz_assets.listings import storage
from tazzz_assets.listings.codes import Status
from tazzz_assets.listings.derived import forget_outdated, lift_corrections, restore_corrections
from tazzz_assets.listings.errors import BadListing
from tazzz_assets.listings.model import Car, Listing
from tazzz_assets.listings.payloads import Payload, pack_payloads
from tazzz_assets.listings.platforms.registry import REGISTRY
from tazzz_assets.listings.platforms.tazzz import VISITOR_ID_PREFIX, TazzzAdapter
from tazzz_assets.money.pricing import price_car
from tazzz_assets.money.rates import Rates, rates_in_force

QUERIES = load_queries(__file__)


def save_listings(conn: Connection, listings: Iterable[Listing]) -> Counter[str]:
    """Saves a batch in the caller's transaction.

    Counts cars: `created`, `updated`, `unchanged`, and `waiting` where only attachments are known.
    """
    return save_sightings(conn, fold(listings))


def save_sightings(conn: Connection, sightings: Sequence[Sighting]) -> Counter[str]:
    _refuse_visitors_listings(sightings)
    rows = storage.lock_rows(conn, [sighting.key for sighting in sightings])
    rows |= _find_copied_adverts(conn, [sighting for sighting in sightings if sighting.key not in rows])
    stored = {key: storage.decode_car(row_json) for key, row_json in rows.items()}
    early = [sighting for sighting in sightings if sighting.facts is None and sighting.key not in stored]
    _keep_waiting(conn, early)
    present = [sighting for sighting in sightings if sighting.facts is not None or sighting.key in stored]
    _add_waiting(conn, present)

    cars = [_merged(stored.get(sighting.key), sighting) for sighting in present]
    # An attachment outlives its advert, so it is no sign that the car is still on sale.
    seen = [car for car, sighting in zip(cars, present, strict=True) if sighting.facts is not None]
    storage.mark_seen(conn, [car.id for car in seen if car.id])
    counts = write_cars(conn, cars, stored)
    _keep_raw_payloads(conn, cars, present)
    counts["waiting"] = len(early)
    return counts


def write_cars(conn: Connection, cars: Sequence[Car], stored: Mapping[storage.CarKey, Car]) -> Counter[str]:
    """Derives and writes those that differ from their locked rows in `stored`, with their cards."""
    glossary, rates = current_glossary(conn), rates_in_force(conn)
    created = [car for car in cars if not car.id]
    changed = [car for car in cars if car.id and car != stored[car.platform, car.source_id]]
    give_sheet_figures(conn, created + changed)
    for car in created + changed:
        derive(car, stored.get((car.platform, car.source_id)), glossary, rates)
    storage.insert_cars(conn, created)
    written = storage.update_cars(conn, changed)
    updated = [car for car in written if car.rev != stored[car.platform, car.source_id].rev]
    project_cars(conn, created + updated)
    queue_enrichment(conn, [car.id for car in created + updated], is_saved=True)
    unchanged = len(cars) - len(created) - len(updated)
    return Counter(created=len(created), updated=len(updated), unchanged=unchanged)


def derive(car: Car, stored: Car | None, glossary: Glossary, rates: Rates) -> None:
    """Brings every derived column in line with the facts; what cannot be derived here is forgotten."""
    if stored is not None:
        forget_outdated_translations(car, stored)
    derive_terms(car, glossary)
    if stored is not None:
        description_ru = car.description_ru
        forget_outdated(car, stored)
        if says_the_same(car.description, stored.description):
            car.description_ru = description_ru
    price_car(car, rates)


def _refuse_visitors_listings(sightings: Sequence[Sighting]) -> None:
    """By the id and not by the row, so that an old export cannot bring back a listing that was deleted."""
    for platform, source_id in (sighting.key for sighting in sightings):
        if platform == TazzzAdapter.code and source_id.startswith(VISITOR_ID_PREFIX):
            raise BadListing("it is a visitor's listing, which only its owner edits")


def _find_copied_adverts(conn: Connection, unknown: Sequence[Sighting]) -> dict[storage.CarKey, str]:
    """An existing site may know a car by its advert's id. Such a car takes the platform's id of the car."""
    aliases = [
        (sighting.key, advert_id)
        for sighting in unknown
        for advert_id in (sighting.facts and sighting.facts.advert_ids) or ()
        if advert_id != sighting.key[1]
    ]
    if not aliases:
        return {}
    parameters = storage.key_arrays([key for key, _ in aliases]) | {
        "advert_ids": [each for _, each in aliases]
    }
    renamed = conn.execute(QUERIES["rename_copied_adverts"], parameters).fetchall()
    return storage.lock_rows(conn, renamed) if renamed else {}


def _merged(stored: Car | None, sighting: Sighting) -> Car:
    platform, source_id = sighting.key
    facts = sighting.facts
    car = copy(stored) or Car(platform=platform, source_id=source_id)
    lift_corrections(car)
    if facts is not None:
        if car.status in (None, Status.REMOVED):
            car.status = Status.ACTIVE
        merge_facts(car, facts, is_thinner=sighting.rank < car.source_rank)
        car.source_rank = max(car.source_rank, sighting.rank)
        car.is_synthetic = facts.is_synthetic
    for attachment in sighting.attachments:
        attach(car, attachment)
    restore_corrections(car)
    return car


def _keep_waiting(conn: Connection, sightings: Sequence[Sighting]) -> None:
    rows = [
        (*key_of(attachment), attachment.kind.value, msgspec.json.encode(attachment))
        for sighting in sightings
        for attachment in sighting.attachments
    ]
    if rows:
        conn.cursor().executemany(QUERIES["keep_waiting"], rows)


def _add_waiting(conn: Connection, sightings: Sequence[Sighting]) -> None:
    by_key = {sighting.key: sighting for sighting in sightings}
    for (listing_json,) in conn.execute(QUERIES["take_waiting"], storage.key_arrays(list(by_key))):
        attachment = msgspec.json.decode(listing_json, type=Listing)
        by_key[key_of(attachment)].records.setdefault(attachment.kind, attachment)


def _keep_raw_payloads(conn: Connection, cars: Sequence[Car], sightings: Sequence[Sighting]) -> None:
    records = [
        (car, record)
        for car, sighting in zip(cars, sightings, strict=True)
        for record in sighting.records.values()
        if record.raw
    ]
    parameters = {
        "car_ids": [car.id for car, _ in records],
        "kinds": [record.kind.value for _, record in records],
        "copies": [record.is_copy for _, record in records],
        "payloads": pack_payloads(
            conn, [Payload(car.platform, record.kind, record.raw) for car, record in records]
        ),
        "platforms": [car.platform for car, _ in records],
        # Synthetic cars are never parsed again.
        "versions": [None if car.is_synthetic else REGISTRY.get(car.platform).version for car, _ in records],
        "file_names": [record.file_name for _, record in records],
        "marks": [None if car.is_synthetic else pack_marks(record) for car, record in records],
    }
    conn.execute(QUERIES["keep_raw_payloads"], parameters)
