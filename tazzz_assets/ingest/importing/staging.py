"""A temporary table that brings together the records of each car, however far apart the files had them.

Postgres does the sorting, so an import's memory does not grow with its size. The table has only the keys:
the records go through a spool, from the worker that read them to the one that saves them.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import compress, groupby
from operator import itemgetter
from typing import Any, NamedTuple

import msgspec
import psycopg

from resources.db.batches import chunks, commit_batch
from resources.db.connections import Connection
from resources.db.queries import load_queries, storable
from resources.files.spool import Span, Spool
from tazzz_assets.ingest.journal import FAULTS_OF_ONE_CAR
from tazzz_assets.ingest.plain_table.rows import leave_country_unknown
from tazzz_assets.ingest.saving.row_keys import Candidate, PricedRow, match_rows, priceless_id_of
from tazzz_assets.ingest.saving.save import save_records
from tazzz_assets.ingest.saving.sightings import CarRecords, key_of
from tazzz_assets.listings.model import Listing
from tazzz_assets.listings.storage import CarKey
from tazzz_assets.listings.times import EQUALLY_OLD, within_day
from tazzz_assets.vehicles.store import follow_table

QUERIES = load_queries(__file__)
FETCH_ROWS = 1000

_decoder = msgspec.msgpack.Decoder(Listing)


class FileTimes(NamedTuple):
    written_at: datetime
    observed_at: datetime  # It is the latest time that the file states, or else `written_at`.


def _equalise(times: Sequence[datetime]) -> list[datetime]:
    """Gives the times that lie within an hour of a later one that later time."""
    if len(times) == 1:
        return list(times)
    latest_near: dict[datetime, datetime] = {}
    latest = None
    for time in sorted(set(times), reverse=True):
        if latest is None or latest - time > EQUALLY_OLD:
            latest = time
        latest_near[time] = latest
    return [latest_near[time] for time in times]


def _date_records(listings: Sequence[Listing], files: Sequence[FileTimes]) -> None:
    """Sets `observed_at` on the records of one car, given the file of each."""
    vague = [
        (listing, file) for listing, file in zip(listings, files, strict=True) if not listing.observed_at
    ]
    times = [
        within_day(listing.observed_on, file.written_at) if listing.observed_on else file.observed_at
        for listing, file in vague
    ]
    for (listing, _), time in zip(vague, _equalise(times), strict=True):
        listing.observed_at = time


class EncodedListing(NamedTuple):
    platform: str
    source_id: str
    source_name: str | None
    priceless_id: str | None
    price: float
    encoded: bytes


# The keys of an `EncodedListing`, and its span in the spool. A plain tuple is the cheapest to pickle.
SpooledListing = tuple[str, str, str | None, str | None, float, int, int]


class StagedCar(NamedTuple):
    """Where the records of one car are, and what their files told."""

    key: CarKey
    source_name: str | None
    file_numbers: list[int]
    file_times: list[FileTimes]
    are_files_countryless: list[bool]
    spans: list[Span]

    def read(self, spool: Spool) -> CarRecords:
        """Returns the records, each with its file's time and without a country that is in doubt."""
        listings = [_decoder.decode(spool.read(span)) for span in self.spans]
        _date_records(listings, self.file_times)
        for listing in compress(listings, self.are_files_countryless):
            leave_country_unknown(listing)
        return CarRecords(self.key, self.source_name, listings)


class Unsaved(NamedTuple):
    file_number: int
    line: int | None
    cause: str
    raw: bytes


class SavedBatch(NamedTuple):
    counts: Counter[str]
    unsaved: list[Unsaved]
    car_ids: list[int]


@contextmanager
def staging_table(conn: Connection) -> Iterator[None]:
    conn.execute(QUERIES["create"])
    try:
        yield
    finally:
        with suppress(psycopg.OperationalError):  # A connection that is lost or interrupted takes it along.
            conn.execute(QUERIES["drop"])


def encode_listing(listing: Listing) -> EncodedListing:
    price, encoded = float(listing.price_amount or 0), msgspec.msgpack.encode(listing)
    return EncodedListing(*key_of(listing), listing.source_name, priceless_id_of(listing), price, encoded)


def spool_listings(spool: Spool, listings: Sequence[EncodedListing]) -> list[SpooledListing]:
    spans = spool.append([listing.encoded for listing in listings])
    return [listing[:5] + span for listing, span in zip(listings, spans, strict=True)]


