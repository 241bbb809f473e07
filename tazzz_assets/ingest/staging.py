"""A temporary table that brings together the records of each car, however far apart the files had them.

Postgres does the sorting, so an import's memory does not grow with its size.
"""

from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import msgspec
import psycopg

from resources.database import Connection
from resources.queries import load_queries
from tazzz_assets.ingest.merge import rank_of
from tazzz_assets.ingest.sightings import Sighting, key_of
from tazzz_assets.listings.model import Listing

QUERIES = load_queries(__file__)
FETCH_ROWS = 200

_decoder = msgspec.msgpack.Decoder(Listing)


class Staged(NamedTuple):
    sighting: Sighting
    file_number: int  # Of the first file that had the car.


@contextmanager
def staging_table(conn: Connection) -> Iterator[None]:
    conn.execute(QUERIES["create"])
    try:
        yield
    finally:
        with suppress(psycopg.OperationalError):  # A connection that is lost or interrupted takes it along.
            conn.execute(QUERIES["drop"])


def stage(conn: Connection, listings: Iterable[Listing], file_number: int) -> None:
    with conn.cursor().copy(QUERIES["copy"]) as copy:
        copy.set_types(["text", "text", "int2", "int4", "bytea"])
        for listing in listings:
            copy.write_row((*key_of(listing), rank_of(listing), file_number, msgspec.msgpack.encode(listing)))


def staged_sightings(conn: Connection) -> Generator[Staged]:
    """One for each car, in the order of first appearance."""
    current: Staged | None = None
    with conn.cursor("staged_listings", withhold=True, binary=True) as cursor:
        cursor.itersize = FETCH_ROWS
        for file_number, encoded in cursor.execute(QUERIES["read_by_car"]):
            listing = _decoder.decode(encoded)
            if current is None or current.sighting.key != key_of(listing):
                if current is not None:
                    yield current
                current = Staged(Sighting(key_of(listing)), file_number)
            current.sighting.add(listing)
    if current is not None:
        yield current
