"""The steps of an import that any process can take: reading a file, and saving a batch of cars."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
import psycopg

from resources.batches import MAX_BATCH_BYTES, commit_batch
from resources.database import Connection
from tazzz_assets.ingest.files import RejectedRow, read_file
from tazzz_assets.ingest.journal import storable
from tazzz_assets.ingest.save import save_sightings
from tazzz_assets.ingest.staging import EncodedCar, EncodedListing, encode_listing
from tazzz_assets.listings.errors import BadFile, BadListing, NoListings

FAULTS_OF_ONE_CAR = (
    BadListing,
    psycopg.DataError,
    psycopg.IntegrityError,
    psycopg.errors.ProgramLimitExceeded,
    msgspec.DecodeError,
)
MAX_SMALL_FILE_BYTES = 4 * 2**20

# An error comes last, and is about the whole file.
Record = EncodedListing | RejectedRow | NoListings | BadFile


class Unsaved(NamedTuple):
    file_number: int
    cause: str
    raw: bytes


class Saved(NamedTuple):
    counts: Counter[str]
    unsaved: list[Unsaved]
    seen_platforms: set[str]


def read_records(path: Path, platform: str | None) -> Iterator[Record]:
    file_name = storable(path.name)
    try:
        for record in read_file(path, platform):
            if isinstance(record, RejectedRow):
                yield record
            else:
                record.file_name = file_name
                yield encode_listing(record)
    except (NoListings, BadFile) as error:
        yield error


def record_bytes(record: Record) -> int:
    if isinstance(record, EncodedListing):
        return len(record.encoded)
    return len(record.raw) if isinstance(record, RejectedRow) else 0


def file_bytes(path: Path) -> int:
    with suppress(OSError):  # Reading it will say why.
        return path.stat().st_size
    return 0


def read_small_file(platform: str | None, conn: Connection, path: Path) -> list[Record] | None:
    """None for a file whose records are too many to hold, or that may be readable only once, as a pipe is."""
    if not 0 < file_bytes(path) <= MAX_SMALL_FILE_BYTES:
        return None
    records, held_bytes = [], 0
    for record in read_records(path, platform):
        records.append(record)
        held_bytes += record_bytes(record)
        if held_bytes > MAX_BATCH_BYTES:
            return None
    return records


def save_batch(conn: Connection, cars: Sequence[EncodedCar]) -> Saved:
    """A car that the database refuses is found by halving the batch, and costs only itself."""
    sightings = [car.decode().sighting for car in cars]
    platforms = {each.facts.platform for each in sightings if each.facts is not None}
    try:
        return Saved(commit_batch(conn, lambda: save_sightings(conn, sightings)), [], platforms)
    except FAULTS_OF_ONE_CAR as error:
        if len(cars) > 1:
            first, second = save_batch(conn, cars[: len(cars) // 2]), save_batch(conn, cars[len(cars) // 2 :])
            return Saved(first.counts + second.counts, first.unsaved + second.unsaved, platforms)
        cause = f"car {'/'.join(cars[0].key)} cannot be saved: {str(error).splitlines()[0]}"
        raw = b"\n".join(record.raw for record in sightings[0].records.values())
        return Saved(Counter(), [Unsaved(cars[0].file_number, storable(cause), raw)], platforms)
