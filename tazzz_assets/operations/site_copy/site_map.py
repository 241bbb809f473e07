"""The map file, which says what the names of an existing site's columns, values and units do not."""

import json
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec
from msgspec import Meta, Struct, field

from resources.errors import UsageError
from resources.files.disk import MB
from resources.files.text import UnreadableFile, decode_text
from tazzz_assets.ingest.plain_table.headings import measures_of
from tazzz_assets.ingest.plain_table.units import Unit, unit_of
from tazzz_assets.listings.validation import is_url
from tazzz_assets.operations.site_copy.columns import our_name
from tazzz_assets.platforms.registry import REGISTRY

MAX_MAP_BYTES = MB

_TEN_THOUSANDS = {"man-won": "만 KRW", "wan-yuan": "万 CNY", "wan-km": "万 km"}


class TableMap(Struct, forbid_unknown_fields=True):
    schema: str | None = None
    table: str | None = None  # Empty: do not copy this table.
    columns: dict[str, str] = {}  # Theirs to ours. Empty: leave it unmapped.
    values: dict[str, dict[str, str]] = {}  # By our column, their value to ours. Empty: missing.
    units: dict[str, str | dict[str, str]] = {}  # By our column: a unit, or one for each platform.


class SiteMap(Struct, forbid_unknown_fields=True):
    time_zone: str | None = None
    platform: str | None = None  # The platform of the rows that name none.
    photo_base_url: str | None = None
    id_headroom: Annotated[int, Meta(ge=1000, le=10**12)] = 10_000_000
    cars: TableMap = field(default_factory=TableMap)
    configurations: TableMap = field(default_factory=TableMap)

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone or "UTC")


def read_map(path: Path | None) -> SiteMap:
    if path is None:
        return SiteMap()
    try:
        with path.open("rb") as file:
            content = file.read(MAX_MAP_BYTES + 1)
        return _checked(msgspec.convert(_parsed(content), SiteMap, strict=False))
    except OSError as error:
        raise UsageError(f"Cannot read the map {path}: {error.strerror}.") from None
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise UsageError(f"The map {path} is wrong: {error}.") from None


def _parsed(content: bytes) -> Any:
    if len(content) > MAX_MAP_BYTES:
        raise ValueError("it is larger than 1 MB")
    # A few words are too little to tell a code page by, and a wrong guess would map nothing.
    try:
        text = "\n".join(decode_text(content, candidates=()).splitlines())
    except UnreadableFile:
        raise ValueError("save it as UTF-8") from None
    if not text.strip():
        raise ValueError("it is empty")
    if text.lstrip().startswith("{"):
        return json.loads(text, object_pairs_hook=_without_repeats)
    return tomllib.loads(text)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    document: dict[str, Any] = {}
    for key, value in pairs:
        if document.setdefault(key, value) != value:
            raise ValueError(f"{key!r} is given twice")
    return document


def _checked(site_map: SiteMap) -> SiteMap:
    msgspec.json.encode(site_map)  # This refuses half a surrogate pair.
    try:
        _ = site_map.zone
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"time_zone {site_map.time_zone!r} is no name such as Europe/Moscow") from None
    if site_map.platform is not None:
        REGISTRY.get(site_map.platform)
    if site_map.photo_base_url is not None and not is_url(site_map.photo_base_url):
        raise ValueError("photo_base_url is not an http or https address")
    if site_map.configurations.units:
        raise ValueError("configurations have no units")
    return site_map


def value_maps(section: str, table_map: TableMap, fields: Collection[str]) -> dict[str, dict[str, str]]:
    """Returns the map's values by our column, with the site's values in lower case."""
    return {
        _mapped(f"{section}.values", name, fields): {
            theirs.strip().casefold(): ours.strip() for theirs, ours in values.items()
        }
        for name, values in table_map.values.items()
    }


def units_of(table_map: TableMap, fields: Collection[str]) -> dict[tuple[str, str | None], Unit]:
    """Returns the map's units by our column and the platform."""
    units: dict[tuple[str, str | None], Unit] = {}
    for name, given in table_map.units.items():
        field = _mapped("cars.units", name, fields)
        by_platform = dict.fromkeys(REGISTRY.codes, given) if isinstance(given, str) else given
        for platform, text in by_platform.items():
            if platform not in REGISTRY:
                raise UsageError(f"The map's cars.units: {platform!r} is not {', '.join(REGISTRY.codes)}.")
            unit = unit_of(_TEN_THOUSANDS.get(text.strip().lower(), text))
            if unit is None or not measures_of(field) or unit.measure not in (None, *measures_of(field)):
                raise UsageError(f"The map's cars.units: {text!r} is no unit of {field}.")
            units[field, platform] = unit
    return units


def _mapped(section: str, name: str, fields: Collection[str]) -> str:
    if our_name(name) not in fields:
        raise UsageError(
            f"The map's {section} names {name!r}, which no column fills; use our name for the column."
        )
    return our_name(name)
