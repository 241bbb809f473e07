"""The map's values and units, checked against the columns that are mapped."""

from collections.abc import Collection

from resources.errors import UsageError
from tazzz_assets.ingest.plain_table.headings import measures_of
from tazzz_assets.ingest.plain_table.units import Unit, unit_of
from tazzz_assets.operations.site_copy.columns import our_name
from tazzz_assets.operations.site_copy.site_map import TableMap
from tazzz_assets.platforms.registry import REGISTRY

_TEN_THOUSANDS = {"man-won": "만 KRW", "wan-yuan": "万 CNY", "wan-km": "万 km"}


def value_maps(section: str, table_map: TableMap, fields: Collection[str]) -> dict[str, dict[str, str]]:
    """By our column. Their values are in lower case."""
    return {
        _mapped(f"{section}.values", name, fields): {
            theirs.strip().casefold(): ours.strip() for theirs, ours in values.items()
        }
        for name, values in table_map.values.items()
    }


def units_of(table_map: TableMap, fields: Collection[str]) -> dict[tuple[str, str | None], Unit]:
    """By our column and the platform."""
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
