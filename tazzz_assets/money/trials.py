"""Pricing a car with facts that a broker knows better or wants to try. Nothing is stored."""

from copy import copy
from decimal import Decimal
from typing import Any

import msgspec
from msgspec import Struct

from tazzz_assets.listings.codes import Fuel, HybridKind, PriceKind, YearBasis
from tazzz_assets.listings.model import Car, Correction
from tazzz_assets.money.drivetrains import drivetrains_of
from tazzz_assets.money.pricing import price_car
from tazzz_assets.money.rates import Rates
from tazzz_assets.vehicles.facts import derive_vehicle
from tazzz_assets.vehicles.table import VehicleTable

_ENGINE_FACTS = frozenset({"fuel", "hybrid_kind", "displacement_cc", "power_hp"})
# These columns describe another one, and do not hold for its new value.
_DEPENDENTS = {
    "price_amount": ("net_price_amount",),
    "price_currency": ("net_price_amount",),
    "fuel": ("hybrid_kind", "hybrid_fuel"),
    "displacement_cc": ("is_displacement_nominal",),
}


class TriedFacts(Struct, kw_only=True):
    """The columns that a trial sets. None leaves the car's own value."""

    country: str | None = None
    price_amount: Decimal | None = None
    price_currency: str | None = None
    year: int | None = None
    month: int | None = None
    year_basis: YearBasis | None = None
    fuel: Fuel | None = None
    hybrid_kind: HybridKind | None = None
    displacement_cc: int | None = None
    power_hp: int | None = None
    power_30min_hp: float | None = None


def try_price(stored: Car | None, facts: TriedFacts, table: VehicleTable, rates: Rates) -> Car:
    """Returns a priced copy of the car with these facts, or a priced car that has only them."""
    car = copy(stored) if stored else Car(platform="", source_id="")
    given = {name: value for name, value in msgspec.structs.asdict(facts).items() if value is not None}
    if facts.hybrid_kind not in (None, HybridKind.MILD):
        given.setdefault("fuel", Fuel.HYBRID)
    if facts.year and not car.year_basis:
        given.setdefault("year_basis", YearBasis.MANUFACTURE)
    # A power from the papers is exact, even where the advert's rounded one looks the same.
    changed = {
        name: value for name, value in given.items() if value != getattr(car, name) or name == "power_hp"
    }
    for dependent in {each for name in changed for each in _DEPENDENTS.get(name, ())} - given.keys():
        setattr(car, dependent, None)
    engine_facts = {name: value for name, value in changed.items() if name in _ENGINE_FACTS}
    if engine_facts:
        # Another country or year does not make it another engine, so those are set afterwards.
        car = _with_engine(_corrected(car, engine_facts), table, is_power_new="power_hp" in changed)
    car = _corrected(car, changed)
    if facts.price_amount:
        car.price_kind = PriceKind.SALE
    price_car(car, rates)
    return car


def _corrected(car: Car, values: dict[str, Any]) -> Car:
    """Sets the values as an operator's corrections, which nothing derived overrules."""
    return msgspec.structs.replace(
        car,
        corrections=(car.corrections or {}) | {name: Correction(value) for name, value in values.items()},
        derived_facts={name: each for name, each in (car.derived_facts or {}).items() if name not in values},
        **values,
    )


def _with_engine(car: Car, table: VehicleTable, *, is_power_new: bool) -> Car:
    """Looks the engines up again. If none fits, what the earlier ones implied stands beside the new facts."""
    again = copy(car)
    derive_vehicle(again, table)
    if again.engines:
        if again.engines != car.engines:
            again.estimated_power_hp = again.estimated_displacement_cc = None
        return again
    if is_power_new and drivetrains_of(car)[0].is_driven_by_motor:
        # The documented 30-minute power is that of another motor.
        car.engines = None
        if "power_30min_hp" in (car.derived_facts or ()):
            car.power_30min_hp = None
    return car
