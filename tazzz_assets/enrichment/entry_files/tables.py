"""Tables of terms, with or without headings, and the text that `glossary missing` prints."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tazzz_assets.enrichment.entry_files.rows import Reject, Row, domain_named, word_key
from tazzz_assets.enrichment.glossary import Domain
from tazzz_assets.listings.errors import BadFile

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
_MAX_ROWS_ABOVE_HEADINGS = 10
_MAX_COLUMNS = 100
_MAX_HEADING_CHARS = 100
_QUOTE = "quote a value that holds the separator"
_MISSING_START = re.compile(rf"\s*\d[\d,]*\s+({'|'.join(Domain)})\s+")
_MISSING_END = re.compile(r"[\d,]+ of [\d,]+ shown\.")

Cells = tuple[int, list[str]]  # A line's number and its values.


class _Layout(NamedTuple):
    term: int
    translation: int | None
    domain: int | None = None
    shown_as: int | None = None


def heading_role(heading: str) -> str | None:
    heading = heading[:_MAX_HEADING_CHARS]
    return _ROLES.get(word_key(heading)) or _ROLES.get(word_key(heading.partition("(")[0]))


def read_cells(rows: Sequence[Cells]) -> Iterator[Row | Reject]:
    if wide := next((line for line, cells in rows if any(cells[_MAX_COLUMNS:])), None):
        raise BadFile(f"line {wide} has more than {_MAX_COLUMNS} columns")
    rows = [(line, [cell.strip() for cell in cells[:_MAX_COLUMNS]]) for line, cells in rows]
    rows = [(line, cells) for line, cells in rows if any(cells)]
    for index, (_, headings) in enumerate(rows[:_MAX_ROWS_ABOVE_HEADINGS]):
        if layout := _layout_of_headings(headings):
            table = [row for row in rows[index + 1 :] if row[1] != headings]
            return _read_rows(table, layout, len(headings))
        roles = [heading_role(heading) for heading in headings if heading]
        if len(roles) > 1 and all(roles):
            raise BadFile(f"the headings {', '.join(headings)} lack a term or a translation")
    return _read_without_headings([row for row in rows if not _is_comment(row[1])])


def read_object(line: int, fields: dict[str, str], domain: str) -> Row | Reject:
    """A row as JSON has it, with a heading for each value."""
    layout = _layout_of_headings(list(fields))
    if layout is None:
        return Reject(line, "the object lacks a `term` or a `translation`")
    row = _row(line, list(fields.values()), layout)
    return row._replace(domain=row.domain or domain)


def is_missing_line(text: str) -> bool:
    return "->" in text and _MISSING_START.match(text) is not None


def read_missing_line(line: int, text: str) -> Row | Reject | None:
    """The translation replaces what is shown, or follows it after a tab or another arrow."""
    text = text.strip()
    if not text or _is_comment([text]) or _MISSING_END.fullmatch(text):
        return None
    start = _MISSING_START.match(text)
    term, arrow, rest = text[start.end() if start else 0 :].partition("->")
    if not arrow:
        return Reject(line, "expected a term, `->` and its translation")
    translation = rest.replace("->", "\t").rpartition("\t")[2]
    return Row(line, term, translation, start[1] if start else "", is_from_missing=True)


def _layout_of_headings(headings: list[str]) -> _Layout | None:
    places: dict[str | None, int] = {}
    for index, heading in enumerate(headings):
        places.setdefault(heading_role(heading), index)
    term = places.get("term", places.get("english"))
    translation = places.get("translation", places.get("english"))
    if term is None or term == translation or (translation is None and "shown_as" not in places):
        return None
    return _Layout(term, translation, places.get("domain"), places.get("shown_as"))


def _read_without_headings(rows: Sequence[Cells]) -> Iterator[Row | Reject]:
    """The domain may stand in any of three columns, and a row may leave a last one off."""
    margin = min((next(index for index, cell in enumerate(cells) if cell) for _, cells in rows), default=0)
    for line, all_cells in rows:
        cells = all_cells[margin:]
        filled = [cell for cell in cells if cell]
        places = [place for place in (0, 2, 1) if place < len(cells) and domain_named(cells[place])]
        # A translation may be a word such as `Модель`, so the domains' own names are preferred.
        place = min(places, key=lambda each: not cells[each].isascii(), default=None)
        if len(filled) > 3 or any(cells[3:]):
            yield Reject(line, _too_many(len(filled), 3))
        elif (
            place is not None and (len(filled) == 3 or cells[place].lower() in set(Domain)) and len(cells) > 2
        ):
            term, translation = (cell for index, cell in enumerate(cells[:3]) if index != place)
            yield Row(line, term, translation, cells[place])
        elif len(filled) == 3:
            yield Reject(line, f"none of three columns is a domain ({', '.join(Domain)}); {_QUOTE}")
        else:
            term, translation = filled if len(filled) == 2 else [*cells, ""][:2]
            yield Row(line, term, translation)


def _read_rows(rows: Sequence[Cells], layout: _Layout, width: int) -> Iterator[Row | Reject]:
    for line, cells in rows:
        if _is_comment(cells):
            continue
        if any(cells[width:]):
            yield Reject(line, _too_many(len(cells), width))
        else:
            yield _row(line, cells + [""] * width, layout)


def _row(line: int, cells: list[str], layout: _Layout) -> Row:
    term, translation, domain, shown_as = ("" if place is None else cells[place] for place in layout)
    is_from_missing = layout.shown_as is not None and not translation.strip()
    return Row(line, term, shown_as if is_from_missing else translation, domain, is_from_missing)


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#")


def _too_many(count: int, most: int) -> str:
    return f"the row has {count} cells, not {most}; {_QUOTE}"
