"""Reading one sheet for the API. One statement gives its stored reply, or the row to build a reply from."""

import asyncio
from collections.abc import Sequence
from functools import cache

from psycopg.sql import SQL

from resources.compression import DamagedFrame
from resources.db.pool import ReadPool, WritePool
from resources.db.queries import load_queries
from tazzz_assets.cards.read.selection import Selection, Statement
from tazzz_assets.configurations.parsing.schema import SheetSource
from tazzz_assets.configurations.projections import build_reply, edition
from tazzz_assets.configurations.storage.rows import READ_SHEETS, SheetRead
from tazzz_assets.enrichment.glossary.store import cached_glossary, glossary_at
from tazzz_assets.enrichment.glossary.vocabulary import shipped_glossary
from tazzz_assets.enrichment.sheet_figures import SOURCE_OF_CAR

QUERIES = load_queries(__file__)
_BY_ID, _OF_CAR = QUERIES["by_id"].as_string(), QUERIES["of_car"].as_string()


def sheet_by_id(config_car_id: int, sources: Sequence[SheetSource] = tuple(SheetSource)) -> Statement:
    return Statement(_BY_ID, {"config_car_id": config_car_id, "sources": [each.value for each in sources]})


def sheet_of_car(car: Selection) -> Statement:
    """Returns the selection of a car's sheet. `car` selects the one car, if the reader may see it."""
    return Statement(_OF_CAR.format(source=SOURCE_OF_CAR, car=car.sql), car.parameters)


async def serve_sheet(pool: ReadPool, threads: WritePool, selection: Statement) -> bytes | None:
    """Returns the reply's body, or None if there is no sheet. Raises `BadSheet` for an unreadable one."""
    try:
        return await _serve(pool, threads, selection, edition())
    except DamagedFrame:  # The stored reply is only a copy, and none has the edition None.
        return await _serve(pool, threads, selection, None)


async def _serve(
    pool: ReadPool, threads: WritePool, selection: Statement, wanted_edition: int | None
) -> bytes | None:
    read = SheetRead(QUERIES["without_reply"], {**selection.parameters, "edition": wanted_edition})
    rows = await pool.fetch(_statement(selection.sql), read.parameters, prepare=True)
    ((frame, digest, dictionary_content, version, stamp, *row),) = rows
    if frame is not None:
        return read.dictionary(digest, dictionary_content).decompress(frame)
    if row[0] is None:
        return None
    imported = None
    if version:
        imported = cached_glossary(stamp) or await threads.run(glossary_at, version, stamp)
    return await asyncio.to_thread(lambda: build_reply(read, tuple(row), imported or shipped_glossary()))


@cache
def _statement(selection: str) -> str:
    sheets = READ_SHEETS.format(selection=QUERIES["without_reply"])
    return QUERIES["reply_or_sheet"].format(selection=SQL(selection), sheets=sheets).as_string()
