"""Repairs of what fastexcel would misread in XLS, XLSB and ODS.

Above all it reads an error such as `#DIV/0!` as empty or as 0. Its `to_arrow_with_errors` needs pyarrow, and
cannot tell a number from the 0 that Excel writes into ODS.
"""

import io
import re
import struct
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

import olefile  # type: ignore[import-untyped]

_MISSING, _ANY_ERROR = "#N/A", "#VALUE!"
_TEXTS = {0: "#NULL!", 7: "#DIV/0!", 15: _ANY_ERROR, 23: "#REF!", 29: "#NAME?", 36: "#NUM!", 42: _MISSING}

# These are the types of records.
_XLS_SHEET, _XLS_FORMULA, _XLS_BOOLEAN_OR_ERROR = 0x85, 0x06, 0x205
_XLS_START, _XLS_END, _XLS_CODE_PAGE, _XLS_PASSWORD = 0x809, 0x0A, 0x42, 0x2F
_XLS_FORMAT, _XLS_STYLE = 0x41E, 0xE0
_XLSB_ERRORS, _XLSB_TEXT = (0x03, 0x0B), 0x06
_read_two_numbers = struct.Struct("<HH").unpack_from
_XLS_UNICODE_VERSION = 0x600  # This is the format of Excel 97 and later.
_UTF_16 = 1200
_XLS_ASIAN_DATES, _XLS_OWN_FORMATS = range(50, 59), range(164, 383)
# These records give a sheet's size, and the start and the end of its cells.
_XLSB_EMPTY_SHEET = b"\x94\x01\x10" + bytes(16) + b"\x91\x01\x00" + b"\x92\x01\x00"

_PIECE_BYTES = 2**20
_ODS_MANIFEST = "META-INF/manifest.xml"
_ODS_CELL = b"<table:table-cell"
# ODS has an error only as the text that is shown, in the author's language: `#ДЕЛ/0!`, `Err:502`.
_ODS_SUSPECT = re.compile(
    _ODS_CELL + rb"([^<>]*+)(?<!/)>(?=\s*+(?><office:annotation\b.*?</office:annotation>\s*)?"
    rb"<text:p>(#[^<]{1,30}+|[^<:0-9]{1,20}+:[0-9]{3})</text:p>)",
    re.DOTALL,
)
_ODS_MISSING = (_MISSING, "#Н/Д", "#NV")
_ODS_REPEATS = re.compile(rb'\stable:number-columns-repeated="[0-9]+"')

SheetErrors = dict[int, dict[int, str]]  # The texts go by row and then by column, both from 0.
_Pieces = Iterator[tuple[bytes, bool]]  # Each piece of a part comes with whether it was changed.


class HasPassword(Exception):
    """The workbook is encrypted, which fastexcel would report as an unknown format."""


def mend_xls(content: bytes) -> tuple[bytes, dict[int, SheetErrors]]:
    """Returns the file, and its errors by the number of their sheet, from 0."""
    file, errors = io.BytesIO(content), dict[int, SheetErrors]()
    # Whether the file is damaged is for its reader to say.
    with suppress(OSError, ValueError, struct.error), olefile.OleFileIO(file) as container:
        name = "Workbook" if container.exists("Workbook") else "Book"
        records = container.openstream(name).read()
        settings = _xls_settings(records)
        if settings[_XLS_PASSWORD]:
            raise HasPassword
        errors = _xls_errors(records)
        if changes := _xls_changes(records, settings):
            mended = bytearray(records)
            for offset, number in changes.items():
                struct.pack_into("<H", mended, offset, number)
            container.write_stream(name, bytes(mended))
    return file.getvalue(), errors


def _xls_settings(records: bytes) -> defaultdict[int, list[int]]:
    """Returns the offsets of the values that stand before the list of sheets, by their records' type."""
    settings, offset, kind = defaultdict[int, list[int]](list), 0, None
    while kind not in (_XLS_SHEET, _XLS_END):
        kind, size = _read_two_numbers(records, offset)
        settings[kind].append(offset + 4)
        offset += 4 + size
    return settings


def _xls_changes(records: bytes, settings: defaultdict[int, list[int]]) -> dict[int, int]:
    """Returns the numbers of two bytes to write into the settings, by their offsets."""

    def number_at(offset: int) -> int:
        return int.from_bytes(records[offset : offset + 2], "little")

    # Reporting tools give their own formats the ids of East Asian dates, and fastexcel goes by the id.
    ids = {number_at(at) for at in settings[_XLS_FORMAT]}
    free_ids = (each for each in _XLS_OWN_FORMATS if each not in ids)
    new_ids = dict(zip(ids.intersection(_XLS_ASIAN_DATES), free_ids, strict=False))
    uses = [*settings[_XLS_FORMAT], *(at + 2 for at in settings[_XLS_STYLE])]
    changes = {at: new_ids[number_at(at)] for at in uses if number_at(at) in new_ids}
    # Excel ignores the code page of a workbook in Unicode, but fastexcel decodes its texts by it.
    if number_at(4) == _XLS_UNICODE_VERSION:
        changes |= {at: _UTF_16 for at in settings[_XLS_CODE_PAGE] if number_at(at) != _UTF_16}
    return changes


