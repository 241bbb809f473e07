"""Finding the spec sheets in a file: a reply, a bare object, JSON Lines or a saved page."""

import io
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from resources.files.disk import MB
from resources.files.text import UnreadableFile, detect_encoding
from resources.parsing import PastLimit
from resources.parsing.html_tree import select
from resources.parsing.json_text import JsonText, count_values
from tazzz_assets.configurations.parsing.schema import SheetSource, mapping, objects
from tazzz_assets.ingest.files.documents import MAX_DOCUMENT_BYTES
from tazzz_assets.listings.errors import BadFile
from tazzz_assets.platforms.adapter import Document
from tazzz_assets.platforms.chinese import optional_id

MAX_CARS_PER_REPLY = 1_000
MAX_LINES_FILE_BYTES = 64 * MB
MAX_JSON_LINES = 10_000
MAX_LINES_FILE_VALUES = 5_000_000  # 64 MB of recorded sheets have 2,000,000.
MAX_SHEET_CHARS = 2_000_000  # The largest recorded one has 390,000.
# Each car's sheet repeats the reply's lines, so a small reply could make gigabytes of sheets.
MAX_REPEATED_CHARS = 50_000_000

_SMALLEST_SHEET_CHARS = 5_000  # Storing even an empty sheet takes as long.
_ENCODINGS = ("gb18030",)
_HEAD_BYTES = 64 * 1024
_TOO_LARGE = (
    f"a document of spec sheets may have {MAX_DOCUMENT_BYTES // MB} MB,"
    f" and a file of JSON Lines {MAX_LINES_FILE_BYTES // MB} MB; split it"
)
_SIGN = re.compile(r'"(?:paramtypeitems|car_info|properties|sub_list)"\s*:\s*\[')
_ASSIGNED = re.compile(r"\bconfig\s*=\s*(?=\{)")  # In Autohome's page.
_JSON_LINES = re.compile(r"\{[^\r\n]*\}[^\S\r\n]*+[\r\n]\s*+\{")
_CALLBACK = re.compile(r"[\w$.]{1,100}\((.*)\);?", re.DOTALL)


class FoundSheet(NamedTuple):
    source: SheetSource
    config_car_id: int
    config: Any
    properties: Any


class _SheetTally:
    """Counts how much the replies of one document repeat of their lines."""

    def __init__(self) -> None:
        self._repeated_chars = 0

    def count_reply(self, cars: int, lines_chars: int) -> None:
        if cars > MAX_CARS_PER_REPLY:
            raise BadFile(f"a reply may hold {MAX_CARS_PER_REPLY:,} cars")
        self._repeated_chars += cars * max(lines_chars, _SMALLEST_SHEET_CHARS)
        if self._repeated_chars > MAX_REPEATED_CHARS:
            raise BadFile(f"the document's sheets would have more than {MAX_REPEATED_CHARS:,} characters")


def read_sheets(path: Path, encoding: str | None = None) -> Iterator[FoundSheet | str]:
    """Yields each sheet, or why one is rejected, and nothing for another kind of file. Raises `BadFile`."""
    try:
        with path.open("rb") as stream:
            for value in _file_values(stream, encoding):
                tally = _SheetTally()
                for holder in _holders(value):
                    yield from (_autohome if "paramtypeitems" in holder else _dongchedi)(holder, tally)
    except OSError as error:
        raise BadFile(f"the file cannot be read: {error.strerror or error}") from error
    except (PastLimit, UnreadableFile) as error:
        raise BadFile(str(error)) from error


def _file_values(stream: BinaryIO, encoding: str | None) -> Iterator[Any]:
    size_bytes = os.fstat(stream.fileno()).st_size
    start = stream.read(_HEAD_BYTES if size_bytes > MAX_LINES_FILE_BYTES else MAX_DOCUMENT_BYTES)
    if not any(sign in start.replace(b"\0", b"") for sign in (b"car_info", b"paramtypeitems", b"sub_list")):
        return
    if size_bytes > MAX_LINES_FILE_BYTES:
        raise BadFile(_TOO_LARGE)
    encoding = detect_encoding(stream, _ENCODINGS, encoding)
    text = start.decode(encoding, errors="replace").lstrip("\ufeff").strip()
    if not _SIGN.search(text):
        return
    if _JSON_LINES.match(text):
        del start, text
        stream.seek(0)
        yield from _line_values(io.TextIOWrapper(stream, encoding, errors="replace"))
    elif size_bytes > MAX_DOCUMENT_BYTES:
        raise BadFile(_TOO_LARGE)
    else:
        yield from _document_values(call[1] if (call := _CALLBACK.fullmatch(text)) else text)


