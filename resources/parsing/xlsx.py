"""The visible sheets of an XLSX workbook, row by row, in memory that does not grow with their length.

Libraries hold a whole sheet, or all of the workbook's strings.
"""

import os
import posixpath
import re
import tempfile
from array import array
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache
from typing import IO
from zipfile import ZipFile

from resources.parsing.xml_tree import local_name, xml_parser

WORKBOOK = "xl/workbook.xml"
MAX_COLUMNS = 16_384  # This is Excel's own limit.

_PIECE_BYTES = 2**14
_BUILT_IN_DATE_FORMATS = {str(number) for number in (*range(14, 23), 45, 46, 47)}
# Quoted and escaped text, padding, a colour or a locale in brackets, and the sections after the first.
_NOT_A_PLACEHOLDER = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|;.*', re.IGNORECASE)
_ESCAPED = re.compile("_x(00[0-9A-Fa-f]{2})_")
# Formatting a sheet to its bottom leaves millions of these, which are too slow to parse one by one.
_EMPTY_CELL = re.compile(rb'<c r="[A-Z]+[0-9]+"(?: s="[0-9]+")?/>')
_EMPTY_ROW = re.compile(rb'<row r="[0-9]+"[^<>]*+(?:(?<=/)>|></row>)')
_DAY_MS = 86_400_000

Attributes = dict[str, str]
_Row = tuple[int, list[str]]  # A row is its number from 1, and its cells from column A.


def read_sheets(archive: ZipFile) -> Iterator[tuple[str, Iterator[_Row]]]:
    """Yields each visible sheet's name and filled rows. As in CSV, a date is text and an error its code."""
    parts = {name.lower().replace("\\", "/"): name for name in archive.namelist()}

    def elements(part: str) -> Iterator[tuple[str, Attributes]]:
        return _elements(archive, parts[part]) if part in parts else iter(())

    targets = {
        each.get("Id"): posixpath.join("/xl", each.get("Target", "")).lstrip("/").lower()
        for _, each in elements("xl/_rels/workbook.xml.rels")
    }
    book = [each for each in elements(WORKBOOK) if each[0] in ("sheet", "workbookPr")]
    is_1904 = any(each.get("date1904") in ("1", "true") for _, each in book)
    date_styles = _date_styles(elements("xl/styles.xml"))
    with tempfile.TemporaryFile() as spool:
        strings = _SharedStrings(archive, parts.get("xl/sharedstrings.xml"), spool)
        for tag, sheet in book:
            if tag == "sheet" and sheet.get("state", "visible") == "visible":
                part = parts.get(targets.get(sheet.get("id"), ""))
                if part is None:
                    raise ValueError(f"the sheet {sheet.get('name')!r:.60} is missing")
                reader = _SheetReader(strings.text_at, date_styles, is_1904)
                yield sheet.get("name", ""), reader.rows(archive, part)


def _parse_in_pieces(
    archive: ZipFile,
    part: str,
    start: Callable[[str, Attributes], None],
    end: Callable[[str], None] | None = None,
    characters: Callable[[str], None] | None = None,
) -> Iterator[None]:
    """Calls the handlers, and pauses after each piece."""
    parser = xml_parser()
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, characters
    with archive.open(part) as stream:
        while piece := stream.read(_PIECE_BYTES):
            parser.Parse(_EMPTY_ROW.sub(b"", _EMPTY_CELL.sub(b"", piece)))
            yield
    parser.Parse(b"", True)
    yield


def _elements(archive: ZipFile, part: str) -> Iterator[tuple[str, Attributes]]:
    found: list[tuple[str, Attributes]] = []

    def start(name: str, attributes: Attributes) -> None:
        found.append((local_name(name), {local_name(key): value for key, value in attributes.items()}))

    for _ in _parse_in_pieces(archive, part, start):
        yield from found
        found.clear()


def _date_styles(elements: Iterator[tuple[str, Attributes]]) -> set[str]:
    """Returns the numbers of the cell styles that show a number as a date or a time."""
    formats: dict[str, bool] = dict.fromkeys(_BUILT_IN_DATE_FORMATS, True)
    are_dates: list[bool] = []
    section = ""
    for tag, attributes in elements:
        if tag in ("numFmts", "cellStyleXfs", "cellXfs", "dxfs"):
            section = tag
        elif (section, tag) == ("numFmts", "numFmt"):
            placeholders = _NOT_A_PLACEHOLDER.sub("", attributes.get("formatCode", "")).lower()
            formats[attributes.get("numFmtId", "")] = any(letter in placeholders for letter in "dmyhs")
        elif (section, tag) == ("cellXfs", "xf"):
            are_dates.append(formats.get(attributes.get("numFmtId", ""), False))
    return {str(number) for number, is_date in enumerate(are_dates) if is_date}


