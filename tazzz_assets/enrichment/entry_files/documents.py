"""JSON glossaries: terms as keys, sections by domain or language, and lists of rows."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from tazzz_assets.enrichment.entry_files.rows import Reject, Row, domain_named, word_key
from tazzz_assets.enrichment.entry_files.tables import heading_role, read_cells, read_object
from tazzz_assets.enrichment.glossary import Domain

_WRAPPERS = {"en", "ru", "items", "entries", "terms", "translations", "glossary", "data"}
_ABOUT_THE_FILE = {"version", "description", "comment", "total"}


class Pairs(list[tuple[str, Any]]):
    """A JSON object that keeps a repeated key."""


def read_document(document: Any) -> Iterator[Row | Reject]:
    return _read(document, "", count(1))


def _read(value: Any, domain: str, places: Iterator[int]) -> Iterator[Row | Reject]:
    if isinstance(value, Pairs) and not _is_row(value):
        for key, member in value:
            yield from _read_member(key, member, domain, places)
        return
    for item in [value] if isinstance(value, Pairs) else value:
        if _is_row(item):
            yield read_object(next(places), {key: _text(each) or "" for key, each in item}, domain)
        elif isinstance(item, Pairs):
            yield from _read(item, domain, places)
        elif isinstance(item, list):
            for row in read_cells([(next(places), [_text(each) or "" for each in item])]):
                yield row._replace(domain=row.domain or domain) if isinstance(row, Row) else row
        else:
            yield Reject(next(places), "expected a term and its translation")


def _read_member(key: str, member: Any, domain: str, places: Iterator[int]) -> Iterator[Row | Reject]:
    is_nested = isinstance(member, list)
    if is_nested and (domain_named(key) or word_key(key) in _WRAPPERS):
        yield from _read(member, key if domain_named(key) else domain, places)
    elif not domain and word_key(key) in _ABOUT_THE_FILE:
        return
    elif (translation := _translation(member)) is not None:
        yield Row(next(places), key, translation, domain)
    elif isinstance(member, Pairs):
        yield Reject(None, f"the section {key[:60]!r} is not a domain; use {', '.join(Domain)}")
    else:
        yield Reject(next(places), f"{key[:60]!r}: the translation is not text")


def _is_row(value: Any) -> bool:
    return isinstance(value, Pairs) and any(
        word_key(key) in ("term", "source", "original", "термин", "оригинал") and isinstance(member, str)
        for key, member in value
    )


def _translation(member: Any) -> str | None:
    """Also from `["Люк", 1]` and `{"ru": "Люк"}`."""
    if isinstance(member, Pairs):
        member = next((each for key, each in member if heading_role(key) == "translation"), False)
    elif isinstance(member, list) and member:
        member = member[0]
    return _text(member)


def _text(value: Any) -> str | None:
    return "" if value is None else value if isinstance(value, str) else None
