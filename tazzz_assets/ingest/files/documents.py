"""JSON and HTML documents, and JSON Lines: a platform's replies and pages, or the plain table as objects."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import Any

from tazzz_assets.ingest.files.encoding import Line
from tazzz_assets.ingest.files.limits import MAX_JSON_DEPTH, MAX_UNCLOSED_TAGS
from tazzz_assets.ingest.files.records import Outcome, Source, parse_record, rejected
from tazzz_assets.ingest.files.tables import Header, cell_text, header_of
from tazzz_assets.listings.document import Document
from tazzz_assets.listings.errors import BadFile, BadListing, NoListings
from tazzz_assets.listings.model import Listing
from tazzz_assets.listings.platforms.adapter import Records
from tazzz_assets.listings.platforms.registry import REGISTRY

_TOO_DEEP = f"JSON is nested more than {MAX_JSON_DEPTH} levels deep"
_NOT_A_CAR = "the record does not name a make and a year, mileage, price or VIN"
_LINES_TO_JUDGE = 20


def read_document(text: str, source: Source) -> Iterator[Outcome]:
    records = _records_of(_checked_document(text, source), source)
    if records is None:
        raise NoListings("no platform's listings, and no listing table")
    for ordinal, item in enumerate(records.items, 1):
        yield parse_record(records.parse, item, ordinal)


def is_json_lines(head: list[Line]) -> bool:
    """Only a few lines of one JSON document can be whole objects, and never the first."""
    filled = [line for line in head if line.text.strip()][:_LINES_TO_JUDGE]
    are_objects = [_is_object(line.text) for line in filled]
    return len(filled) > 1 and (are_objects[0] or sum(are_objects) * 2 >= len(filled))


def read_json_lines(head: list[Line], rest: Iterator[Line], source: Source) -> Iterator[Outcome]:
    """A log whose first lines hold no car is skipped, rather than rejected line by line."""
    if not any(_has_cars(line.text, source) for line in head):
        raise NoListings("JSON Lines whose records do not name a make and a year, mileage, price or VIN")
    for line in chain(head, rest):
        if line.fault:
            yield rejected(line.number, line.fault, line.text)
        elif text := line.text.strip().removesuffix(","):
            yield from _read_line(line.number, text, source)


def _read_line(number: int, text: str, source: Source) -> list[Outcome]:
    try:
        records = _records_of(_checked_document(text, source), source)
    except (BadFile, NoListings) as error:
        return [rejected(number, str(error).replace("JSON at line 1:", "JSON:"), text)]
    if records is None:
        return [rejected(number, _NOT_A_CAR if text.startswith(("{", "[")) else "the line is not JSON", text)]
    return [parse_record(records.parse, item, number) for item in records.items]


def _has_cars(text: str, source: Source) -> bool:
    with suppress(NoListings):
        return _is_object(text) and _records_of(Document(source.file_name, text), source) is not None
    return False


def _is_object(text: str) -> bool:
    with suppress(ValueError, RecursionError):
        return isinstance(json.loads(text), dict)
    return False


def _checked_document(text: str, source: Source) -> Document:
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
    level = [[value]]
    for _ in range(MAX_JSON_DEPTH + 1):
        children = (
            child for parent in level for child in (parent.values() if type(parent) is dict else parent)
        )
        level = [child for child in children if type(child) is dict or type(child) is list]
        if not level:
            return False
    return True


def _records_of(document: Document, source: Source) -> Records | None:
    for adapter in REGISTRY:
        if (records := adapter.read_document(document)) is not None:
            return records
    items = document.json if isinstance(document.json, list) else [document.json]
    if not any(isinstance(item, dict) and _header_of_keys(tuple(item), source) for item in items):
        return None
    return Records(items, lambda item: _parse_object(item, source))


@lru_cache(maxsize=256)
def _header_of_keys(keys: tuple[str, ...], source: Source) -> Header | None:
    return header_of(keys, source)


def _parse_object(item: Any, source: Source) -> Listing:
    header = _header_of_keys(tuple(item), source) if isinstance(item, dict) else None
    if header is None:
        raise BadListing(_NOT_A_CAR)
    return header.parse(dict(zip(header.headings, map(cell_text, item.values()), strict=False)))
