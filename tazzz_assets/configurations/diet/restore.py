"""Undoing the diet: the archived bytes go back into the four text columns."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import msgspec
from msgspec import Struct

from resources.compression import DamagedFrame
from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_values, load_queries
from tazzz_assets.configurations.diet.context import DietContext, SheetFault, add_fault
from tazzz_assets.configurations.diet.report import forget_sizes
from tazzz_assets.configurations.diet.space import require_room, return_space
from tazzz_assets.configurations.storage import rows
from tazzz_assets.configurations.storage.forms import SheetKey

QUERIES = load_queries(__file__)
SAMPLE_ROWS = 20
# Postgres stores this JSON in about a third of its length.
STORED_SHARE = 0.4
NO_ARCHIVE = "its original text is not in the database; bring the archive back, or accept the slim form"
ACCEPT_SLIM_WARNING = (
    "A sheet whose original text is not in the database gets its slim form for good: "
    "`archive in` no longer takes it. If the archive was moved to a file, bring it back first."
)


class SheetRestoreResult(Struct):
    restored: int = 0
    from_slim_form: int = 0
    left_slim: int = 0
    faults: list[SheetFault] = []


def restore_sheets(context: DietContext, *, accepts_slim: bool = False) -> SheetRestoreResult:
    """Restores every slim row. With `accepts_slim`, a column whose original is gone gets its slim form."""
    require_room(context, _restored_bytes(context.conn), "the restored text")
    result = SheetRestoreResult()
    for outcomes in context.batches(
        QUERIES["next_ids"], {}, partial(_restore_batch, context.conn, accepts_slim)
    ):
        for key, status, cause in outcomes:
            setattr(result, status, getattr(result, status) + 1)
            if cause:
                add_fault(result.faults, key, cause)
    if not result.left_slim:
        forget_sizes(context.conn, "diet")
    return_space(context, "configuration_archive")
    return result


def _restored_bytes(conn: Connection) -> int:
    sample = fetch_rows(conn, QUERIES["sample"], [SAMPLE_ROWS])
    text_bytes = 0
    for each in sample:
        with suppress(DamagedFrame):
            row = rows.read_row(conn, each.id)
            text_bytes += sum(map(len, filter(None, row.with_originals(conn).texts))) if row else 0
    return round(text_bytes / len(sample) * sample[0].slim_rows * STORED_SHARE) if sample else 0


def _restore_batch(
    conn: Connection, accepts_slim: bool, row_ids: Sequence[int]
) -> list[tuple[SheetKey, str, str]]:
    outcomes = []
    for row_id in fetch_values(conn, QUERIES["lock"], [list(row_ids)]):
        if row := rows.read_row(conn, row_id):
            try:
                outcomes.append((row.key, *_restore_row(conn, row, accepts_slim)))
            except DamagedFrame as error:
                outcomes.append((row.key, "left_slim", f"its stored form is damaged: {error}"))
    return outcomes


def _restore_row(conn: Connection, stored: rows.SheetRow, accepts_slim: bool) -> tuple[str, str]:
    try:
        row = stored.with_originals(conn)
    except DamagedFrame:
        if not accepts_slim:
            raise
        row = stored
    if not any(row.live_originals):
        rows.write_text(conn, row)
        return "restored", ""
    if not accepts_slim:
        return "left_slim", NO_ARCHIVE
    columns = zip(row.texts, row.live_originals, row.slim_values(conn), strict=True)
    texts = [
        (b"" if slim is None else msgspec.json.encode(slim)) if lost else text for text, lost, slim in columns
    ]
    rows.write_text(conn, row._replace(texts=texts))
    return "from_slim_form", ""
