"""Rows of `car_configurations` as they lie, and the two ways of writing one."""

from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from psycopg.rows import TupleRow

from resources.compression import DamagedFrame
from resources.db.connections import Connection
from resources.db.queries import load_queries
from tazzz_assets.configurations.storage import archive
from tazzz_assets.configurations.storage.dictionaries import load_dictionary
from tazzz_assets.configurations.storage.forms import COLUMNS, SheetKey, SheetValues, Texts
from tazzz_assets.configurations.storage.reading import decode_slim

QUERIES = load_queries(__file__)
NO_ORIGINALS = (None,) * len(COLUMNS)


class Row(NamedTuple):
    key: SheetKey
    rev: int
    texts: Texts
    slim_zstd: bytes | None = None
    slim_dictionary: bytes | None = None
    slim_whitelist: int | None = None
    originals: Sequence[UUID | None] = NO_ORIGINALS

    @property
    def live_originals(self) -> list[UUID | None]:
        """Without those that a newer text has replaced."""
        return [each if text is None else None for each, text in zip(self.originals, self.texts, strict=True)]

    def slim_values(self, conn: Connection) -> SheetValues:
        """Of the columns that still depend on the slim form."""
        live = self.live_originals
        if not any(live):
            return SheetValues()
        values = decode_slim(self.slim_zstd, load_dictionary(conn, self.slim_dictionary))
        return SheetValues(*(value if each else None for value, each in zip(values, live, strict=True)))

    def with_originals(self, conn: Connection) -> "Row":
        """With the archived text in each null column, as far as the archive is in the database."""
        archived = archive.read_originals(conn, self.key, self.live_originals)
        texts = [old if text is None else text for text, old in zip(self.texts, archived, strict=True)]
        return self._replace(texts=texts)


class SlimForm(NamedTuple):
    slim_zstd: bytes
    slim_dictionary: bytes | None
    slim_whitelist: int
    originals: list[UUID | None]
    entry: archive.Entry | None


def read_row(conn: Connection, row_id: int) -> Row | None:
    found = conn.execute(QUERIES["read"], [row_id], binary=True).fetchone()
    return _row(found) if found else None


def lock_row(conn: Connection, key: SheetKey) -> tuple[Row, bool]:
    """Adds an empty row if there is none, and says whether it did."""
    while True:
        is_new = bool(conn.execute(QUERIES["add_empty"], key._asdict()).rowcount)
        if found := conn.execute(QUERIES["lock"], key._asdict(), binary=True).fetchone():
            return _row(found), is_new


def lock_if_unchanged(conn: Connection, row: Row) -> bool:
    """Does not wait: whoever holds the row is about to change it."""
    return bool(conn.execute(QUERIES["lock_if_unchanged"], [*row.key, row.rev]).rowcount)


def write_text(conn: Connection, row: Row) -> None:
    """The slim form stays only while some column still depends on it."""
    texts = dict(zip(COLUMNS, row.texts, strict=True))
    conn.execute(QUERIES["write_text"], row.key._asdict() | texts | {"is_mixed": any(row.live_originals)})
    if row.slim_zstd is not None:
        archive.delete_superseded(conn, row.key)


def write_slim(conn: Connection, row: Row, form: SlimForm) -> None:
    """Archives the locked row's texts, reads them back, and only then empties the columns."""
    if form.entry:
        archive.put_entry(conn, row.key, form.entry)
        if not archive.reads_back(conn, row.key, form.entry.digest, row.texts):
            raise DamagedFrame("the archive gave back another text")
    conn.execute(QUERIES["write_slim"], row.key._asdict() | form._asdict())
    if row.slim_zstd is not None:
        archive.delete_superseded(conn, row.key)


def _row(found: TupleRow) -> Row:
    config_car_id, source, rev, frame, dictionary, whitelist, originals, *texts = found
    key = SheetKey(config_car_id, source)
    return Row(key, rev, texts, frame, dictionary, whitelist, originals or NO_ORIGINALS)
