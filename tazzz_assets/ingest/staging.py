"""A temporary table that brings together the records of each car, however far apart the files had them.

Postgres does the sorting, so an import's memory does not grow with its size.
"""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import groupby
from typing import NamedTuple

import msgspec
import psycopg

from resources.database import Connection
from resources.queries import load_queries
from tazzz_assets.ingest.merge import rank_of
from tazzz_assets.ingest.sightings import Sighting, key_of
from tazzz_assets.listings.model import Listing
from tazzz_assets.listings.storage import CarKey

QUERIES = load_queries(__file__)
FETCH_ROWS = 200

_decoder = msgspec.msgpack.Decoder(Listing)


class Staged(NamedTuple):
    sighting: Sighting
    file_number: int  # Of the first file that had the car.


class EncodedListing(NamedTuple):
    platform: str
    source_id: str
    rank: int
    encoded: bytes


class EncodedCar(NamedTuple):
    """The records of one car, in a form that is cheap to pass to another process."""

    key: CarKey
    file_number: int
    records: list[bytes]

    def decode(self) -> Staged:
        sighting = Sighting(self.key)
        for record in self.records:
            sighting.add(_decoder.decode(record))
        return Staged(sighting, self.file_number)


@contextmanager
def staging_table(conn: Connection) -> Iterator[None]:
    conn.execute(QUERIES["create"])
    try:
        yield
    finally:
        with suppress(psycopg.OperationalError):  # A connection that is lost or interrupted takes it along.
            conn.execute(QUERIES["drop"])


def encode_listing(listing: Listing) -> EncodedListing:
    return EncodedListing(*key_of(listing), rank_of(listing), msgspec.msgpack.encode(listing))


def stage(conn: Connection, listings: Iterable[Listing], file_number: int) -> None:
    stage_encoded(conn, map(encode_listing, listings), file_number)


def stage_encoded(conn: Connection, listings: Iterable[EncodedListing], file_number: int) -> None:
    with conn.cursor().copy(QUERIES["copy"]) as copy:
        copy.set_types(["text", "text", "int2", "bytea", "int4"])
        for listing in listings:
            copy.write_row((*listing, file_number))


def staged_cars(conn: Connection) -> Generator[EncodedCar]:
    """In the order of first appearance."""
    with conn.cursor("staged_listings", withhold=True, binary=True) as cursor:
        cursor.itersize = FETCH_ROWS
        rows = cursor.execute(QUERIES["read_by_car"])
        for (platform, source_id, file_number), records in groupby(rows, lambda row: row[:3]):
            yield EncodedCar((platform, source_id), file_number, [row[3] for row in records])


def staged_sightings(conn: Connection) -> Generator[Staged]:
    """One for each car, in the order of first appearance."""
    with closing(staged_cars(conn)) as cars:
        yield from (car.decode() for car in cars)
