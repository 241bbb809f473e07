"""Writing copied cars under their own ids, with their prices and cards.

Only what has changed at the site is brought over, since a search or an import may have brought newer facts.
So a copied car keeps a checksum of each fact that its row stated, and a fact whose checksum is the same is
left alone.
"""

import zlib
from collections import Counter
from collections.abc import Sequence
from copy import copy
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID

import msgspec

from resources.db.connections import Connection
from resources.db.queries import fetch_rows, load_queries
from tazzz_assets.cards.store.projections import project_cars
from tazzz_assets.enrichment.glossary.store import current_glossary
from tazzz_assets.enrichment.queue import queue_enrichment
from tazzz_assets.ingest.saving.merge import GROUPS, SINGLE, rank_of
from tazzz_assets.ingest.saving.prices import PRICE
from tazzz_assets.ingest.saving.revision import CHECKSUM_BYTES, unpack_checksums
from tazzz_assets.ingest.saving.save import derive
from tazzz_assets.ingest.saving.sightings import key_of
from tazzz_assets.listings import storage
from tazzz_assets.listings.derived import (
    TERM_SOURCES,
    keep_translation,
    lift_corrections,
    lift_derived_facts,
    restore_corrections,
    restore_derived_facts,
    says_the_same,
)
from tazzz_assets.listings.errors import BadListing
from tazzz_assets.listings.model import Car, CarFacts
from tazzz_assets.listings.payloads import Payload, pack_payloads
from tazzz_assets.listings.rows import encode_rows, write_statement
from tazzz_assets.listings.times import UNSEEN, Seen
from tazzz_assets.money.rates import rates_in_force
from tazzz_assets.operations.site_copy.car_rows import CarReader, CopiedCar
from tazzz_assets.operations.site_copy.columns import TRANSLATIONS
from tazzz_assets.operations.site_copy.source import RowCells
from tazzz_assets.operations.site_copy.walk import CopiedBatch, ReadRow

QUERIES = load_queries(__file__)

_FACTS = (*GROUPS, *((name,) for name in SINGLE))
_TIME_FIELDS = {PRICE: "price", ("mileage_km",): "mileage"}  # The field of `Seen` that dates a fact.
_encoder = msgspec.msgpack.Encoder(decimal_format="number")  # 1.5 and 1.50 are one price.


class _CarChange(NamedTuple):
    row: ReadRow[CopiedCar]
    stored: Car | None
    car: Car
    new_seen: Seen | None  # None where its times stay.


