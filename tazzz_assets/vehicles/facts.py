"""Filling in what a car's model and trim imply. Each such value is marked, with the one that it hides."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import msgspec

from tazzz_assets.listings.codes import Fuel, HybridKind
from tazzz_assets.listings.derived import lift_derived_facts
from tazzz_assets.listings.model import Car, Correction, Engine
from tazzz_assets.vehicles.engine_facts import PLAUSIBLE_DECILITRES, EngineFacts, engine_of
from tazzz_assets.vehicles.lookup import Vehicle, family_of, identify
from tazzz_assets.vehicles.table import VehicleTable

Value = TypeVar("Value")

# Raise it when the rules here or in `lookup` change: every stored car is then derived again.
RULES_VERSION = 1
# From this year makers also write "Hybrid" on 48 V cars, so the word alone overrules no stated fuel.
_MILD_HYBRIDS_SINCE = 2018
_BY_MOTOR = (Fuel.ELECTRIC, Fuel.HYDROGEN)


def derive_vehicle(car: Car, table: VehicleTable) -> Vehicle:
    """Gives a named car its family, generation, engines and implied facts. A second call changes nothing."""
    lift_derived_facts(car)
    facts = engine_of(car)
    vehicle = identify(table, car, facts)
    engines = vehicle.engines
    car.model_family = family_of(table, car.make, car.model)
    car.generation_code = vehicle.generation.code if vehicle.generation else None
    car.size_class = vehicle.model.size_class if vehicle.model else None
    car.engines = engines or None

    only_fuel = vehicle.model.only_fuel if vehicle.model else table.only_fuel_of(car.make)
    if "fuel" not in (car.corrections or ()):
        imply(car, **_drivetrain(car, facts, engines, only_fuel))
    if (
        car.displacement_cc is None
        and car.fuel not in _BY_MOTOR
        and not _is_corrected(car, "displacement_cc")
    ):
        imply(car, **_displacement(facts, engines))
    if car.power_30min_hp is None and car.fuel in (Fuel.HYBRID, *_BY_MOTOR):
        imply(car, power_30min_hp=_agreed(each.power_30min_hp for each in engines))
    return vehicle


def imply(car: Car, **values: Any) -> None:
    """Sets and marks the values that are known and new, unless an operator has corrected their column."""
    for column, value in values.items():
        if value is not None and value != (stated := getattr(car, column)) and not _is_corrected(car, column):
            mark = Correction(msgspec.to_builtins(value), msgspec.to_builtins(stated))
            car.derived_facts = {**(car.derived_facts or {}), column: mark}
            setattr(car, column, value)


def _is_corrected(car: Car, column: str) -> bool:
    return column in (car.corrections or ())


def _agreed(values: Iterable[Value]) -> Value | None:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None


def _drivetrain(
    car: Car, facts: EngineFacts, engines: Sequence[Engine], only_fuel: Fuel | None
) -> dict[str, Fuel | HybridKind | None]:
    if only_fuel in _BY_MOTOR:
        return {"fuel": only_fuel}
    burnt = car.hybrid_fuel or _agreed(each.fuel for each in engines)
    kinds = {each.hybrid_kind for each in engines}
    kind = car.hybrid_kind or _agreed(kinds) or facts.hybrid_kind
    is_open = car.fuel in (None, Fuel.HYBRID)
    if kind is HybridKind.MILD:
        return {"fuel": burnt or facts.named_fuel, "hybrid_kind": kind} if is_open else {}
    is_hybrid_by_table = only_fuel or (kinds and not kinds & {None, HybridKind.MILD})
    is_hybrid_by_trim = facts.fuel is Fuel.HYBRID and (
        is_open or facts.hybrid_kind or (not kinds and facts.year and facts.year < _MILD_HYBRIDS_SINCE)
    )
    if (is_hybrid_by_table and car.fuel not in _BY_MOTOR) or is_hybrid_by_trim:
        if kind is HybridKind.FULL and kinds == {HybridKind.RANGE_EXTENDER}:
            kind = HybridKind.RANGE_EXTENDER  # Platforms call it full if it has no plug.
        return {"fuel": Fuel.HYBRID, "hybrid_kind": kind, "hybrid_fuel": burnt}
    if car.fuel is None and kinds <= {None, HybridKind.MILD}:
        return {"fuel": burnt or facts.fuel}
    return {}


def _displacement(facts: EngineFacts, engines: Sequence[Engine]) -> dict[str, int | bool | None]:
    if cc := _agreed(each.displacement_cc for each in engines):
        is_nominal = all(each.is_displacement_nominal for each in engines)
        return {"displacement_cc": cc, "is_displacement_nominal": is_nominal}
    decilitres = facts.decilitres or _agreed(((each.displacement_cc or 0) + 50) // 100 for each in engines)
    if decilitres is None or decilitres not in PLAUSIBLE_DECILITRES:
        return {}
    return {"displacement_cc": decilitres * 100, "is_displacement_nominal": True}
