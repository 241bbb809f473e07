"""Facts that are each within their bounds, and that no car has together."""

from collections.abc import Collection, Iterator
from datetime import UTC, datetime, timedelta

from tazzz_assets.listings.codes import Fuel, Gearbox
from tazzz_assets.listings.model import CarFacts

# A model year runs at most this far ahead of the day that the car was made.
MAX_MODEL_YEAR_LEAD = 2
# Twice what the strongest road engines give.
MAX_HP_PER_LITRE = 700
_WITHOUT_ENGINE = (Fuel.ELECTRIC, Fuel.HYDROGEN)
_ENGINE_ONLY = (Fuel.PETROL, Fuel.DIESEL, Fuel.LPG, Fuel.PETROL_LPG, Fuel.CNG)


def find_contradiction(car: CarFacts, changed: Collection[str]) -> str | None:
    """Describes a contradiction in which a changed field has a part, starting with the fields' names."""
    for fields, reason in _contradictions(car):
        if not set(fields).isdisjoint(changed):
            return f"{' and '.join(fields)}: {reason}"
    return None


def _contradictions(car: CarFacts) -> Iterator[tuple[tuple[str, ...], str]]:
    if car.fuel in _WITHOUT_ENGINE:
        advice = "clear it, or for a range extender set the fuel to hybrid"
        if car.displacement_cc:
            yield ("displacement_cc", "fuel"), f"{car.fuel} cars have no displacement; {advice}"
        if car.is_turbo:
            yield ("is_turbo", "fuel"), f"{car.fuel} cars have no turbocharger; {advice}"
    if car.hybrid_kind and car.fuel not in (None, Fuel.HYBRID):
        yield ("hybrid_kind", "fuel"), "only a hybrid has a kind; clear it, or set the fuel to hybrid"
    if car.fuel in _ENGINE_ONLY:
        if car.battery_kwh:
            yield ("battery_kwh", "fuel"), f"{car.fuel} cars have no traction battery"
        if car.gearbox is Gearbox.SINGLE_SPEED:
            yield ("gearbox", "fuel"), f"{car.fuel} cars have more than one speed"
    is_sized = car.fuel is None or car.fuel in _ENGINE_ONLY
    if (
        is_sized
        and car.displacement_cc
        and (car.power_hp or 0) * 1000 > car.displacement_cc * MAX_HP_PER_LITRE
    ):
        yield ("power_hp", "displacement_cc", "fuel"), f"no engine gives over {MAX_HP_PER_LITRE} hp a litre"
    if car.year:
        latest = datetime.now(UTC) + timedelta(hours=14)  # In the easternmost time zone.
        if (car.year, car.month or 1) > (latest.year, latest.month):
            yield ("year", "month"), "the date is in the future; a coming year goes in model_year"
        if (car.model_year or 0) > car.year + MAX_MODEL_YEAR_LEAD:
            yield (
                ("model_year", "year"),
                f"a model year is at most {MAX_MODEL_YEAR_LEAD} years after the year",
            )