class CarStore:
    def __init__(self, conn: Connection, reader: CarReader, *, is_dry_run: bool) -> None:
        self._conn = conn
        self._reader = reader
        self._is_dry_run = is_dry_run
        # A dry run has no table to find a second row of one advert in. A hash is smaller than its key.
        self._ids_by_key_hash: dict[int, int] = {}

    def known_digests(self, keys: Sequence[int]) -> dict[int, UUID]:
        return dict(self._conn.execute(QUERIES["known_digests"], {"ids": list(keys)}).fetchall())

    def read(self, key: int, rows: Sequence[RowCells]) -> CopiedCar:
        if len(rows) > 1:
            raise BadListing(f"{len(rows)} different rows have this id")
        return self._reader.read(key, rows[0])

    def save(self, rows: Sequence[ReadRow[CopiedCar]]) -> CopiedBatch:
        if not self._is_dry_run:
            storage.lock_rows(self._conn, [key_of(row.item.listing) for row in rows])
            storage.lock_revs(self._conn, [row.key for row in rows])
        outcome = CopiedBatch()
        found = self._changes(rows, outcome.rejects)
        outcome.unreadable = {each.row.key: each.row.item.unreadable for each in found}
        created = [each for each in found if each.stored is None]
        known = [each for each in found if each.stored is not None]
        if self._is_dry_run:
            updated = [each for each in known if each.car != each.stored or _is_redated(each)]
        else:
            self._insert(created)
            updated = self._update(known)
            written = [each.car for each in created + updated]
            project_cars(self._conn, written)
            queue_enrichment(self._conn, [car.id for car in written], is_saved=True)
            self._note_copied([each.row for each in found])
        outcome.counts = Counter(
            created=len(created), updated=len(updated), unchanged=len(known) - len(updated)
        )
        return outcome

    def _changes(self, rows: Sequence[ReadRow[CopiedCar]], rejects: dict[int, str]) -> list[_CarChange]:
        conn, found = self._conn, []
        # Reading the glossary notes its release, which is a write.
        basis = None if self._is_dry_run else (current_glossary(conn), rates_in_force(conn))
        held = fetch_rows(conn, QUERIES["holders_of_ids"], {"ids": [row.key for row in rows]}, binary=True)
        by_id = {
            car.id: ((car.platform, car.source_id), car.checksums, car.row_json, _seen(car)) for car in held
        }
        keys = storage.key_arrays([key_of(row.item.listing) for row in rows])
        by_key = {
            (car.platform, car.source_id): car.id
            for car in fetch_rows(conn, QUERIES["holders_of_keys"], keys)
        }
        now = storage.read_clock(conn)
        for row in rows:
            key = key_of(row.item.listing)
            held_key, checksums, row_json, seen = by_id.get(row.key, (key, b"", None, UNSEEN))
            if held_key != key:
                rejects[row.key] = f"its id is held here by another car, {'/'.join(held_key)}"
            elif row_json is None and (holder := self._claim(by_key, key, row.key)) != row.key:
                rejects[row.key] = f"{'/'.join(key)} is car {holder} already"
            else:
                stored = storage.decode_car(row_json) if row_json else None
                car, new_seen = _with_changed_facts(stored, seen, row.item, checksums, now)
                _set_translations(car, row.item, checksums)
                if stored:
                    restore_derived_facts(car, stored)
                if basis and car != stored:
                    derive(car, stored, *basis)
                    # Deriving forgets the translation of a changed fact, even one that came with it.
                    _set_translations(car, row.item, b"")
                found.append(_CarChange(row, stored, car, None if new_seen == seen else new_seen))
        return found

    def _claim(self, by_key: dict[storage.CarKey, int], key: storage.CarKey, car_id: int) -> int:
        holder = by_key.setdefault(key, car_id)
        if self._is_dry_run and holder == car_id:
            return self._ids_by_key_hash.setdefault(hash(key), car_id)
        return holder

    def _insert(self, created: Sequence[_CarChange]) -> None:
        encoded = encode_rows(self._conn, [each.car for each in created])
        rows = [
            values
            | {"id": car.id, "first_seen_at": row.item.first_seen_at, "last_seen_at": row.item.last_seen_at}
            for values, (row, _, car, _) in zip(encoded, created, strict=True)
        ]
        own_columns = ("id", "first_seen_at", "last_seen_at")
        statement = write_statement(self._conn, QUERIES["insert"], storage.SAVED_COLUMNS, own_columns)
        cars = {each.car.id: each.car for each in created}
        for new in fetch_rows(self._conn, statement, {"cars": msgspec.json.encode(rows).decode()}):
            cars[new.id].rev, cars[new.id].first_seen_at = new.rev, new.first_seen_at

    def _update(self, known: Sequence[_CarChange]) -> list[_CarChange]:
        changed = [each.car for each in known if each.car != each.stored]
        storage.update_cars(self._conn, changed)
        storage.write_seen(self._conn, {each.car.id: each.new_seen for each in known if each.new_seen})
        dates = {
            "ids": [each.car.id for each in known],
            "firsts": [each.row.item.first_seen_at for each in known],
        }
        cars = {each.car.id: each.car for each in known}
        for new in fetch_rows(self._conn, QUERIES["set_dates"], dates):
            cars[new.id].rev, cars[new.id].first_seen_at = new.rev, new.first_seen_at
        return [each for each in known if each.stored and each.car.rev != each.stored.rev]

    def _note_copied(self, rows: Sequence[ReadRow[CopiedCar]]) -> None:
        left_over = [
            Payload(row.item.listing.platform, "site_copy", msgspec.json.encode(row.item.kept_cells))
            for row in rows
        ]
        parameters = storage.key_arrays([key_of(row.item.listing) for row in rows]) | {
            "ids": [row.key for row in rows],
            "digests": [row.digest for row in rows],
            "checksums": [_pack_checksums(row.item) for row in rows],
            "payloads": pack_payloads(self._conn, left_over),
        }
        self._conn.execute(QUERIES["note_copied"], parameters)


