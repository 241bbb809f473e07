"""Finding the car of a row that came without an id: the row's keys, and matching rows by price.

The keys are made from what is read in the row, so they hold only for the code that read it. After any change
to that code the stored rows are read again, and an import compares like with like. They hold only for
one mapping of columns too, so an import also makes them again for the cars that it could find.
"""

import hashlib
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from resources import files
from resources.compression import DamagedFrame
from resources.db.batches import MAX_BATCH_ROWS, commit_batch
from resources.db.connections import Connection
from resources.db.queries import fetch_rows, load_queries
from tazzz_assets import enrichment, ingest, listings, platforms, vehicles
from tazzz_assets.ingest.files.payloads import read_payload
from tazzz_assets.ingest.plain_table.mapping import ColumnMapping, format_mapping
from tazzz_assets.listings.codes import RecordKind
from tazzz_assets.listings.identity import is_row_id
from tazzz_assets.listings.model import Listing, TableDefaults
from tazzz_assets.listings.payloads import unpack_payload
from tazzz_assets.listings.values import stable_id
from tazzz_assets.vehicles.table import stamp_in_force

QUERIES = load_queries(__file__)
_DIGEST_BYTES = 7  # It fits a bigint.
_READER_FILES = (".py", ".txt", ".tsv")


class RowKeys(NamedTuple):
    row_id: str | None = None
    priceless_id: str | None = None
    reader_digest: int | None = None  # It is negated for keys that were made under a mapping.


def reader_digest() -> int:
    """Returns a digest of the code and the names that read rows. Unlike a version, it cannot be forgotten."""
    return _digest_with(stamp_in_force())


@cache
def _digest_with(table_stamp: str) -> int:
    digest = hashlib.sha256(table_stamp.encode())
    for package in (files, listings, platforms, ingest, vehicles, enrichment):
        paths = Path(package.__path__[0]).rglob("*")
        for path in sorted(path for path in paths if path.suffix in _READER_FILES):
            digest.update(path.read_bytes())
    return int.from_bytes(digest.digest()[:_DIGEST_BYTES])


def priceless_id_of(record: Listing) -> str | None:
    """Returns the key that rows differing only in price share. For a row with an id or a VIN it is the id."""
    return record.priceless_id or record.source_id if record.kind is RecordKind.EXPORT else None


def row_keys_of(car_source_id: str, record: Listing) -> RowKeys:
    if record.kind is not RecordKind.EXPORT or not is_row_id(car_source_id):
        return RowKeys()
    if record.priceless_id is None and record.source_id == car_source_id != stable_id(record.vin):
        return RowKeys()  # A row of `tazzz export` quotes the id. The keys of the row that made it stay.
    is_mapped = record.table_defaults and record.table_defaults.columns
    return RowKeys(record.source_id, priceless_id_of(record), reader_digest() * (-1 if is_mapped else 1))


def renew_row_keys(
    conn: Connection,
    platform_codes: Collection[str],
    source_name: str | None = None,
    mapping: ColumnMapping = (),
) -> None:
    """Makes the keys of the platforms' stored rows as this import would. `conn` is in autocommit mode."""
    defaults = TableDefaults(columns=format_mapping(mapping)) if mapping else None
    for platform in platform_codes:
        wanted = {"platform": platform, "digest": reader_digest(), "limit": MAX_BATCH_ROWS}
        while commit_batch(conn, partial(_renew_batch, conn, "outdated", wanted, None)):
            pass
        # Without a mapping, only the keys that one made can differ.
        wanted |= {"source_name": source_name, "below_digest": 2**62 if mapping else 0}
        with conn.cursor("findable_rows", withhold=True) as cursor:
            cursor.execute(QUERIES["findable_ids"], wanted)
            while car_ids := [car_id for (car_id,) in cursor.fetchmany(MAX_BATCH_ROWS)]:
                commit_batch(conn, partial(_renew_batch, conn, "by_ids", wanted | {"ids": car_ids}, defaults))


def _renew_batch(conn: Connection, query: str, wanted: dict[str, Any], defaults: TableDefaults | None) -> int:
    rows = fetch_rows(conn, QUERIES[query], wanted, binary=True)
    read = [_read(conn, wanted["platform"], row.file_name, row.payload_zstd, defaults) for row in rows]
    if rows:
        keys = {
            "ids": [row.car_id for row in rows],
            "row_ids": [each and each.source_id for each in read],
            "priceless_ids": [each and priceless_id_of(each) for each in read],
            "digest": -reader_digest() if defaults else reader_digest(),
        }
        conn.execute(QUERIES["renew"], keys)
    return len(rows)


