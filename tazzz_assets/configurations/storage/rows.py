"""Reading and writing the rows of `car_configurations`, in the old form or the slim one."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from uuid import UUID

import msgspec
from psycopg.rows import TupleRow
from psycopg.sql import SQL, Composable, Composed

from resources.compression import DamagedFrame, Dictionary
from resources.db.batches import BatchRunner
from resources.db.connections import Connection
from resources.db.queries import fetch_rows, load_queries
from tazzz_assets.configurations.storage import archive
from tazzz_assets.configurations.storage.archive import (
    NO_DICTIONARY,
    cache_dictionary,
    cached_dictionaries,
    load_dictionary,
)
from tazzz_assets.configurations.storage.forms import (
    COLUMNS,
    LoadedSheet,
    SheetKey,
    SheetValues,
    Texts,
    parse_texts,
)

QUERIES = load_queries(__file__)
READ_SHEETS = QUERIES["read_sheets"]
_WHOLE = msgspec.json.Decoder(tuple[Any, Any, Any, Any])
_WITH_RAW_COPIES = msgspec.json.Decoder(tuple[Any, Any, msgspec.Raw, msgspec.Raw])

BATCH_SHEETS = 20  # A sheet in the old form parses to about 3 MB.
NO_ORIGINALS = (None,) * len(COLUMNS)


class SheetRead:
    """A read of sheets in one statement, which the API's pool can run too.

    `selection` is a query that gives the columns `config_car_id` and `source`.
    """

    def __init__(self, selection: Composable, parameters: Mapping[str, Any]) -> None:
        self._selection, self._dictionaries = selection, cached_dictionaries()
        self.parameters = {**parameters, "cached_dictionaries": list(self._dictionaries)}

    @classmethod
    def of_keys(cls, keys: Iterable[SheetKey]) -> "SheetRead":
        return cls(QUERIES["by_keys"], key_arrays(keys))

    def statement(self) -> tuple[Composed, dict[str, Any]]:
        return READ_SHEETS.format(selection=self._selection), self.parameters

    def dictionary(self, digest: bytes | None, content: bytes | None) -> Dictionary:
        """Returns the dictionary that a row names. The row has its content unless it was cached."""
        if digest and content is not None:
            self._dictionaries[digest] = cache_dictionary(digest, content)
        return self._dictionaries[digest] if digest else NO_DICTIONARY

    def finish(self, rows: Sequence[TupleRow], *, defers_copies: bool = False) -> list[LoadedSheet]:
        sheets = []
        # The API's pool gives plain tuples, in the order of the statement `read_sheets`.
        for config_car_id, source, rev, frame, digest, content, *texts in rows:
            slim = decode_slim(frame, self.dictionary(digest, content), defers_copies=defers_copies)
            sheets.append(LoadedSheet(config_car_id, source, rev, *parse_texts(texts, beneath=slim)))
        return sheets


def load_sheets(conn: Connection, keys: Iterable[SheetKey]) -> dict[SheetKey, LoadedSheet]:
    read = SheetRead.of_keys(set(keys))
    sheets = read.finish(conn.execute(*read.statement(), binary=True).fetchall())
    return {SheetKey(sheet.config_car_id, sheet.source): sheet for sheet in sheets}


def read_by_row_ids(conn: Connection, row_ids: Sequence[int]) -> Iterator[tuple[SheetRead, Any]]:
    """Yields each sheet's row with the read that can finish it, holding one batch at a time."""
    for start in range(0, len(row_ids), BATCH_SHEETS):
        read = SheetRead(QUERIES["by_row_ids"], {"ids": list(row_ids[start : start + BATCH_SHEETS])})
        yield from ((read, row) for row in fetch_rows(conn, *read.statement(), binary=True))


def store_derived(
    runner: BatchRunner,
    next_ids: Callable[[Connection, int, int], Sequence[int]],
    derive: Callable[[SheetRead, TupleRow], dict[str, Any]],
    store: SQL,
) -> int:
    """Runs `store` on each sheet's key, `rev` and derived values. Returns how many sheets there were."""
    conn = runner.conn
    rows: list[dict[str, Any]] = []

    def compute(ids: Sequence[int]) -> None:
        rows[:] = [
            {"config_car_id": row.config_car_id, "source": row.source, "rev": row.rev} | derive(read, row)
            for read, row in read_by_row_ids(conn, ids)
        ]

    def write(_: Sequence[int]) -> int:
        conn.cursor().executemany(store, rows)
        return len(rows)

    def next_batch(after_id: int, limit: int) -> Sequence[int]:
        return next_ids(conn, after_id, min(limit, BATCH_SHEETS))

    return sum(runner.run(next_batch, write, prepare=compute))


