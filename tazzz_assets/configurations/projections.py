"""Spec sheets as they are served: building a reply, and storing it for as long as its inputs stand.

Like a card, a stored reply is a cache. The API builds one that is stale or missing, and gets the same bytes.
"""

from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec
from psycopg.rows import TupleRow

from resources.compression import DamagedFrame, train_dictionary
from resources.db.batches import BatchRunner
from resources.db.connections import Connection
from resources.db.queries import fetch_values, load_queries
from resources.files.disk import KB
from tazzz_assets.cards.build.builder import BUILDER_VERSION
from tazzz_assets.configurations.diet.training import MAX_ROWS, has_full_sample, sample_ids
from tazzz_assets.configurations.parsing.consumers import build_sheet
from tazzz_assets.configurations.parsing.schema import BadSheet
from tazzz_assets.configurations.storage.archive import add_dictionary, newest_dictionary
from tazzz_assets.configurations.storage.rows import SheetRead, read_by_row_ids, store_derived
from tazzz_assets.enrichment.glossary import vocabulary
from tazzz_assets.enrichment.glossary.store import claim_version, glossary_at, shipped_release
from tazzz_assets.enrichment.glossary.vocabulary import Glossary

QUERIES = load_queries(__file__)
# Raise it when the same sheet and glossary give other bytes. A test pins them.
SHEET_VERSION = 1
DICTIONARY_BYTES = 512 * KB
LEVEL = 6


@cache
def edition() -> int:
    """Returns a number that changes with the code and the shipped terms that a reply depends on."""
    digest = sha256(f"{SHEET_VERSION}/{BUILDER_VERSION}/{shipped_release().digest}".encode())
    for path in sorted(Path(vocabulary.__file__).with_name("terms").glob("sheets/*.tsv")):
        digest.update(path.read_bytes())
    return int.from_bytes(digest.digest()[:8], signed=True)


def build_reply(read: SheetRead, row: TupleRow, glossary: Glossary) -> bytes:
    """Returns the reply for a row of the read. Raises `BadSheet` for an unreadable one."""
    try:
        (sheet,) = read.finish([row], defers_copies=True)
    except DamagedFrame as error:
        raise BadSheet(f"slim_zstd: {error}") from error
    for column in ("config_json", "properties_json"):  # A broken Russian copy is merely not used.
        if column in sheet.malformed:
            raise BadSheet(f"{column}: {sheet.malformed[column]}")
    served = build_sheet(*sheet.values, glossary)
    served.config_car_id = sheet.config_car_id
    return msgspec.json.encode(served)


def has_stale_replies(conn: Connection) -> bool:
    return bool(_next_stale_ids(conn, -1, 1))


def store_replies(runner: BatchRunner) -> int:
    """Stores the reply of every sheet that lacks a current one. Returns how many it stored."""
    conn = runner.conn
    if not has_stale_replies(conn):
        return 0
    version, stamp = claim_version(conn)
    glossary = glossary_at(conn, version, stamp)
    _train_if_needed(conn, glossary)
    digest, dictionary, _ = newest_dictionary(conn, "served")
    inputs = {"stamp": stamp, "edition": edition(), "dictionary": digest}

    def derive(read: SheetRead, row: TupleRow) -> dict[str, Any]:
        body = _reply_if_readable(read, row, glossary)
        return inputs | {"body_zstd": body and dictionary.compress(body, LEVEL)}

    return store_derived(runner, _next_stale_ids, derive, QUERIES["store"])


def _next_stale_ids(conn: Connection, after_id: int, limit: int) -> list[int]:
    parameters = {"after_id": after_id, "limit": limit, "edition": edition()}
    return fetch_values(conn, QUERIES["next_stale_ids"], parameters)


def _reply_if_readable(read: SheetRead, row: TupleRow, glossary: Glossary) -> bytes | None:
    try:
        return build_reply(read, row, glossary)
    except BadSheet:
        return None


def _train_if_needed(conn: Connection, glossary: Glossary) -> None:
    """Trains the dictionary once there is a full sample. Fewer replies take little room without one."""
    if newest_dictionary(conn, "served").digest is None and has_full_sample(conn):
        sheets = read_by_row_ids(conn, sample_ids(conn, MAX_ROWS))
        samples = [body for read, row in sheets if (body := _reply_if_readable(read, row, glossary))]
        if content := train_dictionary(samples, DICTIONARY_BYTES):
            add_dictionary(conn, "served", content, len(samples))
