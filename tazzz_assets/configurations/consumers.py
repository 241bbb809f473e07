"""Who reads a stored sheet, and which keys. The diet keeps these; a test fails on a read of any other.

A path leads from a column's root to a leaf. A list takes no step of its own. The `_ru` copies are read
by the paths of their originals.
"""

from typing import Any, NamedTuple

import msgspec

from tazzz_assets.configurations import autohome, dongchedi
from tazzz_assets.configurations.figures import LABELS_BY_KEY, engine_figures
from tazzz_assets.configurations.schema import SpecSheet
from tazzz_assets.configurations.shapes import BadSheet, Source, source_of
from tazzz_assets.enrichment.glossary import Glossary

__all__ = ["ANY_KEY", "CONSUMERS", "BadSheet", "Consumer", "KeyPath", "engine_figures", "served_sheet"]

ANY_KEY = "*"
KeyPath = tuple[str, ...]


class Consumer(NamedTuple):
    name: str
    config_paths: tuple[KeyPath, ...]
    properties_paths: tuple[KeyPath, ...] = ()


def _paths(*dotted: str) -> tuple[KeyPath, ...]:
    return tuple(tuple(path.split(".")) for path in dotted)


_AUTOHOME_LINES = _paths("paramtypeitems.paramitems.name", "paramtypeitems.paramitems.valueitems.value")

SERVED_SHEET = Consumer(
    "served_sheet",
    config_paths=(
        *_paths("car_id", "car_name", "car_year", "brand_name", "series_name", "official_price"),
        *_paths("info.*.value", "info.*.icon_type", "info.*.config_price"),
        *_paths("specid", "paramtypeitems.name"),
        *_AUTOHOME_LINES,
    ),
    properties_paths=_paths("text", "key", "type", "sub_list.text", "sub_list.key"),
)
ENGINE_FIGURES = Consumer(
    "engine_figures", config_paths=(*(("info", key, "value") for key in LABELS_BY_KEY), *_AUTOHOME_LINES)
)
CONSUMERS = (SERVED_SHEET, ENGINE_FIGURES)


def build_sheet(
    config: Any, properties: Any, config_ru: Any, properties_ru: Any, glossary: Glossary
) -> SpecSheet:
    if source_of(config) is Source.AUTOHOME:
        return autohome.build_sheet(config, config_ru, glossary)
    return dongchedi.build_sheet(config, properties, config_ru, properties_ru, glossary)


def served_sheet(
    config: Any, properties: Any, config_ru: Any, properties_ru: Any, glossary: Glossary
) -> bytes:
    """The reply's body, from the four columns as parsed JSON or None. Raises `BadSheet`."""
    return msgspec.json.encode(build_sheet(config, properties, config_ru, properties_ru, glossary))
