"""Readers for the cells of a site's database.

They add to the plain table's readers only what a database has.
"""

import csv
import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import Any
from urllib.parse import urljoin

import msgspec

from tazzz_assets.ingest.plain_table import cells as plain
from tazzz_assets.ingest.plain_table.cells import Facts
from tazzz_assets.ingest.plain_table.readers import CellReader, reader_for
from tazzz_assets.ingest.plain_table.units import Unit
from tazzz_assets.listings.codes import Status
from tazzz_assets.listings.derived import TERM_SOURCES
from tazzz_assets.listings.errors import BadListing
from tazzz_assets.listings.model import AccidentRecord, InspectionReport
from tazzz_assets.listings.scripts import has_foreign
from tazzz_assets.listings.times import read_moment
from tazzz_assets.listings.validation import MAX_LIST_ITEMS, is_url, max_chars
from tazzz_assets.operations.site_copy.columns import DATES, TRANSLATIONS
from tazzz_assets.operations.site_copy.site_map import SiteMap
from tazzz_assets.operations.site_copy.source import SiteColumn

HISTORIES = {"accident_record": AccidentRecord, "inspection": InspectionReport, "diagnosis": InspectionReport}
_YEARS = ("year", "registration_year", "manufacture_year")
_YEAR_AND_MONTH = re.compile(r"((?:19|20)\d\d)([01]\d)(?:[0-3]\d)?")  # 202005, as Encar has it.
_ITEM_KEYS = ("url", "src", "name", "title")


def text_of(column: SiteColumn, cell: str) -> str:
    """Returns the cell as a person would have typed it."""
    if column.base_type == "bytea":
        try:
            return bytes.fromhex(cell[2:]).decode()
        except UnicodeDecodeError:
            raise BadListing("is not UTF-8 text") from None
    if column.category == "N" and not cell.isdigit() and (number := Decimal(cell)).is_finite():
        whole, _, fraction = f"{number.normalize():f}".partition(".")
        # Typed, 1.598 would be read as grouped thousands.
        return f"{whole}.{fraction}0" if len(fraction) == 3 else f"{whole}.{fraction}".rstrip(".")
    if cell.startswith('"'):  # A JSON string, which often holds JSON in turn.
        with suppress(msgspec.DecodeError):
            if column.base_type in ("json", "jsonb") or cell[1:2] in ("[", "{"):
                return msgspec.json.decode(cell, type=str)
    return cell


def cell_reader(field: str, unit: Unit, site_map: SiteMap) -> CellReader:
    if field in DATES:
        return partial(_read_moment, field, site_map)
    if field in TRANSLATIONS:
        source = TERM_SOURCES.get(field, "description")
        return partial(_read_translation, field, source, cell_reader(source, unit, site_map))
    if field in HISTORIES:
        return partial(_read_history, field)
    read = reader_for("power_hp", Unit(measure="kw")) if field == "power_kw" else reader_for(field, unit)
    if field in _YEARS:
        return lambda cell: read(_year_and_month(cell))
    if field in ("options", "advert_ids"):
        return lambda cell: read(
            cell if (items := _items(cell)) is None else msgspec.json.encode(items).decode()
        )
    own: dict[str, CellReader] = {
        "photos": partial(_read_photos, site_map.photo_base_url),
        "description": _read_description,
        "status": lambda cell: {field: Status.DRAFT} if cell.lower() == Status.DRAFT else read(cell),
    }
    return own.get(field, read)


class PartlyRead(BadListing):
    def __init__(self, cause: str, facts: Facts) -> None:
        super().__init__(cause)
        self.facts = facts


def _read_moment(field: str, site_map: SiteMap, cell: str) -> Facts:
    if (moment := read_moment(cell, site_map.zone)) is None:
        raise BadListing("is not a date")
    return {field: moment}


def _year_and_month(cell: str) -> str:
    if found := _YEAR_AND_MONTH.fullmatch(cell):
        return f"{found[1]}-{found[2]}"
    return cell[:10] if re.match(r"\d{4}-\d\d-\d\d[ T]", cell) else cell


def _read_description(cell: str) -> Facts:
    """Checks a description and keeps its line breaks.

    An adapter must later read the same text, or the translation is lost.
    """
    plain.read_description(cell)
    return {"description": cell}


def _read_translation(field: str, source: str, read: Callable[[str], Facts], cell: str) -> Facts:
    value = read(cell)[source] or None
    encoded = msgspec.json.encode(value).decode()
    if "\\u0000" in encoded:
        raise BadListing("holds a NUL")
    if field in TERM_SOURCES and has_foreign(encoded):
        raise BadListing("is not translated: it holds Chinese or Korean")
    return {field: value}


def _read_history(field: str, cell: str) -> Facts:
    facts = plain.read_json(field, HISTORIES[field], cell)
    # Decoding passes over the keys that it does not know.
    if unknown := msgspec.json.decode(cell).keys() - set(HISTORIES[field].__struct_fields__):
        known = facts if facts[field] != HISTORIES[field]() else {}
        raise PartlyRead(f"has keys that {field} lacks, such as {min(unknown)[:40]!r}", known)
    return facts


def _read_photos(base_url: str | None, cell: str) -> Facts:
    items = _items(cell)
    if items is None:
        items = re.split(r"[\s,;|]+(?=https?://|/)|\s*[\n|]\s*", cell)
    urls = [_absolute(base_url, item.strip()) for item in items if item.strip()]
    good = [url for url in urls if is_url(url) and len(url) <= max_chars("photos")][:MAX_LIST_ITEMS]
    if len(good) < len(urls):
        cause = "has photos that are no http or https address; for paths, set photo_base_url in the map"
        raise PartlyRead(cause if len(good) < MAX_LIST_ITEMS else "has too many photos", {"photos": good})
    return {"photos": good}


def _absolute(base_url: str | None, path: str) -> str:
    if path.startswith("//"):
        return f"https:{path}"
    try:
        return urljoin(f"{base_url.rstrip('/')}/", path) if base_url and not is_url(path) else path
    except ValueError:
        return path


def _items(cell: str) -> list[str] | None:
    """Returns the items of a list as JSON, Python or Postgres writes it, or None for other text."""
    if not cell.startswith(("[", "{")):
        return None
    try:
        items = msgspec.json.decode(cell)
    except (msgspec.DecodeError, RecursionError):
        if cell.startswith("['") and cell.endswith("']"):  # As Python prints one.
            return cell[2:-2].split("', '")
        if cell.startswith("{") and cell.endswith("}"):
            with suppress(csv.Error):
                return [item for item in next(csv.reader([cell[1:-1]], escapechar="\\")) if item != "NULL"]
        raise BadListing("is broken JSON") from None
    if not isinstance(items, list):
        raise BadListing("is not a list")
    return [_item_text(item) for item in items if item is not None]


def _item_text(item: Any) -> str:
    if isinstance(item, dict):
        item = next((item[key] for key in _ITEM_KEYS if item.get(key)), None)
    if not isinstance(item, str | int):
        raise BadListing(f"has an item that is neither text nor an object with {' or '.join(_ITEM_KEYS)}")
    return str(item)
