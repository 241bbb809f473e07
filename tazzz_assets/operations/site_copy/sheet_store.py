"""Copying spec sheets byte for byte. One whose text has not changed is not written, so a diet stays."""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple, get_args
from uuid import UUID

import msgspec

from resources.compression import compress
from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_value, load_queries
from tazzz_assets.configurations.storage.forms import COLUMNS, NewSheet, SourceName
from tazzz_assets.configurations.storage.writing import store_sheets
from tazzz_assets.listings.errors import BadListing
from tazzz_assets.operations.site_copy.cells import text_of
from tazzz_assets.operations.site_copy.columns import ColumnMatch
from tazzz_assets.operations.site_copy.site_map import TableMap, value_maps
from tazzz_assets.operations.site_copy.source import RowCells
from tazzz_assets.operations.site_copy.walk import CopiedBatch, ReadRow

QUERIES = load_queries(__file__)


class CopiedSheet(NamedTuple):
    sheet: NewSheet
    texts_digest: bytes
    unmapped_zstd: bytes | None


def count_uncopied_sheets(conn: Connection) -> int:
    return int(fetch_value(conn, QUERIES["count_uncopied"]))


class SheetReader:
    def __init__(self, matches: Sequence[ColumnMatch], table_map: TableMap) -> None:
        self._columns = {match.field: match.column for match in matches if match.field}
        self._unmapped = [match.column.name for match in matches if match.field is None]
        self._sources = value_maps("configurations", table_map, self._columns.keys() & {"source"})

    def read(self, key: int, cells: RowCells) -> CopiedSheet:
        config, properties, config_ru, properties_ru = texts = [self._text(name, cells) for name in COLUMNS]
        if all(text is None for text in texts):
            raise BadListing("all its text columns are null")
        if key < 1:
            raise BadListing("a sheet's id must be 1 or more")
        sheet = NewSheet(key, config, properties, config_ru, properties_ru, self._source(cells))
        unmapped = {name: cells[name] for name in self._unmapped if name in cells}
        digest = hashlib.sha256(msgspec.msgpack.encode(texts)).digest()
        return CopiedSheet(sheet, digest, compress(msgspec.json.encode(unmapped)) if unmapped else None)

    def _source(self, cells: RowCells) -> Any:
        theirs = (self._text("source", cells) or "").strip().casefold()
        ours = self._sources.get("source", {}).get(theirs, theirs) or "dongchedi"
        if ours not in get_args(SourceName):
            raise BadListing(f"its source {ours[:40]!r} is not dongchedi or autohome; map it, or its column")
        return ours

    def _text(self, field: str, cells: RowCells) -> str | None:
        column = self._columns.get(field)
        if column is None or (cell := cells.get(column.name)) is None:
            return None
        try:
            text = text_of(column, cell) if column.base_type == "bytea" else cell
        except BadListing as error:
            raise BadListing(f"column {column.name} {error}") from None
        if "\0" in text:
            raise BadListing(f"column {column.name} holds a NUL")
        return text


class SheetStore:
    def __init__(self, conn: Connection, reader: SheetReader, *, is_dry_run: bool) -> None:
        self._conn = conn
        self._reader = reader
        self._is_dry_run = is_dry_run

    def known_digests(self, keys: Sequence[int]) -> dict[int, UUID]:
        return dict(self._conn.execute(QUERIES["known_digests"], {"ids": list(keys)}).fetchall())

    def read(self, key: int, rows: Sequence[RowCells]) -> list[CopiedSheet]:
        """Returns the sheets of one id, which may name a sheet at each of the two sources."""
        by_source: dict[str, CopiedSheet] = {}
        for copied in (self._reader.read(key, cells) for cells in rows):
            if by_source.setdefault(copied.sheet.source, copied).texts_digest != copied.texts_digest:
                raise BadListing("rows with different texts have this id")
        return list(by_source.values())

    def save(self, rows: Sequence[ReadRow[list[CopiedSheet]]]) -> CopiedBatch:
        ids, outcome = {"ids": [row.key for row in rows]}, CopiedBatch()
        held = {
            (row.config_car_id, row.source): row.texts_digest
            for row in fetch_rows(self._conn, QUERIES["stored_texts"], ids)
        }
        sheets = [each for row in rows for each in row.item]
        changed = [each.sheet for each in sheets if held.get(each.sheet.key) != each.texts_digest]
        created = sum(sheet.key not in held for sheet in changed)
        updated = len(changed) - created
        if not self._is_dry_run:
            updated = len(store_sheets(self._conn, changed, legacy=True).updated)
            notes = [
                (*each.sheet.key, row.digest, each.texts_digest, each.unmapped_zstd)
                for row in rows
                for each in row.item
            ]
            self._conn.execute(QUERIES["forget_copied"], ids)
            self._conn.cursor().executemany(QUERIES["note_copied"], notes)
        outcome.counts.update(created=created, updated=updated, unchanged=len(sheets) - created - updated)
        return outcome