def _seen(row: Any) -> Seen:
    return Seen(row.last, row.price, row.mileage, row.stated_status, row.facts)


def _is_redated(change: _CarChange) -> bool:
    return change.row.item.first_seen_at not in (None, change.car.first_seen_at)


def _pack_checksums(copied: CopiedCar) -> bytes:
    checksums = [_fact_checksum(copied.listing, fact) for fact in _FACTS]
    checksums += [_checksum(column, value) for column, value in copied.translations.items()]
    return b"".join(filter(None, checksums))


def _with_changed_facts(
    stored: Car | None, seen: Seen, copied: CopiedCar, packed_checksums: bytes, now: datetime
) -> tuple[Car, Seen]:
    """Returns the car and its times. A changed price or mileage yields to one that was observed later.

    A site may set a car as sold without a new sighting, so a changed status counts as stated `now`.
    """
    listing, checksums = copied.listing, unpack_checksums(packed_checksums)
    observed_at = min(copied.last_seen_at or now, now)
    times = {"last": max(seen.last, observed_at)} if copied.last_seen_at else {}
    car = copy(stored) or Car(
        id=copied.id,
        platform=listing.platform,
        source_id=listing.source_id,
        is_synthetic=listing.is_synthetic,
    )
    lift_derived_facts(car)
    lift_corrections(car)
    earlier_price, earlier_net = _price_of(car), car.net_price_amount
    for fact in _FACTS:
        stated = _fact_checksum(listing, fact)
        is_changed = stated not in checksums if stated else _fact_checksum(car, fact) in checksums
        if is_changed and fact == ("status",):
            times["stated_status"] = now
        elif is_changed and (time_field := _TIME_FIELDS.get(fact)):
            is_changed = getattr(car, fact[0]) is None or observed_at >= getattr(seen, time_field)
            if is_changed:
                times |= {time_field: observed_at, "last": max(seen.last, observed_at)}
        elif fact in _TIME_FIELDS and copied.last_seen_at and stated and stated == _fact_checksum(car, fact):
            times[_TIME_FIELDS[fact]] = max(getattr(seen, _TIME_FIELDS[fact]), observed_at)
        if is_changed and not (fact == ("country",) and listing.is_country_assumed and car.country):
            for name in fact:
                setattr(car, name, getattr(listing, name))
    # A net price belongs to the price that it was stated with.
    if _price_of(car) != earlier_price:
        car.net_price_amount = listing.net_price_amount
    elif _price_of(car) != _price_of(listing):
        car.net_price_amount = earlier_net
    if listing.advert_ids:
        car.advert_ids = sorted({*(car.advert_ids or ()), *listing.advert_ids})
    car.source_rank = max(car.source_rank, rank_of(listing))
    restore_corrections(car)
    return car, msgspec.structs.replace(seen, **times)


def _price_of(facts: CarFacts) -> tuple[Decimal | None, str | None]:
    return facts.price_amount, facts.price_currency


def _set_translations(car: Car, copied: CopiedCar, packed_checksums: bytes) -> None:
    """Sets the site's translations of what the car still says."""
    checksums = unpack_checksums(packed_checksums)
    for column, source in TRANSLATIONS.items():
        value, translated = copied.translations.get(column), getattr(copied.listing, source)
        if value is None:
            is_ours = column in TERM_SOURCES and column not in (car.corrections or ())
            is_changed = not is_ours and _checksum(column, getattr(car, column)) in checksums
        else:
            is_changed = translated is None or says_the_same(translated, getattr(car, source))
        if is_changed and column in TERM_SOURCES:
            keep_translation(car, column, value)
        elif is_changed:
            setattr(car, column, value)


def _fact_checksum(facts: CarFacts, fact: tuple[str, ...]) -> bytes | None:
    return _checksum(fact[0], *(getattr(facts, name) for name in fact))


def _checksum(name: str, *values: Any) -> bytes | None:
    """Returns a fact's checksum, or None where nothing is stated.

    Checksums are stored, so this must not change.
    """
    if all(value is None for value in values):
        return None
    return zlib.crc32(_encoder.encode([name, *values])).to_bytes(CHECKSUM_BYTES)
