"""Finding the spec sheets in a file: a reply, a bare object, JSON Lines or a saved page."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from tazzz_assets.configurations.shapes import Source, mapping, objects
from tazzz_assets.ingest.files.documents import checked_document
from tazzz_assets.ingest.files.encoding import detect_encoding
from tazzz_assets.ingest.files.limits import MAX_DOCUMENT_BYTES, MB
from tazzz_assets.ingest.files.records import Source as FileSource
from tazzz_assets.listings.errors import BadFile
from tazzz_assets.listings.platforms.chinese_values import optional_id

MAX_CARS_PER_REPLY = 1_000

_HEAD_BYTES = 64 * 1024
_SIGN = re.compile(r'"(?:paramtypeitems|car_info|properties|sub_list)"\s*:\s*\[')
_ASSIGNED = re.compile(r"\bconfig\s*=\s*(?=\{)")  # In Autohome's page.
_CALLBACK = re.compile(r"[\w$.]{1,100}\((.*)\);?", re.DOTALL)


class FoundSheet(NamedTuple):
    source: Source
    config_car_id: int
    config: Any
    properties: Any


def read_sheets(path: Path) -> Iterator[FoundSheet | str]:
    """Each sheet, or why one is rejected; nothing for another kind of file. Raises `BadFile`."""
    text = _text(path)
    if not _SIGN.search(text):
        return
    for value in _values(text, FileSource(path.name, "")):
        for holder in _holders(value):
            yield from _autohome(holder) if "paramtypeitems" in holder else _dongchedi(holder)


def _text(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            is_too_large = path.stat().st_size > MAX_DOCUMENT_BYTES
            content = stream.read(_HEAD_BYTES if is_too_large else -1)
    except OSError as error:
        raise BadFile(f"the file cannot be read: {error.strerror or error}") from error
    if not any(sign in content.replace(b"\0", b"") for sign in (b"car_info", b"paramtypeitems", b"sub_list")):
        return ""
    if is_too_large:
        raise BadFile(f"a file of spec sheets may have {MAX_DOCUMENT_BYTES // MB} MB; split it")
    return content.decode(detect_encoding(io.BytesIO(content)), errors="replace").lstrip("\ufeff").strip()


def _values(text: str, source: FileSource) -> Iterator[Any]:
    if call := _CALLBACK.fullmatch(text):
        text = call[1]
    first, _, rest = text.partition("\n")
    if first.rstrip().endswith("}") and first.startswith("{") and rest.lstrip().startswith("{"):
        yield from (checked_document(line, source).json for line in text.split("\n") if line.strip())
        return
    document = checked_document(text, source)
    if document.html is None:
        if document.json is None:
            raise BadFile("the sheet's JSON has other text before it")
        yield document.json
        return
    for node in document.html.css("script, pre"):
        if not _SIGN.search(code := node.text()):
            continue
        if assigned := _ASSIGNED.search(code) if not code.lstrip().startswith("{") else None:
            try:
                code = code[assigned.end() : json.JSONDecoder().raw_decode(code, assigned.end())[1]]
            except (ValueError, RecursionError) as error:
                raise BadFile(f"the page holds broken JSON: {error}") from error
        yield checked_document(code, source).json


def _holders(value: Any) -> Iterator[dict[str, Any]]:
    """The objects that hold sheets, inside whatever envelope."""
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


def _dongchedi(holder: dict[str, Any]) -> Iterator[FoundSheet | str]:
    if not objects(holder.get("properties")) and holder["car_info"]:
        raise BadFile("`properties`, the sheet's lines, is missing or empty")
    _require_few(len(holder["car_info"]))
    for number, car in enumerate(holder["car_info"], 1):
        if (car_id := optional_id(mapping(car).get("car_id"))) is None:
            yield f"car {number}: `car_id` is not a trim's id: {mapping(car).get('car_id')!r:.60}"
        elif not mapping(car.get("info")):
            yield f"car {car_id}: `info`, the sheet's cells, is missing or empty"
        else:
            yield FoundSheet(Source.DONGCHEDI, int(car_id), car, holder["properties"])


def _autohome(holder: dict[str, Any]) -> Iterator[FoundSheet | str]:
    groups = objects(holder["paramtypeitems"])
    items = (item for group in groups for item in objects(group.get("paramitems")))
    ids = dict.fromkeys(_spec_id(cell) for item in items for cell in objects(item.get("valueitems")))
    _require_few(len(ids))
    if None in ids or not ids:
        yield "a value has no `specid`" if ids else "`paramtypeitems` holds no values"
    for spec_id in filter(None, ids):
        own = [
            group | {"paramitems": [_of_car(item, spec_id) for item in objects(group.get("paramitems"))]}
            for group in groups
        ]
        yield FoundSheet(Source.AUTOHOME, int(spec_id), {"specid": int(spec_id), "paramtypeitems": own}, [])


def _of_car(item: dict[str, Any], spec_id: str) -> dict[str, Any]:
    return item | {
        "valueitems": [cell for cell in objects(item.get("valueitems")) if _spec_id(cell) == spec_id]
    }


def _spec_id(cell: dict[str, Any]) -> str | None:
    return optional_id(cell.get("specid"))


def _require_few(cars: int) -> None:
    if cars > MAX_CARS_PER_REPLY:
        raise BadFile(f"a reply may hold {MAX_CARS_PER_REPLY:,} cars")
