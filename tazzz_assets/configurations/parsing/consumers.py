"""The two readers of a stored sheet, the served sheet and the engine's figures, and the keys that they read.

The diet keeps these keys; a test fails on a read of any other. A path leads from a column's root to a leaf,
and a list takes no step of its own. The `_ru` copies are read by the paths of their originals.
"""

import re
from decimal import Decimal
from typing import Any, NamedTuple

import msgspec

from tazzz_assets.configurations.parsing import autohome, dongchedi
from tazzz_assets.configurations.parsing.schema import MASK, SheetSource, SpecSheet, mapping, source_of, text
from tazzz_assets.enrichment.glossary.vocabulary import Glossary
from tazzz_assets.enrichment.sheet_figures import EngineFigures, is_driven_by_motor
from tazzz_assets.listings.validation import BOUNDS
from tazzz_assets.platforms import chinese

# The values that are read, by DongCheDi's key, with Autohome's labels for the same.
LABELS_BY_KEY = {
    "fuel_form": ("能源类型", "燃料形式"),
    "cylinder_volume_ml": ("排量(mL)",),
    "engine_description": ("发动机",),
    "engine_max_horsepower": ("最大马力(Ps)",),
    "engine_max_power": ("最大功率(kW)",),
    "total_electric_power": ("电动机总功率(kW)", f"电动机总{MASK}(kW)"),
}
_KW_PER_HP = Decimal("0.73549875")
_FIGURE = re.compile(r"[0-9]{1,5}(?:\.[0-9]{1,2})?")

ANY_KEY = "*"
KeyPath = tuple[str, ...]


def engine_figures(config: Any) -> EngineFigures:
    """Returns the sheet's fuel, exact power and displacement, or no figure if it names no fuel.

    The power is the motors' where only they turn the wheels, else the engine's.
    """
    stated = _stated(config)
    fuel = EngineFigures(**chinese.fuel(stated["fuel_form"]))
    if fuel.fuel is None:
        return EngineFigures()
    if is_driven_by_motor(fuel.fuel, fuel.hybrid_kind):
        kw, hp = _figure(stated["total_electric_power"], "power_kw"), None
    else:
        kw = _figure(stated["engine_max_power"], "power_kw")
        described = chinese.power_hp(stated["engine_description"])
        hp = _figure(stated["engine_max_horsepower"] or text(described), "power_hp")
    if kw and hp and abs(kw / _KW_PER_HP - hp) >= 1:
        kw = None  # They disagree, and the landed price would ignore it.
    hp = hp or (kw and _figure(str(round(kw / _KW_PER_HP)), "power_hp"))
    cc = _figure(stated["cylinder_volume_ml"], "displacement_cc")
    return fuel._replace(
        power_hp=round(hp) if hp else None,
        power_kw=float(kw) if kw and hp else None,
        displacement_cc=round(cc) if cc else None,
    )


def _stated(config: Any) -> dict[str, str]:
    if source_of(config) is SheetSource.DONGCHEDI:
        return {key: text(mapping(config["info"].get(key)).get("value")).strip() for key in LABELS_BY_KEY}
    values = {label: value for label, value in autohome.stated_values(config).items() if MASK not in value}
    return {key: next(filter(None, map(values.get, labels)), "") for key, labels in LABELS_BY_KEY.items()}


def _figure(stated: str, column: str) -> Decimal | None:
    least, most = BOUNDS[column]
    return Decimal(stated) if _FIGURE.fullmatch(stated) and least <= float(stated) <= most else None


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
    if source_of(config) is SheetSource.AUTOHOME:
        return autohome.build_sheet(config, config_ru, glossary)
    return dongchedi.build_sheet(config, properties, config_ru, properties_ru, glossary)


def served_sheet(
    config: Any, properties: Any, config_ru: Any, properties_ru: Any, glossary: Glossary
) -> bytes:
    """Returns the reply's body, from the four columns as parsed JSON or None. Raises `BadSheet`."""
    return msgspec.json.encode(build_sheet(config, properties, config_ru, properties_ru, glossary))
