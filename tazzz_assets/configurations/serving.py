"""Reading one sheet for the API: a single statement, then decoding and translation."""

import asyncio
from collections.abc import Sequence
from uuid import UUID

import msgspec
from psycopg.rows import TupleRow
from psycopg.sql import SQL

from resources.compression import DamagedFrame
from resources.db.pool import ReadPool
from resources.db.queries import load_queries
from tazzz_assets.cards.read.selection import Selection
from tazzz_assets.configurations.parsing.consumers import build_sheet
from tazzz_assets.configurations.parsing.schema import BadSheet, SheetSource
from tazzz_assets.configurations.storage.rows import SheetRead
from tazzz_assets.enrichment.glossary import store as glossary_store
from tazzz_assets.enrichment.glossary.vocabulary import Domain, Glossary, GlossaryEntry, shipped_glossary
from tazzz_assets.enrichment.sheet_figures import SOURCE_OF_CAR

QUERIES = load_queries(__file__)
# A slim sheet takes less time than handing it to a thread; a row of text or a new dictionary does not.
MAX_BYTES_ON_THE_LOOP = 32_000

_latest: dict[UUID, Glossary] = {}


def sheet_by_id(config_car_id: int, sources: Sequence[SheetSource] = tuple(SheetSource)) -> SheetRead:
    parameters = {"config_car_id": config_car_id, "sources": [source.value for source in sources]}
    return SheetRead(QUERIES["by_id"], parameters)


def sheet_of_car(car: Selection) -> SheetRead:
    """Returns the read of a car's sheet. `car` selects the one car, if the reader may see it."""
    return SheetRead(QUERIES["of_car"].format(source=SQL(SOURCE_OF_CAR), car=SQL(car.sql)), car.parameters)


async def serve_sheet(pool: ReadPool, read: SheetRead) -> bytes | None:
    """Returns the reply's body, or None if there is no sheet. Raises `BadSheet` for an unreadable one."""
    statement, parameters = read.statement()
    rows = await pool.fetch(QUERIES["with_glossary_state"].format(sheets=statement), parameters, prepare=True)
    if not rows:
        return None
    *row, version, stamp = rows[0]
    is_warm = stamp in _latest
    glossary = _latest.get(stamp) or await _load_glossary(pool, version, stamp)
    if is_warm and sum(len(each) for each in row if isinstance(each, bytes)) <= MAX_BYTES_ON_THE_LOOP:
        return _body(read, tuple(row), glossary)
    return await asyncio.to_thread(_body, read, tuple(row), glossary)


async def _load_glossary(pool: ReadPool, version: int, stamp: UUID) -> Glossary:
    query = glossary_store.QUERIES["read_entries"]
    rows = await pool.fetch(query, {"version": version}) if version else []

    def combine() -> Glossary:
        entries = [GlossaryEntry(Domain(domain), term, value) for domain, term, value in rows]
        return shipped_glossary().with_entries(entries) if entries else shipped_glossary()

    glossary = await asyncio.to_thread(combine)
    _latest.clear()
    _latest[stamp] = glossary
    return glossary


def _body(read: SheetRead, row: TupleRow, glossary: Glossary) -> bytes:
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
