"""The enricher that gives a car the exact power and displacement of its spec sheet.

Only gaps and nominal litres are filled. The car records what it took, so those figures follow the sheet.
"""

from collections.abc import Sequence
from copy import copy
from typing import Any, NamedTuple

import msgspec

from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_value, load_queries
from tazzz_assets.enrichment.enricher import Enricher
from tazzz_assets.enrichment.glossary.store import current_glossary
from tazzz_assets.enrichment.vehicle_facts import VEHICLE_COLUMNS, derive_vehicle_facts
from tazzz_assets.listings.codes import Fuel, HybridKind
from tazzz_assets.listings.derived import (
    lift_corrections,
    lift_derived_facts,
    lift_sheet_figures,
    restore_corrections,
)
from tazzz_assets.listings.model import Car, Correction, TakenFromSheet
from tazzz_assets.platforms.adapter import USUAL_SHEET_SOURCE
from tazzz_assets.platforms.registry import REGISTRY

QUERIES = load_queries(__file__)
_OTHER_SOURCES = " ".join(
    f"WHEN '{each.code}' THEN '{each.sheet_source}'"
    for each in REGISTRY
    if each.sheet_source != USUAL_SHEET_SOURCE
)
SOURCE_OF_CAR = f"CASE platform {_OTHER_SOURCES} ELSE '{USUAL_SHEET_SOURCE}' END"
# Merging takes litres this close for a rounding of the exact figure; any further is another engine.
SAME_ENGINE_CC = 100

_SHEET_OF_CAR = (
    "SELECT FROM configuration_figures AS sheet"
    f" WHERE sheet.config_car_id = parsed_cars.config_car_id AND sheet.source = {SOURCE_OF_CAR}"
)
_HAS_GAPS = (
    f"config_car_id IS NOT NULL AND EXISTS ({_SHEET_OF_CAR}"
    " AND (sheet.power_hp IS NOT NULL AND parsed_cars.power_hp IS NULL"
    " OR sheet.power_kw IS NOT NULL AND parsed_cars.power_kw IS NULL"
    " AND parsed_cars.power_hp = sheet.power_hp"
    " OR sheet.displacement_cc IS NOT NULL"
    " AND (parsed_cars.displacement_cc IS NULL OR is_displacement_nominal"
    " OR derived_facts ? 'displacement_cc')))"
)


class EngineFigures(NamedTuple):
    fuel: Fuel | None = None
    hybrid_kind: HybridKind | None = None
    hybrid_fuel: Fuel | None = None
    power_hp: int | None = None
    power_kw: float | None = None
    displacement_cc: int | None = None


_COLUMNS = (*EngineFigures._fields, "is_displacement_nominal")
# A correction may make the sheet one of another engine, and undoing one may leave no fuel.
_MAY_BE_OUTDATED = (
    "taken_from_sheet IS NOT NULL AND (fuel IS NULL OR derived_facts -> 'fuel' -> 'was' = 'null'"
    " OR corrections ?| ARRAY['fuel', 'hybrid_kind', 'displacement_cc']"
    f" OR NOT EXISTS ({_SHEET_OF_CAR}"
    f" AND jsonb_build_array({', '.join(EngineFigures._fields)}) = taken_from_sheet -> 'sheet'))"
)


def is_driven_by_motor(fuel: Fuel | None, hybrid_kind: HybridKind | None) -> bool:
    return hybrid_kind is HybridKind.RANGE_EXTENDER or fuel in (Fuel.ELECTRIC, Fuel.HYDROGEN)