def _line_values(lines: io.TextIOWrapper) -> Iterator[Any]:
    value_count = 0
    for _ in range(MAX_JSON_LINES + 1):
        if not (line := lines.readline(MAX_DOCUMENT_BYTES + 1)):
            return
        if (value_count := value_count + count_values(line)) > MAX_LINES_FILE_VALUES:
            raise BadFile(f"a file of spec sheets may have {MAX_LINES_FILE_VALUES:,} values; split it")
        yield Document("", line.lstrip("\ufeff")).json
    raise BadFile(f"a file of spec sheets may have {MAX_JSON_LINES:,} lines; split it")


def _document_values(text: str) -> Iterator[Any]:
    document = Document("", text)
    if document.html is None:
        if document.json is None:
            raise BadFile("the sheet's JSON has other text before it")
        yield document.json
        return
    for node in select(document.html, "script, pre"):
        if not _SIGN.search(code := node.text()):
            continue
        if assigned := _ASSIGNED.search(code) if not code.lstrip().startswith("{") else None:
            try:
                yield JsonText(code).value_at(assigned.end())[0]
            except ValueError as error:
                raise BadFile(f"the page holds broken JSON: {error}") from error
        else:
            yield Document("", code).json


def _holders(value: Any) -> Iterator[dict[str, Any]]:
    """Yields the objects that hold sheets, inside whatever envelope."""
    if isinstance(value, dict):
        cars = value.get("car_info")
        is_spec = isinstance(cars, list) and (
            "properties" in value or any("info" in car for car in objects(cars))
        )
        if is_spec or "paramtypeitems" in value:
            yield value
            return
        value = list(value.values())
    if isinstance(value, list):
        for each in value:
            yield from _holders(each)


def _dongchedi(holder: dict[str, Any], tally: _SheetTally) -> Iterator[FoundSheet | str]:
    if not objects(holder.get("properties")) and holder["car_info"]:
        raise BadFile("`properties`, the sheet's lines, is missing or empty")
    lines_chars = _chars(holder.get("properties"))
    tally.count_reply(len(holder["car_info"]), lines_chars)
    for number, car in enumerate(holder["car_info"], 1):
        if (car_id := optional_id(mapping(car).get("car_id"))) is None:
            yield f"car {number}: `car_id` is not a trim's id: {mapping(car).get('car_id')!r:.60}"
        elif not mapping(car.get("info")):
            yield f"car {car_id}: `info`, the sheet's cells, is missing or empty"
        elif lines_chars + _chars(car) > MAX_SHEET_CHARS:
            yield f"car {car_id}: a sheet may have {MAX_SHEET_CHARS:,} characters"
        else:
            yield FoundSheet(SheetSource.DONGCHEDI, int(car_id), car, holder["properties"])


def _autohome(holder: dict[str, Any], tally: _SheetTally) -> Iterator[FoundSheet | str]:
    groups = objects(holder["paramtypeitems"])
    cells: dict[str | None, dict[int, list[Any]]] = defaultdict(dict)  # By car, then by the line's identity.
    for item in (item for group in groups for item in objects(group.get("paramitems"))):
        for cell in objects(item.get("valueitems")):
            cells[_spec_id(cell)].setdefault(id(item), []).append(cell)
    tally.count_reply(len(cells), _chars(_with_cells(groups, {})))
    if None in cells or not cells:
        yield "a value has no `specid`" if cells else "`paramtypeitems` holds no values"
    for spec_id in filter(None, cells):
        config = {"specid": int(spec_id), "paramtypeitems": _with_cells(groups, cells[spec_id])}
        if _chars(config) > MAX_SHEET_CHARS:
            yield f"car {spec_id}: a sheet may have {MAX_SHEET_CHARS:,} characters"
        else:
            yield FoundSheet(SheetSource.AUTOHOME, int(spec_id), config, [])


def _with_cells(groups: list[dict[str, Any]], cells: dict[int, list[Any]]) -> list[dict[str, Any]]:
    def lines(group: dict[str, Any]) -> list[dict[str, Any]]:
        return [item | {"valueitems": cells.get(id(item), [])} for item in objects(group.get("paramitems"))]

    return [group | {"paramitems": lines(group)} for group in groups]


def _spec_id(cell: dict[str, Any]) -> str | None:
    return optional_id(cell.get("specid"))


def _chars(value: Any) -> int:
    return len(json.dumps(value, ensure_ascii=False, separators=(",", ":")))