class _TextReader:
    """Gathers the text of <t> and <v>, without a phonetic guide's."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._is_in_text = self._is_in_guide = False

    def characters(self, text: str) -> None:
        if self._is_in_text:
            self._pieces.append(text)

    def _enter(self, tag: str) -> None:
        self._is_in_guide |= tag == "rPh"
        self._is_in_text = tag in ("v", "t") and not self._is_in_guide

    def _leave(self, tag: str) -> None:
        self._is_in_guide &= tag != "rPh"
        self._is_in_text = False

    def _take_text(self) -> str:
        text = "".join(self._pieces)
        self._pieces.clear()
        return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


class _SharedStrings(_TextReader):
    """The workbook's strings, which are read as far as the cells ask and kept in a file."""

    def __init__(self, archive: ZipFile, part: str | None, spool: IO[bytes]) -> None:
        super().__init__()
        self._spool = spool
        self._offsets = array("Q", [0])
        self._unread = (
            _parse_in_pieces(archive, part, self._start, self._end, self.characters) if part else iter(())
        )
        self.text_at = lru_cache(maxsize=1_000)(self._read)

    def _read(self, number: int) -> str:
        while number + 1 >= len(self._offsets):
            if next(self._unread, "ended"):
                break
            self._spool.flush()
        if not 0 <= number < len(self._offsets) - 1:
            raise ValueError(f"a cell names the string {number}, which the workbook lacks")
        start, end = self._offsets[number], self._offsets[number + 1]
        return os.pread(self._spool.fileno(), end - start, start).decode()

    def _start(self, name: str, attributes: Attributes) -> None:
        self._enter(local_name(name))

    def _end(self, name: str) -> None:
        self._leave(tag := local_name(name))
        if tag == "si":
            self._offsets.append(self._offsets[-1] + self._spool.write(self._take_text().encode()))


class _SheetReader(_TextReader):
    def __init__(self, shared_string: Callable[[int], str], date_styles: set[str], is_1904: bool) -> None:
        super().__init__()
        self._shared_string, self._date_styles, self._is_1904 = shared_string, date_styles, is_1904
        self._finished: list[_Row] = []
        self._row_number = self._column = 0
        self._cells: list[str] = []
        self._cell: Attributes = {}

    def rows(self, archive: ZipFile, part: str) -> Iterator[_Row]:
        for _ in _parse_in_pieces(archive, part, self._start, self._end, self.characters):
            yield from self._finished
            self._finished.clear()

    def _start(self, name: str, attributes: Attributes) -> None:
        tag = local_name(name) if ":" in name else name
        if tag == "c":
            self._cell = attributes
            self._column = _column_number(attributes.get("r", "").rstrip("0123456789")) or self._column + 1
        elif tag == "row":
            self._row_number, self._column = int(attributes.get("r") or self._row_number + 1), 0
        else:
            self._enter(tag)

    def _end(self, name: str) -> None:
        tag = local_name(name) if ":" in name else name
        if tag == "c":
            if self._pieces and (value := self._value(self._take_text())):
                if self._column > MAX_COLUMNS:
                    raise ValueError(f"row {self._row_number} has more than {MAX_COLUMNS:,} columns")
                self._cells += [""] * (self._column - len(self._cells))
                self._cells[self._column - 1] = value
        elif tag != "row":
            self._leave(tag)
        elif self._cells:
            self._finished.append((self._row_number, self._cells))
            self._cells = []

    def _value(self, text: str) -> str:
        kind = self._cell.get("t", "n")
        if kind == "s":
            return self._shared_string(int(text))
        if kind == "n":
            with suppress(ValueError, OverflowError):
                if self._cell.get("s", "0") in self._date_styles:
                    return _date_text(float(text), self._is_1904)
                return f"{float(text):.9f}".rstrip("0").removesuffix(".")
        if kind == "b":
            return "false" if text in ("0", "false") else "true"
        return text


@lru_cache(maxsize=MAX_COLUMNS)
def _column_number(letters: str) -> int:
    """Returns the number from 1, or 0 for a cell that does not state its column."""
    if not re.fullmatch("[A-Za-z]{0,3}", letters):
        raise ValueError(f"{letters[:20]!r} is not a column")
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(letters.upper()[::-1]))


def _date_text(days: float, is_1904: bool) -> str:
    # Excel counts 29 February 1900, which never was.
    epoch = datetime(1904, 1, 1) if is_1904 else datetime(1899, 12, 30 if days >= 60 else 31)  # noqa: DTZ001
    return (epoch + timedelta(milliseconds=round(days * _DAY_MS))).isoformat(" ", "seconds")
