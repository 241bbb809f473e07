"""JSON and HTML documents: a platform's replies and pages, or the plain table as objects."""

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any

from tazzz_assets.ingest.files.limits import MAX_JSON_DEPTH, MAX_UNCLOSED_TAGS
from tazzz_assets.ingest.files.records import Outcome, Source, parse_record
from tazzz_assets.ingest.files.tables import Header, cell_text, header_of
from tazzz_assets.listings.document import Document
from tazzz_assets.listings.errors import BadFile, BadListing, NoListings
from tazzz_assets.listings.model import Listing
from tazzz_assets.listings.platforms.adapter import Records
from tazzz_assets.listings.platforms.registry import REGISTRY

NOT_A_CAR = "the record does not name a make and a year, mileage, price or VIN"
_TOO_DEEP = f"JSON is nested more than {MAX_JSON_DEPTH} levels deep"


def read_document(text: str, source: Source) -> Iterator[Outcome]:
    document = checked_document(text, source)
    records = platform_records(document) or table_records(document, source)
    if records is None:
        raise NoListings("no platform's listings, and no listing table")
    for ordinal, item in enumerate(records.items, 1):
        yield parse_record(records.parse, item, ordinal)


def platform_records(document: Document) -> Records | None:
    return next(filter(None, (adapter.read_document(document) for adapter in REGISTRY)), None)


def table_records(document: Document, source: Source) -> Records | None:
    """A table's rows as JSON objects: a list of them, or just one."""
    items = document.json if isinstance(document.json, list) else [document.json]
    if not any(isinstance(item, dict) and _header_of_keys(tuple(item), source) for item in items):
        return None
    return Records(items, partial(_parse_object, source))


def checked_document(text: str, source: Source) -> Document:
    document = Document(source.file_name, text)
    try:
        value = document.json
    except RecursionError:
        raise BadFile(_TOO_DEEP) from None
    except BadFile:
        raise
    except ValueError:
        raise BadFile("broken JSON: a number has thousands of digits") from None
    if value is None and text.count("<") - 2 * text.count("</") > MAX_UNCLOSED_TAGS:
        raise BadFile(f"the page has more than {MAX_UNCLOSED_TAGS:,} unclosed tags")
    if text.count("{") + text.count("[") > MAX_JSON_DEPTH and _is_too_deep(value):
        raise BadFile(_TOO_DEEP)
    return document


def _is_too_deep(value: Any) -> bool:
    level: list[Any] = [[value]]
    for _ in range(MAX_JSON_DEPTH + 1):
        children = (
            child for parent in level for child in (parent.values() if type(parent) is dict else parent)
        )
        level = [child for child in children if type(child) is dict or type(child) is list]
        if not level:
            return False
    return True


@lru_cache(maxsize=256)
def _header_of_keys(keys: tuple[str, ...], source: Source) -> Header | None:
    return header_of(keys, source)


def _parse_object(source: Source, item: Any) -> Listing:
    header = _header_of_keys(tuple(item), source) if isinstance(item, dict) else None
    if header is None:
        raise BadListing(NOT_A_CAR)
    return header.parse(dict(zip(header.headings, map(cell_text, item.values()), strict=False)))