def stage_listings(conn: Connection, listings: Iterable[SpooledListing], file_number: int) -> None:
    with conn.cursor().copy(QUERIES["copy"]) as copy:
        copy.set_types(["text", "text", "text", "text", "float8", "int8", "int4", "int4"])
        for listing in listings:
            copy.write_row((*listing, file_number))


def unstage_files(conn: Connection, file_numbers: Sequence[int]) -> None:
    if file_numbers:
        conn.execute(QUERIES["unstage"], {"file_numbers": list(file_numbers)})


def match_staged_rows(conn: Connection, file_times: Mapping[int, FileTimes]) -> None:
    """Gives each row that came without an id the id of its car, where that is not its own."""
    with conn.cursor("alike_rows", withhold=True) as cursor:
        cursor.itersize = FETCH_ROWS
        groups = cursor.execute(QUERIES["alike_rows"])
        for chunk in chunks(match for rows, cars in groups for match in _matches(rows, cars, file_times)):
            positions, source_ids = zip(*chunk, strict=True)
            conn.execute(
                QUERIES["note_matches"], {"positions": list(positions), "source_ids": list(source_ids)}
            )
    conn.execute(QUERIES["apply_matches"])


def staged_cars(
    conn: Connection, file_times: Mapping[int, FileTimes], countryless_files: Container[int]
) -> Generator[StagedCar]:
    """Yields the cars in the order of their first appearance."""
    with conn.cursor("staged_listings", withhold=True, binary=True) as cursor:
        cursor.itersize = FETCH_ROWS
        for _, rows in groupby(cursor.execute(QUERIES["read_by_car"]), itemgetter(0)):
            _, platforms, source_ids, source_names, file_numbers, offsets, sizes = zip(*rows, strict=True)
            yield StagedCar(
                (platforms[0], source_ids[0]),
                next(filter(None, source_names), None),
                list(file_numbers),
                [file_times[number] for number in file_numbers],
                [number in countryless_files for number in file_numbers],
                list(zip(offsets, sizes, strict=True)),
            )


def save_batch(
    spool: Spool, complete_at: Mapping[str, datetime], conn: Connection, cars: Sequence[StagedCar]
) -> SavedBatch:
    """Saves the cars. One that the database refuses is found by halving, and costs only itself."""
    follow_table(conn)  # The keys of rows without ids name the table that read them.
    records = [car.read(spool) for car in cars]
    try:
        saved = commit_batch(conn, lambda: save_records(conn, records, complete_at))
    except FAULTS_OF_ONE_CAR as error:
        if len(cars) > 1:
            half = len(cars) // 2
            first, second = (
                save_batch(spool, complete_at, conn, part) for part in (cars[:half], cars[half:])
            )
            return SavedBatch(
                first.counts + second.counts, first.unsaved + second.unsaved, first.car_ids + second.car_ids
            )
        cause = f"car {'/'.join(cars[0].key)} cannot be saved: {str(error).splitlines()[0]}"
        raw = b"\n".join({record.kind: record.raw for record in records[0].listings}.values())
        return SavedBatch(Counter(), [Unsaved(cars[0].file_numbers[0], None, storable(cause), raw)], [])
    file_numbers = {
        id(listing): number
        for car, each in zip(cars, records, strict=True)
        for listing, number in zip(each.listings, car.file_numbers, strict=True)
    }
    unsaved = [
        Unsaved(file_numbers[id(row)], row.line, storable(cause), row.raw) for row, cause in saved.refused
    ]
    return SavedBatch(saved.counts, unsaved, saved.car_ids)


def _matches(
    rows: list[list[Any]], cars: list[list[Any]] | None, file_times: Mapping[int, FileTimes]
) -> Iterator[tuple[int, str]]:
    """Yields the rows' positions with their new ids. Files that are equally old are one delivery."""
    deliveries = defaultdict[datetime, list[tuple[int, PricedRow]]](list)
    times = _equalise([file_times[file_number].observed_at for _, file_number, _, _ in rows])
    for (position, _, row_id, price), time in zip(rows, times, strict=True):
        deliveries[time].append((position, PricedRow(row_id, price)))
    in_order = [deliveries[time] for time in sorted(deliveries)]
    distinct = (sorted({row.row_id: row for _, row in delivery}.values()) for delivery in in_order)
    dated = zip((time.timestamp() for time in sorted(deliveries)), distinct, strict=True)
    matched = match_rows(dated, [Candidate(*car) for car in cars or ()])
    for delivery, source_ids in zip(in_order, matched, strict=True):
        for position, row in delivery:
            if source_ids[row.row_id] != row.row_id:
                yield position, source_ids[row.row_id]
