"""CSV and its kin. The separator is the one under which a row of headings is recognised."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from tazzz_assets.ingest import plain_table
from tazzz_assets.ingest.files.encoding import Line
from tazzz_assets.ingest.files.limits import MAX_COLUMNS, MAX_ROW_CHARS, MAX_ROW_LINES, MAX_ROWS_ABOVE_HEADER
from tazzz_assets.ingest.files.records import Outcome, RejectedRow, Source, parse_record, rejected
from tazzz_assets.ingest.files.tables import NO_HEADER, Cells, Header, find_header, read_table
from tazzz_assets.ingest.files.tally import RowTally
from tazzz_assets.listings.errors import BadFile, NoListings

csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARS))

_SEPARATORS = (";", "\t", "|", ",")
_STATED_SEPARATOR = re.compile(r'"?sep=([^"\r\n])', re.IGNORECASE)
_MARKDOWN = re.compile(r"```|\|[ :]*-{3,}[ :]*\|")
_QUOTE_FAULT = "a quote is not closed, or one inside a quoted value is not doubled"
# The lines after a broken quote are read twice. A short one takes as long as _LINE_CHARS characters.
_MAX_REREAD_CHARS, _LINE_CHARS = 100_000_000, 100


def read_delimited(head: list[Line], rest: Iterator[Line], source: Source) -> Iterator[Outcome]:
    stated = _STATED_SEPARATOR.match(head[0].text)
    candidates = []
    for separator in (stated[1],) if stated else _SEPARATORS:
        rows = _rejoin_units(iter(Splitter(head, separator)), separator)
        if header := find_header(rows, source, RowTally()):
            first_row = next(rows, None)
            candidates.append((separator, header, first_row.line if first_row else None))
    if not candidates:
        raise NoListings(NO_HEADER)
    separator, header, first_row_line = max(candidates, key=lambda candidate: len(candidate[1].cells))
    if any(_MARKDOWN.match(line.text) for line in head[1:] if line.number <= (first_row_line or 0)):
        raise NoListings("a Markdown document")
    rows = iter(Splitter(chain(head, rest), separator, header))
    return read_table(_rejoin_units(rows, separator), source, RowTally())


class Splitter:
    """Splits lines into rows. A broken quote costs its own line, not the lines that it would swallow."""

    def __init__(self, lines: Iterable[Line], separator: str, header: Header | None = None) -> None:
        self._lines = iter(lines)
        self._returned: deque[Line] = deque()
        self._separator = separator
        self._header = header
        self._reread_chars_left = _MAX_REREAD_CHARS

    def __iter__(self) -> Iterator[Cells | RejectedRow]:
        while line := self._next_line():
            self._reread_chars_left += 10 * (len(line.text) + _LINE_CHARS)
            if line.fault:
                yield rejected(line.number, line.fault, line.text)
            elif '"' in line.text:
                yield self._split_quoted(line)
            else:
                yield self._whole_row(line, line.text.rstrip("\r\n").split(self._separator))

    def _next_line(self) -> Line | None:
        return self._returned.popleft() if self._returned else next(self._lines, None)

    def _return(self, lines: list[Line]) -> None:
        self._reread_chars_left -= sum(len(line.text) + _LINE_CHARS for line in lines)
        if self._reread_chars_left < 0:
            raise BadFile(f"in hundreds of rows up to line {lines[0].number:,}, {_QUOTE_FAULT}")
        self._returned.extendleft(reversed(lines))

    def _split_quoted(self, first: Line) -> Cells | RejectedRow:
        taken = [first]
        try:
            cells = self._split(self._continued(taken), strict=True)
        except csv.Error:
            cells = None
        if cells is not None and not any(map(self._is_own_row, taken[1:])):
            if fault := next((line.fault for line in taken if line.fault), None):
                return rejected(first.number, fault, "".join(line.text for line in taken))
            return self._whole_row(first, cells) if len(taken) == 1 else Cells(first.number, cells)

        self._return(taken[1:])
        if first.text.count('"') % 2 == 0:  # Sloppy, as in `"Нива" Travel`, but complete.
            cells = self._split([first.text], strict=False)
            if self._header is None or len(cells) >= len(self._header.cells):
                return Cells(first.number, cells)
        return rejected(first.number, _QUOTE_FAULT, first.text)

    def _split(self, texts: Iterable[str], *, strict: bool) -> list[str]:
        return next(csv.reader(texts, delimiter=self._separator, skipinitialspace=True, strict=strict))

    def _continued(self, taken: list[Line]) -> Iterator[str]:
        yield taken[0].text
        char_count = len(taken[0].text)
        while len(taken) < MAX_ROW_LINES and char_count < MAX_ROW_CHARS and (line := self._next_line()):
            taken.append(line)
            char_count += len(line.text)
            yield line.text

    def _is_own_row(self, line: Line) -> bool:
        """Whether a line inside a quoted value is a car: then a later, unrelated quote closed the value."""
        header = self._header
        if header is None or line.fault or line.text.count(self._separator) < len(header.cells) - 1:
            return False
        cells = self._split([line.text], strict=False)
        if cells[0].endswith('"'):  # The end of a value in the first column, then the rest of its row.
            return False
        row = dict(zip(header.headings, map(str.strip, cells), strict=False))
        return not isinstance(parse_record(header.parse, row, line.number), RejectedRow)

    def _whole_row(self, line: Line, cells: list[str]) -> Cells | RejectedRow:
        """Some writers drop a row's empty last cells, but a short row with no line break was cut off."""
        is_short = self._header is not None and 1 < len(cells) < len(self._header.cells)
        if is_short and not line.text.endswith(("\n", "\r")):
            return rejected(line.number, "the file ends in the middle of this row", line.text)
        return Cells(line.number, cells)


def _rejoin_units(rows: Iterator[Cells | RejectedRow], separator: str) -> Iterator[Cells | RejectedRow]:
    """An unquoted `Пробег, км` among commas is one heading; as two, it would shift every later column."""
    for row in islice(rows, MAX_ROWS_ABOVE_HEADER + 1 if separator == "," else 0):
        if isinstance(row, Cells) and len(row.values) <= 2 * MAX_COLUMNS:
            cells = row.values[:1]
            for cell in row.values[1:]:
                if plain_table.is_unit_of(cells[-1], cell):
                    cells[-1] += f", {cell.strip()}"
                else:
                    cells.append(cell)
            row = Cells(row.line, cells)
        yield row
    yield from rows
