"""An operator's corrections. They stay in the row, and every later writer puts them back on top."""

from collections.abc import Collection, Mapping
from typing import Any

import msgspec

from resources.db.connections import Connection
from resources.errors import OperatorError, UsageError
from tazzz_assets.enrichment.glossary.store import current_glossary
from tazzz_assets.enrichment.glossary.vocabulary import Glossary
from tazzz_assets.enrichment.translation.cars import CORRECTABLE_TERMS, derive_terms
from tazzz_assets.enrichment.translation.names import resolve_names
from tazzz_assets.enrichment.vehicle_facts import VEHICLE_COLUMNS, derive_vehicle_facts
from tazzz_assets.listings.codes import Fuel, PriceKind, Status
from tazzz_assets.listings.derived import COLUMN_TYPES, apply_corrections, lift_derived_facts
from tazzz_assets.listings.model import Car, Correction
from tazzz_assets.listings.storage import decode_cars, lock_revs, update_cars
from tazzz_assets.listings.validation import find_contradiction, parse_typed
from tazzz_assets.platforms.registry import REGISTRY

CORRECTABLE = (
    *("status", "make", "model", "generation", "trim", "year", "month", "model_year", "mileage_km"),
    *("price_amount", "price_currency", "price_kind", "fuel", "hybrid_kind", "displacement_cc", "power_hp"),
    *("battery_kwh", "gearbox", "drive", "body_class", "color", "seats_count", "doors_count"),
    *("steering_side", "country", "city", "vin", "owners_count", "description"),
    *("power_30min_hp", "engine_code", "net_price_amount"),
)
# These are corrected along with a column, or the next import would change its meaning.
COMPANIONS = {
    "price_amount": ("price_kind", "price_currency"),
    "displacement_cc": ("is_displacement_nominal",),
    "fuel": ("hybrid_kind", "hybrid_fuel"),
}
_TITLE_SOURCES = {*CORRECTABLE_TERMS, "generation", "trim", "model_year"}
_FROM_TITLE = (*CORRECTABLE_TERMS, "generation_ru", "trim_ru", "trim_canonical", "untranslated_terms")


def correct_car(
    conn: Connection, car_id: int, typed: Mapping[str, str], reset: Collection[str] = ()
) -> dict[str, Correction]:
    """Sets columns to typed values, an empty one to null, and undoes others. Returns all corrections."""
    if unknown := [column for column in (*typed, *reset) if column not in CORRECTABLE]:
        raise UsageError(f"{unknown[0]!r} cannot be corrected; use {', '.join(CORRECTABLE)}.")
    values = {column: _value(column, text) for column, text in typed.items()}
    if not lock_revs(conn, [car_id]):
        raise OperatorError(f"There is no car {car_id}.")
    cars = decode_cars(conn, [car_id])
    if not cars:
        raise OperatorError(f"The row of car {car_id} is malformed; `tazzz cars show {car_id}` prints it.")
    (car,) = cars
    if car.status is Status.DRAFT and "status" in (*values, *reset):
        raise OperatorError(f"Car {car_id} is an unpublished listing; only moderation changes its status.")
    lift_derived_facts(car)
    # A car that is a hybrid again must not keep the nulls that another fuel pinned.
    is_hybrid_again = values.get("fuel") is Fuel.HYBRID and car.fuel is not Fuel.HYBRID
    touched = _undo(car, (*reset, "fuel") if is_hybrid_again else reset)
    glossary = current_glossary(conn)
    values |= _latin_names(car, values, glossary)
    corrections = dict(car.corrections or {})
    for column, value in (_implied(car, values) | values).items():
        was = corrections[column].was if column in corrections else msgspec.to_builtins(getattr(car, column))
        corrections[column] = Correction(msgspec.to_builtins(value), was)
    car.corrections = corrections or None
    apply_corrections(car)
    if contradiction := find_contradiction(car, values):
        raise UsageError(f"{contradiction}.")
    if _TITLE_SOURCES & {*touched, *values}:
        derive_terms(car, glossary)
        touched.update(_FROM_TITLE)
    derive_vehicle_facts(car, glossary)
    touched.update(VEHICLE_COLUMNS)
    update_cars(conn, [car], ["corrections", *(touched | corrections.keys())])
    return car.corrections or {}


def _value(column: str, text: str) -> Any:
    if not text.strip():
        if column == "status":
            raise UsageError("status cannot be empty.")
        return None
    try:
        value = parse_typed(column, COLUMN_TYPES[column], text)
    except ValueError as error:
        raise UsageError(f"{column}: {error}.") from error
    if value is Status.DRAFT:
        raise UsageError("status: draft is only for visitors' listings; use removed to hide a car.")
    return value


def _latin_names(car: Car, values: Mapping[str, Any], glossary: Glossary) -> dict[str, str]:
    """Returns the catalogue's names for those typed in another script. ASCII stays as it was typed."""
    latin: dict[str, str] = {}
    for column in ("make", "model"):
        if (text := values.get(column)) and not text.isascii():
            make = latin.get("make", values.get("make", car.make))
            names = resolve_names(glossary, *((text, None) if column == "make" else (make, text)))
            latin[column] = getattr(names, column)
            if names.missing or not latin[column]:
                raise UsageError(f"{column}: the glossary does not know {text!r}; type it in Latin letters.")
    return latin


def _implied(car: Car, values: Mapping[str, Any]) -> dict[str, Any]:
    implied: dict[str, Any] = {}
    if values.get("price_amount"):
        usual = REGISTRY.get(car.platform).currency if car.platform in REGISTRY else "RUB"
        implied |= {"price_kind": PriceKind.SALE, "price_currency": car.price_currency or usual}
    if values.get("displacement_cc"):
        implied["is_displacement_nominal"] = False
    if "fuel" in values and values["fuel"] is not Fuel.HYBRID:
        implied |= dict.fromkeys(COMPANIONS["fuel"])
    return implied


def _undo(car: Car, columns: Collection[str]) -> set[str]:
    corrections = dict(car.corrections or {})
    undone = {
        each for column in columns for each in (column, *COMPANIONS.get(column, ()))
    } & corrections.keys()
    for column in undone:
        setattr(car, column, msgspec.convert(corrections.pop(column).was, COLUMN_TYPES[column]))
    car.corrections = corrections
    return undone
