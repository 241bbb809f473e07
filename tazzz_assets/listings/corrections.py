"""An operator's corrections. They stay in the row, and every later writer puts them back on top."""

from collections.abc import Collection, Mapping
from typing import Any

import msgspec

from resources.database import Connection
from resources.errors import OperatorError, UsageError
from tazzz_assets.listings.codes import PriceKind
from tazzz_assets.listings.derived import COLUMN_TYPES, apply_corrections
from tazzz_assets.listings.model import Car, Correction
from tazzz_assets.listings.platforms.registry import REGISTRY
from tazzz_assets.listings.storage import decode_cars, lock_revs, update_cars
from tazzz_assets.listings.validation import parse_typed

CORRECTABLE = (
    *("status", "make", "model", "generation", "trim", "year", "month", "model_year", "mileage_km"),
    *("price_amount", "price_currency", "price_kind", "fuel", "hybrid_kind", "displacement_cc", "power_hp"),
    *("battery_kwh", "gearbox", "drive", "body_class", "color", "seats_count", "doors_count"),
    *("steering_side", "country", "city", "vin", "owners_count", "description"),
)
# What must be pinned with a column, or the next import would change its meaning.
COMPANIONS = {
    "price_amount": ("price_kind", "price_currency"),
    "displacement_cc": ("is_displacement_nominal",),
}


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
    touched = _undo(car, reset)
    corrections = dict(car.corrections or {})
    for column, value in (_implied(car, values) | values).items():
        was = corrections[column].was if column in corrections else msgspec.to_builtins(getattr(car, column))
        corrections[column] = Correction(msgspec.to_builtins(value), was)
    car.corrections = corrections or None
    apply_corrections(car)
    update_cars(conn, [car], ["corrections", *(touched | corrections.keys())])
    return corrections


def _value(column: str, text: str) -> Any:
    if not text.strip():
        if column == "status":
            raise UsageError("status cannot be empty.")
        return None
    try:
        return parse_typed(column, COLUMN_TYPES[column], text)
    except ValueError as error:
        raise UsageError(f"{column}: {error}.") from error


def _implied(car: Car, values: Mapping[str, Any]) -> dict[str, Any]:
    implied: dict[str, Any] = {}
    if values.get("price_amount"):
        usual = REGISTRY.get(car.platform).currency if car.platform in REGISTRY else "RUB"
        implied |= {"price_kind": PriceKind.SALE, "price_currency": car.price_currency or usual}
    if values.get("displacement_cc"):
        implied["is_displacement_nominal"] = False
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
