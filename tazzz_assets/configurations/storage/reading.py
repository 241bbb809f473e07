"""Loading sheets in either form, in one statement that the API's pool can run too."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
from psycopg.rows import TupleRow
from psycopg.sql import Composable, Composed

from resources.compression import Dictionary
from resources.db.connections import Connection
from resources.db.queries import load_queries
from tazzz_assets.configurations.storage.dictionaries import (
    NO_DICTIONARY,
    cache_dictionary,
    cached_dictionaries,
)
from tazzz_assets.configurations.storage.forms import LoadedSheet, SheetKey, SheetValues, parse_texts

QUERIES = load_queries(__file__)
_WHOLE = msgspec.json.Decoder(tuple[Any, Any, Any, Any])
_WITH_RAW_COPIES = msgspec.json.Decoder(tuple[Any, Any, msgspec.Raw, msgspec.Raw])


class SheetRead:
    """`selection` is a query that gives the columns `config_car_id` and `source`."""

    def __init__(self, selection: Composable, parameters: Mapping[str, Any]) -> None:
        self._selection, self._parameters = selection, parameters
        self._dictionaries = cached_dictionaries()

    @classmethod
    def of_keys(cls, keys: Iterable[SheetKey]) -> "SheetRead":
        return cls(QUERIES["by_keys"], key_arrays(keys))

    def statement(self) -> tuple[Composed, dict[str, Any]]:
        parameters = {**self._parameters, "cached_dictionaries": list(self._dictionaries)}
        return QUERIES["read"].format(selection=self._selection), parameters

    def finish(self, rows: Sequence[TupleRow], *, defers_copies: bool = False) -> list[LoadedSheet]:
        sheets = []
        for config_car_id, source, rev, frame, digest, content, *texts in rows:
            if content is not None:
                self._dictionaries[digest] = cache_dictionary(digest, content)
            dictionary = self._dictionaries[digest] if digest else NO_DICTIONARY
            slim = decode_slim(frame, dictionary, defers_copies=defers_copies)
            sheets.append(LoadedSheet(config_car_id, source, rev, *parse_texts(texts, beneath=slim)))
        return sheets


def load_sheets(conn: Connection, keys: Iterable[SheetKey]) -> dict[SheetKey, LoadedSheet]:
    read = SheetRead.of_keys(set(keys))
    sheets = read.finish(conn.execute(*read.statement(), binary=True).fetchall())
    return {SheetKey(sheet.config_car_id, sheet.source): sheet for sheet in sheets}


def decode_slim(frame: bytes | None, dictionary: Dictionary, *, defers_copies: bool = False) -> SheetValues:
    """Deferred, the two Russian copies are `Raw`."""
    if frame is None:
        return SheetValues()
    decoder = _WITH_RAW_COPIES if defers_copies else _WHOLE
    return SheetValues(*decoder.decode(dictionary.decompress(frame)))


def key_arrays(keys: Iterable[SheetKey]) -> dict[str, list[Any]]:
    listed = list(keys)
    return {"config_car_ids": [key[0] for key in listed], "sources": [key[1] for key in listed]}