def decode_slim(frame: bytes | None, dictionary: Dictionary, *, defers_copies: bool = False) -> SheetValues:
    """Decodes a slim frame. With `defers_copies` the two Russian copies stay `Raw`."""
    if frame is None:
        return SheetValues()
    decoder = _WITH_RAW_COPIES if defers_copies else _WHOLE
    return SheetValues(*decoder.decode(dictionary.decompress(frame)))


def key_arrays(keys: Iterable[SheetKey]) -> dict[str, list[Any]]:
    listed = list(keys)
    return {
        "config_car_ids": [key.config_car_id for key in listed],
        "sources": [key.source for key in listed],
    }


class SheetRow(NamedTuple):
    key: SheetKey
    rev: int
    texts: Texts
    slim_zstd: bytes | None = None
    slim_dictionary: bytes | None = None
    slim_whitelist: int | None = None
    originals: Sequence[UUID | None] = NO_ORIGINALS

    @property
    def live_originals(self) -> list[UUID | None]:
        """Returns the digests of the archived columns, less those that a newer text has replaced."""
        return [each if text is None else None for each, text in zip(self.originals, self.texts, strict=True)]

    def slim_values(self, conn: Connection) -> SheetValues:
        """Returns the values of the columns that still depend on the slim form."""
        live = self.live_originals
        if not any(live):
            return SheetValues()
        values = decode_slim(self.slim_zstd, load_dictionary(conn, self.slim_dictionary))
        return SheetValues(*(value if each else None for value, each in zip(values, live, strict=True)))

    def with_originals(self, conn: Connection) -> "SheetRow":
        """Returns a copy with the archived text in each null column, as far as the database has it."""
        archived = archive.read_originals(conn, self.key, self.live_originals)
        texts = [old if text is None else text for text, old in zip(self.texts, archived, strict=True)]
        return self._replace(texts=texts)


class SlimForm(NamedTuple):
    slim_zstd: bytes
    slim_dictionary: bytes | None
    slim_whitelist: int
    originals: list[UUID | None]
    entry: archive.ArchiveEntry | None


def read_row(conn: Connection, row_id: int) -> SheetRow | None:
    found = fetch_rows(conn, QUERIES["read_row"], [row_id], binary=True)
    return _row(*found) if found else None


def lock_row(conn: Connection, key: SheetKey) -> tuple[SheetRow, bool]:
    """Locks the row, and adds an empty one if there is none. Returns it, and whether it was added."""
    while True:
        is_new = bool(conn.execute(QUERIES["add_empty"], key._asdict()).rowcount)
        if found := fetch_rows(conn, QUERIES["lock"], key._asdict(), binary=True):
            return _row(*found), is_new


def lock_if_unchanged(conn: Connection, row: SheetRow) -> bool:
    """Locks the row if it is unchanged. It does not wait: whoever holds the row is about to change it."""
    return bool(conn.execute(QUERIES["lock_if_unchanged"], [*row.key, row.rev]).rowcount)


def write_text(conn: Connection, row: SheetRow) -> None:
    """Writes the text columns. The slim form stays only while some column still depends on it."""
    texts = dict(zip(COLUMNS, row.texts, strict=True))
    conn.execute(QUERIES["write_text"], row.key._asdict() | texts | {"is_mixed": any(row.live_originals)})
    if row.slim_zstd is not None:
        archive.delete_superseded(conn, row.key)


def write_slim(conn: Connection, row: SheetRow, form: SlimForm) -> None:
    """Archives the locked row's texts, reads them back, and only then empties the columns."""
    if form.entry:
        archive.put_entry(conn, row.key, form.entry)
        if not archive.reads_back(conn, row.key, form.entry.digest, row.texts):
            raise DamagedFrame("the archive gave back another text")
    conn.execute(QUERIES["write_slim"], row.key._asdict() | form._asdict())
    if row.slim_zstd is not None:
        archive.delete_superseded(conn, row.key)


def _row(found: Any) -> SheetRow:
    return SheetRow(
        key=SheetKey(found.config_car_id, found.source),
        rev=found.rev,
        texts=[getattr(found, column) for column in COLUMNS],
        slim_zstd=found.slim_zstd,
        slim_dictionary=found.slim_dictionary,
        slim_whitelist=found.slim_whitelist,
        originals=found.originals or NO_ORIGINALS,
    )
