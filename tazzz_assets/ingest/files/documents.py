"""JSON and HTML documents: a platform's replies and pages, or the plain table as objects."""

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import chain
from typing import Any, TextIO

from resources.parsing.json_text import stream_list
from tazzz_assets.ingest.files.limits import MAX_RECORDS_BEFORE_CAR, MAX_ROW_CHARS
from tazzz_assets.ingest.files.records import Outcome, Source, parse_record
from tazzz_assets.ingest.files.tables import Header, cell_text, header_of
from tazzz_assets.listings.errors import BadListing, NoListings
from tazzz_assets.listings.model import Listing
from tazzz_assets.platforms.adapter import Document, Records, refusing_broken_json
from tazzz_assets.platforms.registry import REGISTRY

NOT_A_CAR = "the record does not name a make and a year, mileage, price or VIN"
_MAX_CACHED_KEY_CHARS = 10_000


def read_document(text: str, source: Source) -> Iterator[Outcome]:
    records = _records_of(Document(source.file_name, text), source)
    for ordinal, item in enumerate(records.items, 1):
        yield parse_record(records.parse, item, ordinal)


def read_long_list(stream: TextIO, source: Source) -> Iterator[Outcome]:
    """A JSON list of any length. Its first items tell whose it is."""
    items = stream_list(stream)
    with refusing_broken_json():
        records = _records_of(Document(source.file_name, _first_items(items)), source)
        for ordinal, item in enumerate(chain(records.items, (value for value, _ in items)), 1):
            yield parse_record(records.parse, item, ordinal)


def _first_items(items: Iterator[tuple[Any, str]]) -> str:
    texts: list[str] = []
    for _, text in items:
        texts.append(text)
        if len(texts) == MAX_RECORDS_BEFORE_CAR or sum(map(len, texts)) > MAX_ROW_CHARS:
            break
    return f"[{','.join(texts)}]"


def _records_of(document: Document, source: Source) -> Records:
    records = platform_records(document) or table_records(document, source)
    if records is None:
        raise NoListings("no platform's listings, and no listing table")
    return records


def platform_records(document: Document) -> Records | None:
    return next(filter(None, (adapter.read_document(document) for adapter in REGISTRY)), None)


def table_records(document: Document, source: Source) -> Records | None:
    """A table's rows as JSON objects: a list of them, or just one."""
    items = document.json if isinstance(document.json, list) else [document.json]
    first_items = items[:MAX_RECORDS_BEFORE_CAR]
    if not any(isinstance(item, dict) and _header_of_keys(tuple(item), source) for item in first_items):
        return None
    return Records(items, partial(_parse_object, source))


def _header_of_keys(keys: tuple[str, ...], source: Source) -> Header | None:
    is_usual = sum(map(len, keys)) <= _MAX_CACHED_KEY_CHARS
    return _cached_header_of(keys, source) if is_usual else header_of(keys, source)


_cached_header_of = lru_cache(maxsize=256)(header_of)


def _parse_object(source: Source, item: Any) -> Listing:
    header = _header_of_keys(tuple(item), source) if isinstance(item, dict) else None
    if header is None:
        raise BadListing(NOT_A_CAR)
    return header.parse(dict(zip(header.headings, map(cell_text, item.values()), strict=False)))