def _xls_errors(records: bytes) -> dict[int, SheetErrors]:
    errors = defaultdict[int, SheetErrors](dict)
    sheet_numbers: dict[int, int] = {}  # They go by the offset at which a sheet starts.
    offset, sheet, depth = 0, -1, 0
    with suppress(struct.error, IndexError):
        while True:
            sheet = sheet_numbers.get(offset, sheet)
            kind, size = _read_two_numbers(records, offset)
            start, offset, code = offset + 4, offset + 4 + size, None
            if kind in (_XLS_START, _XLS_END):
                depth += 1 if kind == _XLS_START else -1
            elif depth > 1:  # A chart on a sheet keeps its points as if they were cells.
                continue
            elif kind == _XLS_SHEET:
                sheet_numbers[int.from_bytes(records[start : start + 4], "little")] = len(sheet_numbers)
            elif kind == _XLS_BOOLEAN_OR_ERROR and records[start + 7]:
                code = records[start + 6]
            elif kind == _XLS_FORMULA and records[start + 6] == 2:
                code = records[start + 8] if records.startswith(b"\xff\xff", start + 12) else None
            if code is not None:
                row, column = _read_two_numbers(records, start)
                errors[sheet].setdefault(row, {})[column] = _TEXTS.get(code, _ANY_ERROR)
    return errors


def mend_zipped(content: bytes) -> bytes:
    """Returns an XLSB or ODS file with text in place of each error, and without sheets that are charts."""
    with ZipFile(io.BytesIO(content)) as source:
        names = dict.fromkeys(source.namelist())
        if _ODS_MANIFEST in names and b":encryption-data" in source.read(_ODS_MANIFEST):
            raise HasPassword
        faulty = {name: mend for name in names if (mend := _mender_for(source, name))}
        if not faulty:
            return content
        mended = io.BytesIO()
        with ZipFile(mended, "w", ZIP_DEFLATED, compresslevel=1) as target:
            for name in names:
                with source.open(name) as old, target.open(name, "w") as new:
                    for piece, _ in faulty.get(name, _unchanged)(old):
                        new.write(piece)
    return mended.getvalue()


def _mender_for(archive: ZipFile, name: str) -> Callable[[IO[bytes]], _Pieces] | None:
    """Returns the function that mends the part, if it needs one."""
    if re.fullmatch(r"xl/chartsheets/[^/]+\.bin", name):
        return _emptied
    is_xlsb_sheet = re.fullmatch(r"xl/worksheets/(?!binaryIndex)[^/]+\.bin", name)
    if not is_xlsb_sheet and name != "content.xml":
        return None
    mend = _mend_xlsb if is_xlsb_sheet else _mend_ods
    with archive.open(name) as part:
        return mend if any(is_changed for _, is_changed in mend(part)) else None


def _unchanged(part: IO[bytes]) -> _Pieces:
    while piece := part.read(_PIECE_BYTES):
        yield piece, False


def _emptied(part: IO[bytes]) -> _Pieces:
    """Gives an empty sheet, since fastexcel looks for cells in a chart and then refuses the whole file."""
    yield _XLSB_EMPTY_SHEET, True


def _mend_xlsb(part: IO[bytes]) -> _Pieces:
    records, offset, done = part.read(), 0, 0
    with suppress(IndexError):
        while True:
            kind, size, start = records[offset], records[offset + 1], offset + 2
            if kind > 0x7F or size > 0x7F:
                kind, start = _read_varint(records, offset)
                size, start = _read_varint(records, start)
            if kind in _XLSB_ERRORS:
                text = _TEXTS.get(records[start + 8], _ANY_ERROR)
                # Its column and style stay.
                cell = records[start : start + 8] + struct.pack("<I", len(text)) + text.encode("utf-16-le")
                yield records[done:offset] + bytes([_XLSB_TEXT, len(cell)]) + cell, True
                done = start + size
            offset = start + size
    yield records[done:], False


def _read_varint(records: bytes, offset: int) -> tuple[int, int]:
    """Returns a number of up to four times seven bits, and the offset after it."""
    number = 0
    for place in range(4):
        number |= (records[offset + place] & 0x7F) << 7 * place
        if records[offset + place] <= 0x7F:
            break
    return number, offset + place + 1


def _mend_ods(part: IO[bytes]) -> _Pieces:
    rest = b""
    while True:
        more = part.read(_PIECE_BYTES)
        text = rest + more
        end = max(text.rfind(_ODS_CELL), 0) if more else len(text)
        piece, rest = text[:end], text[end:]
        mended = _ODS_SUSPECT.sub(_mend_ods_cell, piece)
        yield mended, mended != piece
        if not more:
            return


def _mend_ods_cell(cell: re.Match[bytes]) -> bytes:
    """Returns the cell's tag. LibreOffice marks an error, and Excel gives it the value 0."""
    attributes, shown = cell[1], cell[2].decode(errors="replace")
    hides_text = b"office:value=" in attributes or b'office:string-value=""' in attributes
    reads_as_error = shown in _ODS_MISSING or shown.endswith(("!", "?")) or not shown.startswith("#")
    if b'value-type="error"' not in attributes and not (hides_text and reads_as_error):
        return cell[0]
    text = _MISSING if shown in _ODS_MISSING else shown if shown in _TEXTS.values() else _ANY_ERROR
    repeats = b"".join(_ODS_REPEATS.findall(attributes))
    return b'%s%s office:value-type="string" office:string-value="%s">' % (_ODS_CELL, repeats, text.encode())
