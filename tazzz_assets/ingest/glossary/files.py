"""The forms of a glossary file: a table with or without headings, JSON, or what `glossary missing` prints."""

import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, count
from typing import Any, NamedTuple

from resources.files.disk import MB
from resources.files.rows import RejectedRow, TableRow
from resources.files.tables import RowReader, TableKind, TextFile
from resources.files.text import UnreadableFile
from resources.parsing.json_text import JsonText
from tazzz_assets.enrichment.glossary.vocabulary import Domain
from tazzz_assets.ingest.glossary.rows import MAX_ROWS, TOO_MANY_ROWS, TermRow, domain_named, word_key

_HEADING_WORDS = {
    "term": "term terms source sourceterm sourcetext src original key from text word phrase foreign"
    " ko kr zh cn de korean chinese german термин термины оригинал исходный исходныйтекст исходныйтермин"
    " исходник источник ключ слово фраза текст корейский китайский немецкий",
    "translation": "translation translated translationru target dst value to ru rus russian textru termru"
    " перевод переводru русский русскийперевод переводнарусский порусски нарусском значение",
    "english": "en english английский",
    "domain": "domain category field kind type section домен категория поле раздел тип область",
    "shown_as": "shownas",
}
_ROLES = {word: role for role, words in _HEADING_WORDS.items() for word in words.split()}
_MAX_HEADING_CHARS = 100
_QUOTE = "quote a value that holds the separator"
_COMMENT_STARTS = ("#", "//", "```")
_ASIDE = re.compile(r"^(?:```|//).*", re.MULTILINE)  # Pasted JSON may have a fence or a comment around it.
_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*[\[{"\]])')
_JSON_GAP = re.compile(r"[\s\x1a]*")
_WRAPPERS = {"en", "ru", "items", "entries", "terms", "translations", "glossary", "data"}
_ABOUT_THE_FILE = {"version", "description", "comment", "total"}
_MISSING_START = re.compile(rf"\s*\d[\d,]*\s+({'|'.join(Domain)})\s+")
_MISSING_END = re.compile(r"[\d,]+ of [\d,]+ shown\.")

_Outcome = TermRow | RejectedRow


class _Columns(NamedTuple):
    term: int
    translation: int | None
    domain: int | None = None
    shown_as: int | None = None


class _Pairs(list[tuple[str, Any]]):
    """A JSON object that keeps a repeated key."""


class GlossaryTable(TableKind[TermRow]):
    records_name = "terms"
    no_header = "no line has a tab, a comma or a semicolon between a term and its translation"
    max_rows_above_header = 9  # Further down, a term such as `key` could pass for a heading.
    max_file_bytes = 16 * MB
    max_unpacked_bytes = 5 * MB
    is_hand_written = True

    def reader_for(self, headings: list[str]) -> RowReader[TermRow] | None:
        if columns := _find_columns(headings):
            return partial(_read_under_headings, columns)
        roles = [_role_of(heading) for heading in headings if heading]
        if len(roles) > 1 and all(roles):
            raise UnreadableFile(f"the headings {', '.join(headings)} lack a term or a translation")
        return None

    def reader_without_headings(self, first_rows: list[TableRow]) -> RowReader[TermRow]:
        rows = (row.cells for row in first_rows if not _is_comment(row.cells))
        starts = (place for cells in rows for place, cell in enumerate(cells) if cell.strip())
        return partial(_read_without_headings, min(starts, default=0))

    def read_document(self, text: TextFile) -> Iterator[_Outcome] | None:
        if _JSON_START.match(_ASIDE.sub("", "".join(line.text for line in text.head))):
            return _read_json(_ASIDE.sub("", text.read_whole()))
        if any("->" in line.text and _MISSING_START.match(line.text) for line in text.head):
            return _read_missing(text)
        return None


def _role_of(heading: str) -> str | None:
    heading = heading[:_MAX_HEADING_CHARS]
    return _ROLES.get(word_key(heading)) or _ROLES.get(word_key(heading.partition("(")[0]))


def _find_columns(headings: list[str]) -> _Columns | None:
    places: dict[str | None, int] = {}
    for index, heading in enumerate(headings):
        places.setdefault(_role_of(heading), index)
    term = places.get("term", places.get("english"))
    translation = places.get("translation", places.get("english"))
    if term is None or term == translation or (translation is None and "shown_as" not in places):
        return None
    return _Columns(term, translation, places.get("domain"), places.get("shown_as"))


def _is_comment(cells: list[str]) -> bool:
    return cells[0].lstrip().startswith(_COMMENT_STARTS)


def _read_under_headings(columns: _Columns, row: TableRow) -> TermRow | None:
    return None if _is_comment(row.cells) else _term_row(columns, row)


def _term_row(columns: _Columns, row: TableRow) -> TermRow:
    term, translation, domain, shown_as = (
        row.cells[place] if place is not None and place < len(row.cells) else "" for place in columns
    )
    is_from_missing = columns.shown_as is not None and not translation.strip()
    return TermRow(row.line, term, shown_as if is_from_missing else translation, domain, is_from_missing)


def _read_without_headings(margin: int, row: TableRow) -> _Outcome | None:
    """Reads a term, its translation and perhaps a domain, which may stand in any of the three columns."""
    if _is_comment(row.cells):
        return None
    cells = row.cells if any(row.cells[:margin]) else row.cells[margin:]
    filled = [cell for cell in cells if cell]
    if len(filled) > 3 or any(cells[3:]):
        return RejectedRow(row.line, f"the row has {len(filled)} cells, not 3; {_QUOTE}")
    cells = [*cells, "", ""][:3]
    places = [place for place in (0, 2, 1) if domain_named(cells[place])]
    # A translation may be a word such as `Модель`, so the domains' own names are preferred.
    place = min(places, key=lambda each: not cells[each].isascii(), default=None)
    if place is not None and (len(filled) == 3 or cells[place].lower() in set(Domain)):
        term, translation = (cell for index, cell in enumerate(cells) if index != place)
        return TermRow(row.line, term, translation, cells[place])
    if len(filled) == 3:
        return RejectedRow(row.line, f"none of three columns is a domain ({', '.join(Domain)}); {_QUOTE}")
    term, translation = filled if len(filled) == 2 else cells[:2]
    return TermRow(row.line, term, translation)


def _read_missing(file: TextFile) -> Iterator[_Outcome]:
    """Reads lines where the translation replaces what is shown, or follows it after a tab or an arrow."""
    for line, text, fault in chain(file.head, file.rest):
        if line > 2 * MAX_ROWS:  # Comments give no rows, so only this bounds them.
            raise UnreadableFile(TOO_MANY_ROWS)
        text = text.strip()
        if not text or _is_comment([text]) or _MISSING_END.fullmatch(text):
            continue
        start = _MISSING_START.match(text)
        term, arrow, rest = text[start.end() if start else 0 :].partition("->")
        if fault or not arrow:
            yield RejectedRow(line, fault or "expected a term, `->` and its translation")
        else:
            translation = rest.replace("->", "\t").rpartition("\t")[2]
            yield TermRow(line, term, translation, start[1] if start else "", is_from_missing=True)


def _read_json(text: str) -> Iterator[_Outcome]:
    """Reads one document, or several in a row as in JSON Lines. Numbers stay as they are written."""
    source = JsonText(text, json.JSONDecoder(object_pairs_hook=_Pairs, parse_int=str, parse_float=str))
    values: list[Any] = []
    place = 0
    try:
        while (gap := _JSON_GAP.match(text, place)) and gap.end() < len(text) and len(values) <= MAX_ROWS:
            value, place = source.value_at(gap.end())
            values.append(value)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise UnreadableFile(f"broken JSON at {where}: {error.msg}") from None
    if len(values) > MAX_ROWS:
        raise UnreadableFile(TOO_MANY_ROWS)
    return _read_value(values[0] if len(values) == 1 else values, "", count(1))


def _read_value(value: Any, domain: str, places: Iterator[int]) -> Iterator[_Outcome]:
    """Reads terms as keys, sections by domain or language, and lists of rows."""
    if isinstance(value, _Pairs) and not _is_row(value):
        for key, member in value:
            yield from _read_member(key, member, domain, places)
        return
    for item in [value] if isinstance(value, _Pairs) else value:
        if isinstance(item, _Pairs) and not _is_row(item):
            yield from _read_value(item, domain, places)
        elif outcome := _read_item(next(places), item):
            yield (
                outcome._replace(domain=outcome.domain or domain) if isinstance(outcome, TermRow) else outcome
            )


def _read_item(place: int, item: Any) -> _Outcome | None:
    if isinstance(item, _Pairs):
        if columns := _find_columns([key for key, _ in item]):
            return _term_row(columns, TableRow(place, [_text(each) or "" for _, each in item]))
        return RejectedRow(place, "the object lacks a `term` or a `translation`")
    if not isinstance(item, list):
        return RejectedRow(place, "expected a term and its translation")
    cells = [(_text(each) or "").strip() for each in item]
    is_pair = any(cells) and not _find_columns(cells[:3])
    return _read_without_headings(0, TableRow(place, cells)) if is_pair else None


def _read_member(key: str, member: Any, domain: str, places: Iterator[int]) -> Iterator[_Outcome]:
    is_nested = isinstance(member, list)
    if is_nested and (domain_named(key) or word_key(key) in _WRAPPERS):
        yield from _read_value(member, key if domain_named(key) else domain, places)
    elif not domain and word_key(key) in _ABOUT_THE_FILE:
        return
    elif (translation := _translation(member)) is not None:
        yield TermRow(next(places), key, translation, domain)
    elif isinstance(member, _Pairs):
        yield RejectedRow(None, f"the section {key[:60]!r} is not a domain; use {', '.join(Domain)}")
    else:
        yield RejectedRow(next(places), f"{key[:60]!r}: the translation is not text")


def _is_row(value: _Pairs) -> bool:
    return any(
        word_key(key) in ("term", "source", "original", "термин", "оригинал") and isinstance(member, str)
        for key, member in value
    )


def _translation(member: Any) -> str | None:
    """Returns the text in `"Люк"`, `["Люк", 1]` or `{"ru": "Люк"}`."""
    if isinstance(member, _Pairs):
        member = next((each for key, each in member if _role_of(key) == "translation"), False)
    elif isinstance(member, list) and member:
        member = member[0]
    return _text(member)


def _text(value: Any) -> str | None:
    return "" if value is None else value if isinstance(value, str) else None
