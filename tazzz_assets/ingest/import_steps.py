"""The steps of an import that any process can take: reading a file, and saving a batch of cars."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import msgspec
import psycopg

from resources.db.batches import MAX_BATCH_BYTES, commit_batch
from resources.db.connections import Connection
from tazzz_assets.ingest.file_survey import FileSurvey
from tazzz_assets.ingest.files import RejectedRow, read_file
from tazzz_assets.ingest.import_options import ImportOptions
from tazzz_assets.ingest.journal import storable
from tazzz_assets.ingest.plain_table.defaults import apply_defaults
from tazzz_assets.ingest.saving.save import save_records
from tazzz_assets.ingest.staging import EncodedCar, EncodedListing, encode_listing
from tazzz_assets.listings.errors import BadFile, BadListing, NoListings
from tazzz_assets.listings.times import NEVER

FAULTS_OF_ONE_CAR = (
    BadListing,
    psycopg.DataError,
    psycopg.IntegrityError,
    psycopg.errors.ProgramLimitExceeded,
    msgspec.DecodeError,
)
MAX_SMALL_FILE_BYTES = 4 * 2**20

# An error is about the whole file. The survey comes last.
Record = EncodedListing | RejectedRow | NoListings | BadFile | FileSurvey


class Unsaved(NamedTuple):
    file_number: int
    line: int | None
    cause: str
    raw: bytes


class SavedBatch(NamedTuple):
    counts: Counter[str]
    unsaved: list[Unsaved]
    car_ids: list[int]


def read_records(path: Path, options: ImportOptions) -> Iterator[Record]:
    file_name = storable(path.name)
    survey = FileSurvey(_written_at(path), is_platform_named=options.platform is not None)
    try:
        for record in read_file(path, options.platform, survey.add_note):
            if isinstance(record, RejectedRow):
                yield record
            elif options.source_name and record.source_name not in (None, options.source_name):
                cause = f"the row is from the source {record.source_name!r}, not {options.source_name!r}"
                yield RejectedRow(record.line, cause, record.raw)
            else:
                record.file_name, record.source_name = file_name, record.source_name or options.source_name
                apply_defaults(record, options.defaults)
                survey.add(record)
                yield encode_listing(record)
    except (NoListings, BadFile) as error:
        yield error
    yield survey


def record_bytes(record: Record) -> int:
    if isinstance(record, EncodedListing):
        return len(record.encoded)
    return len(record.raw) if isinstance(record, RejectedRow) else 0


def file_bytes(path: Path) -> int:
    with suppress(OSError):  # Reading it will say why.
        return path.stat().st_size
    return 0


def read_small_file(options: ImportOptions, conn: Connection, path: Path) -> list[Record] | None:
    """None for a file whose records are too many to hold, or that may be readable only once, as a pipe is."""
    if not 0 < file_bytes(path) <= MAX_SMALL_FILE_BYTES:
        return None
    records, held_bytes = [], 0
    for record in read_records(path, options):
        records.append(record)
        held_bytes += record_bytes(record)
        if held_bytes > MAX_BATCH_BYTES:
            return None
    return records


def save_batch(
    complete_at: Mapping[str, datetime], conn: Connection, cars: Sequence[EncodedCar]
) -> SavedBatch:
    """A car that the database refuses is found by halving the batch, and costs only itself."""
    records = [car.decode() for car in cars]
    try:
        saved = commit_batch(conn, lambda: save_records(conn, records, complete_at))
    except FAULTS_OF_ONE_CAR as error:
        if len(cars) > 1:
            half = len(cars) // 2
            first, second = (save_batch(complete_at, conn, part) for part in (cars[:half], cars[half:]))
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


def _written_at(path: Path) -> datetime:
    with suppress(OSError, ValueError, OverflowError):  # Reading it will say what is wrong with the file.
        return max(datetime.fromtimestamp(path.stat().st_mtime, UTC), NEVER)
    return datetime.now(UTC)