def give_sheet_figures(conn: Connection, cars: Sequence[Car]) -> None:
    """Gives the cars their sheets' figures in place, after removing what an earlier sheet gave them.

    A sheet is believed over the table of vehicles, so the implied facts are removed too.
    """
    for car in cars:
        lift_derived_facts(car)
        if car.taken_from_sheet:
            lift_corrections(car, _COLUMNS)
            lift_sheet_figures(car)
            restore_corrections(car, _COLUMNS)
    if not (ids := [car.config_car_id for car in cars if car.config_car_id]):
        return
    rows = fetch_rows(conn, QUERIES["read"], {"ids": ids})
    by_key = {(row.config_car_id, row.source): _figures_of(row) for row in rows}
    for car in cars:
        if figures := by_key.get((car.config_car_id, REGISTRY.sheet_source(car.platform))):
            own = copy(car)
            apply_figures(car, figures)
            car.taken_from_sheet = _taken_from(figures, car, own)


def _figures_of(row: Any) -> EngineFigures:
    return msgspec.convert([getattr(row, name) for name in EngineFigures._fields], EngineFigures)


def _taken_from(sheet: EngineFigures, car: Car, own: Car) -> TakenFromSheet | None:
    taken = {column for column in _COLUMNS if getattr(car, column) != getattr(own, column)}
    if "is_displacement_nominal" in taken:  # The exact figure may equal the nominal one.
        taken.add("displacement_cc")
    columns = {
        column: Correction(*msgspec.to_builtins([getattr(car, column), getattr(own, column)]))
        for column in taken
    }
    return TakenFromSheet(msgspec.to_builtins(list(sheet)), columns) if columns else None


def apply_figures(car: Car, sheet: EngineFigures) -> None:
    """Fills the car's gaps from the sheet, unless the sheet describes another engine."""
    corrected = car.corrections or {}
    # The landed price reads a power by the kind of drive, so that comes along.
    takes_fuel = not corrected.keys() & {"fuel", "hybrid_kind", "hybrid_fuel"} and (
        car.fuel is None or (car.fuel is sheet.fuel and car.hybrid_kind is None)
    )
    by_motor = is_driven_by_motor(sheet.fuel, sheet.hybrid_kind)
    if sheet.fuel is None or not (takes_fuel or by_motor == is_driven_by_motor(car.fuel, car.hybrid_kind)):
        return
    stated_cc, exact_cc = car.displacement_cc, sheet.displacement_cc
    burnt = {car.hybrid_fuel or car.fuel, sheet.hybrid_fuel or sheet.fuel} - {None, Fuel.HYBRID}
    if Fuel.DIESEL in burnt and len(burnt) > 1:
        return
    if stated_cc and car.fuel is None and sheet.fuel is Fuel.ELECTRIC:
        return
    if stated_cc and exact_cc and abs(stated_cc - exact_cc) >= SAME_ENGINE_CC:
        return

    if takes_fuel:
        car.fuel, car.hybrid_kind = sheet.fuel, sheet.hybrid_kind
        car.hybrid_fuel = car.hybrid_fuel or sheet.hybrid_fuel
    is_inexact = car.displacement_cc is None or car.is_displacement_nominal
    if sheet.displacement_cc and is_inexact and "displacement_cc" not in corrected:
        car.displacement_cc, car.is_displacement_nominal = sheet.displacement_cc, False
    if sheet.power_hp and "power_hp" not in corrected and car.power_hp in (None, sheet.power_hp):
        car.power_hp, car.power_kw = sheet.power_hp, car.power_kw or sheet.power_kw


def _enrich(conn: Connection, cars: Sequence[Car]) -> None:
    give_sheet_figures(conn, cars)
    glossary = current_glossary(conn)
    for car in cars:
        derive_vehicle_facts(car, glossary)


SHEET_FIGURES = Enricher(
    name="sheet_figures",
    description="The exact power and displacement of a car's spec sheet, where its listing has neither.",
    columns=tuple(dict.fromkeys((*_COLUMNS, "taken_from_sheet", "corrections", *VEHICLE_COLUMNS))),
    needed_where=f"{_HAS_GAPS} OR {_MAY_BE_OUTDATED}",
    start=lambda conn, settings: lambda cars: _enrich(conn, cars),
    inputs=lambda conn, settings: fetch_value(conn, QUERIES["digest"]),
    upstream_assets=("configuration_figures",),
)
