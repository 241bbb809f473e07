"""Rows of cells, from whatever file: finding the header and reading what is under it."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from typing import Any, NamedTuple

import msgspec

from tazzz_assets.ingest import plain_table
from tazzz_assets.ingest.files.limits import MAX_COLUMNS, MAX_ROWS_ABOVE_HEADER
from tazzz_assets.ingest.files.records import Outcome, RejectedRow, Source, parse_record, rejected
from tazzz_assets.ingest.files.tally import RowTally
from tazzz_assets.listings.errors import BadFile, NoListings
from tazzz_assets.platforms.adapter import RowParser
from tazzz_assets.platforms.registry import REGISTRY

NO_HEADER = "no row of headings names a make and a year, mileage, price or VIN"

_DASHES = "-–—=_"
_TOTAL = re.compile(r"(?:итого?|всего|среднее|(?:sub|grand )?total|sum|average)\b.{0,24}", re.IGNORECASE)
_NOTE = re.compile(
    r"[#*©(]|//|```|(?:источник|примечани|выгру[жз]|сформирован|обновлен|страница|конец"
    r"|source|note|generated|exported|updated|page|end of|\d+ (?:rows|records))",
    re.IGNORECASE,
)


class Cells(NamedTuple):
    line: int
    values: list[str]


class Header(NamedTuple):
    cells: list[str]
    headings: list[str]  # The cells, made unique.
    parse: RowParser
    width: int  # With the columns on the right that have no heading.


def cell_text(value: Any) -> str:
    """A value from JSON or Parquet as the text of a cell."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float):
        text = repr(value).removesuffix(".0")
        return f"{text}0" if text[-4:-3] == "." else text  # Three decimals would pass for thousands.
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False) if value else ""
    return "" if value is None else str(value)


def header_of(cells: Sequence[str], source: Source) -> Header | None:
    """A platform's own export is recognised before the plain table, whose headings it may share."""
    width = len(cells)
    cells = _without_empty_tail([cell.strip() for cell in cells])
    if len(cells) < 2:
        return None
    headings = _unique(cells[:MAX_COLUMNS])
    found = _platform_export(headings, source)
    headings, parse = found or (headings, plain_table.recognise(headings, source.default_platform))
    if parse and len(cells) > MAX_COLUMNS:
        raise BadFile(f"the table has more than {MAX_COLUMNS:,} columns")
    return Header(cells, headings, parse, width) if parse else None


def find_header(rows: Iterable[Cells | RejectedRow], source: Source, tally: RowTally) -> Header | None:
    """Consumes the rows up to the header: what is above it is a title."""
    filled = (row for row in rows if isinstance(row, RejectedRow) or any(row.values))
    for row in islice(filled, MAX_ROWS_ABOVE_HEADER + 1):
        if isinstance(row, Cells):
            tally.count_cells(row.values[:MAX_COLUMNS])
            if header := header_of(row.values, source):
                return header
            source.on_note(row.values)
    return None


def read_table(rows: Iterator[Cells | RejectedRow], source: Source, tally: RowTally) -> Iterator[Outcome]:
    header = find_header(rows, source, tally)
    if header is None:
        raise NoListings(NO_HEADER)
    for row in rows:
        if isinstance(row, RejectedRow):
            tally.count_text(row.raw)
            yield row
            continue
        cells = _without_empty_tail([value.strip() for value in row.values])
        if not cells:
            continue
        if cells == header.cells:
            tally.count_cells(cells)
            continue
        outcome = _read_row(header, cells, row.line)
        if isinstance(outcome, RejectedRow):
            tally.count_cells(cells)
            if next_header := _next_header(header, cells, source):
                header = next_header
                continue
            if _is_total_or_note(cells) or _is_only_numbered(header, cells):
                source.on_note(cells)
                continue
        elif _TOTAL.fullmatch(outcome.make_original or ""):
            tally.count_cells(cells)
            continue
        else:
            tally.count_car()
        yield outcome


def _platform_export(headings: list[str], source: Source) -> tuple[list[str], RowParser] | None:
    """With `km_age` retyped as `Km Age`, an export would pass for a plain table and change its platform."""
    for spelling in (headings, ["_".join(heading.lower().split()) for heading in headings]):
        for adapter in REGISTRY:
            if parse := adapter.row_parser(spelling, source.file_name):
                return spelling, parse
    return None


def _read_row(header: Header, cells: list[str], line: int) -> Outcome:
    if len(cells) > header.width:
        cause = f"the row has {len(cells)} cells under {header.width} headings"
        return rejected(line, f"{cause}; quote a value that holds the separator", msgspec.json.encode(cells))
    headings = header.headings
    if len(cells) > len(headings):
        headings = headings + [f"column {index + 1}" for index in range(len(headings), len(cells))]
    return parse_record(header.parse, dict(zip_longest(headings, cells, fillvalue="")), line)


def _next_header(header: Header, cells: list[str], source: Source) -> Header | None:
    """A row that is no car may be the headings' units or a rule of dashes, or begin another table."""
    if len(cells) > MAX_COLUMNS:
        return None
    pairs = list(zip_longest(header.cells, (cell.strip(_DASHES) for cell in cells), fillvalue=""))
    if all(not cell or plain_table.is_unit_of(heading, cell) for heading, cell in pairs):
        cells = [f"{heading}, {unit}" if unit else heading for heading, unit in pairs]
    with suppress(BadFile):
        return header_of(cells + [""] * (header.width - len(cells)), source)
    return None


def _is_total_or_note(cells: list[str]) -> bool:
    first, *others = filter(None, cells)
    return bool(_TOTAL.fullmatch(first) or (not others and _NOTE.match(first)))


def _is_only_numbered(header: Header, cells: list[str]) -> bool:
    """An empty row as pandas saves it: its index under a blank heading, and perhaps a zero."""
    return not header.cells[0] and cells[0].isdigit() and set(cells[1:]) <= {"", "0"}


def _without_empty_tail(cells: list[str]) -> list[str]:
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _unique(cells: list[str]) -> list[str]:
    counts: dict[str, int] = {}
    headings = []
    for cell in cells:
        counts[cell] = counts.get(cell, 0) + 1
        headings.append(cell if counts[cell] == 1 else f"{cell} ({counts[cell]})")
    return headings