def _read(
    conn: Connection, platform: str, file_name: str, frame: bytes, defaults: TableDefaults | None
) -> Listing | None:
    try:
        outcome = read_payload(unpack_payload(conn, frame), platform, RecordKind.EXPORT, file_name, defaults)
    except DamagedFrame:
        return None
    return outcome if isinstance(outcome, Listing) else None


class PricedRow(NamedTuple):
    row_id: str
    price: float


@dataclass(eq=False)
class Candidate:
    """A stored car that a row without an id may belong to."""

    source_id: str  # The id of its first row, unless that was taken.
    row_id: str  # The id of its latest row.
    price: float
    priced_at: float  # In Unix seconds.
    is_active: bool = True
    is_own: bool = True  # False for a car without a source, which the rows' source may adopt.


def match_rows(
    deliveries: Iterable[tuple[float, Sequence[PricedRow]]], stored: Sequence[Candidate]
) -> Iterator[dict[str, str]]:
    """Yields for each delivery, oldest first, the `source_id` of each row's car, by `row_id`.

    A delivery is a time in Unix seconds, and distinct rows. Those are separate cars.
    """
    own_ids = {car.source_id for car in stored if car.is_own}
    cars = [car for car in stored if car.is_own or car.source_id not in own_ids]
    for observed_at, rows in deliveries:
        found = _match_equal(rows, cars)
        taken = set(found.values())
        left_rows = [row for row in rows if row not in found]
        found |= _match_repriced(left_rows, [car for car in cars if car not in taken])
        # An older price changes no car, so here a guess is harmless, and a new car would be a duplicate.
        taken = set(found.values())
        later = [car for car in cars if car not in taken and car.is_own and car.priced_at > observed_at]
        found |= _match_nearest([row for row in rows if row not in found], later)
        used_ids = {car.source_id for car in cars}
        for row in rows:
            if row not in found:
                found[row] = Candidate(_free_id(row.row_id, used_ids), *row, observed_at)
                cars.append(found[row])
            if (car := found[row]).priced_at <= observed_at:
                car.row_id, car.price, car.priced_at = *row, observed_at
        yield {row.row_id: car.source_id for row, car in found.items()}


def _match_equal(rows: Sequence[PricedRow], cars: Sequence[Candidate]) -> dict[PricedRow, Candidate]:
    """Pairs each row with the car whose latest row it equals, or else whose first row."""
    found: dict[PricedRow, Candidate] = {}
    for field in ("row_id", "source_id"):
        taken = set(found.values())
        best_last = sorted(
            (car for car in cars if car not in taken), key=lambda car: (car.is_own, car.is_active)
        )
        by_id = {getattr(car, field): car for car in best_last}
        found |= {row: by_id[row.row_id] for row in rows if row not in found and row.row_id in by_id}
    return found


def _match_repriced(rows: Sequence[PricedRow], cars: Sequence[Candidate]) -> dict[PricedRow, Candidate]:
    """Pairs rows and cars by price, unless cars outnumber rows: a guess could show a false price drop."""
    best = max(((car.is_own, car.is_active) for car in cars), default=None)
    cars = sorted((car for car in cars if (car.is_own, car.is_active) == best), key=lambda car: car.price)
    left = sorted(rows, key=lambda row: row.price)
    if len(cars) >= len(left):
        return dict(zip(left, cars, strict=True)) if len(cars) == len(left) else {}
    return _match_nearest(left, cars)


def _match_nearest(rows: Sequence[PricedRow], cars: Sequence[Candidate]) -> dict[PricedRow, Candidate]:
    """Gives each car, the cheapest first, the row nearest to it in price, while rows last."""
    left, found = sorted(rows, key=lambda row: row.price), {}
    for car in sorted(cars, key=lambda car: car.price)[: len(left)]:
        above = bisect_left(left, car.price, key=lambda row: row.price)
        neighbours = range(max(above - 1, 0), min(above + 1, len(left)))
        found[left.pop(min((abs(left[place].price - car.price), place) for place in neighbours)[1])] = car
    return found


def _free_id(row_id: str, used_ids: set[str]) -> str:
    """Returns the row's own id, or a derived one if a car that was repriced since holds it."""
    others = (stable_id(row_id, number) for number in count())
    return next(each for each in others if each not in used_ids) if row_id in used_ids else row_id
