"""The keys by which a stored row that came without an id is found again.

They are made from what is read in the row, so they hold only for the code that read it. After any change
to that code the stored rows are read again, and an import compares like with like.
"""

import hashlib
from collections.abc import Collection
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from resources import files
from resources.compression import DamagedFrame
from resources.db.batches import MAX_BATCH_ROWS, commit_batch
from resources.db.connections import Connection
from resources.db.queries import load_queries
from tazzz_assets import ingest, listings, platforms
from tazzz_assets.ingest.files.payloads import read_payload
from tazzz_assets.listings.codes import RecordKind
from tazzz_assets.listings.identity import is_row_id
from tazzz_assets.listings.model import Listing
from tazzz_assets.listings.payloads import unpack_payload
from tazzz_assets.listings.values import stable_id

QUERIES = load_queries(__file__)
_DIGEST_BYTES = 7  # It fits a bigint.


class RowKeys(NamedTuple):
    row_id: str | None = None
    priceless_id: str | None = None
    reader_digest: int | None = None


@cache
def reader_digest() -> int:
    """Returns a digest of the code that reads rows. Unlike a version number, it cannot be forgotten."""
    digest = hashlib.sha256()
    for package in (files, listings, platforms, ingest):
        for path in sorted(Path(package.__path__[0]).rglob("*.py")):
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
    return RowKeys(record.source_id, priceless_id_of(record), reader_digest())


def renew_row_keys(conn: Connection, platform_codes: Collection[str]) -> None:
    """Reads again the platforms' stored rows that other code read last. `conn` is in autocommit mode."""
    for platform in platform_codes:
        wanted = {"platform": platform, "digest": reader_digest(), "limit": MAX_BATCH_ROWS}
        while commit_batch(conn, partial(_renew_batch, conn, platform, wanted)):
            pass


def _renew_batch(conn: Connection, platform: str, wanted: dict[str, object]) -> int:
    rows = conn.execute(QUERIES["outdated"], wanted, binary=True).fetchall()
    read = [_read(conn, platform, file_name, frame) for _, file_name, frame in rows]
    if rows:
        keys = {
            "ids": [row[0] for row in rows],
            "row_ids": [each and each.source_id for each in read],
            "priceless_ids": [each and priceless_id_of(each) for each in read],
        }
        conn.execute(QUERIES["renew"], wanted | keys)
    return len(rows)


def _read(conn: Connection, platform: str, file_name: str, frame: bytes) -> Listing | None:
    try:
        outcome = read_payload(unpack_payload(conn, frame), platform, RecordKind.EXPORT, file_name)
    except DamagedFrame:
        return None
    return outcome if isinstance(outcome, Listing) else None
