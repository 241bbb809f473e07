"""The age, power and engine size that customs would be told, estimated from an advert.

The trigger forget_prices lists the columns that are read here and in `pricing`.
"""

from datetime import date
from decimal import Decimal
from typing import NamedTuple

from tazzz_assets.listings.codes import BodyClass, Fuel, HybridKind, YearBasis
from tazzz_assets.listings.landed import ESTIMATED_POWER_MARGIN, Assumption, Obstacle
from tazzz_assets.listings.model import Car

KW_PER_HP = Decimal("0.73549875")
MAX_MONTHS_TO_REGISTRATION = 6
# Adverts do not give the 30-minute power of a motor.
MOTOR_MARGIN = Decimal("0.1")
# Customs takes this share of the peak for the 30-minute power where no document states it.
THIRTY_MINUTE_SHARE = Decimal("0.45")
# An advert may state a hybrid's engine alone, to which customs adds the motors.
MAX_MOTOR_SHARE = Decimal("0.5")
# No series engine this small is known to pass the first power boundary.
SMALL_ENGINE_CC = 1000
SMALL_ENGINE_MAX_HP = 160
# A row typed by hand may hold any number.
_YEARS = range(1885, 2200)


class CustomsInputs(NamedTuple):
    """A car's inputs to customs. Each list has the likely value first, then the plausible extremes."""

    made_on: list[date]
    hp: list[Decimal]
    engine_cc: list[int | None]  # None for a car that a motor drives.
    assumptions: list[Assumption]

    @property
    def obstacles(self) -> list[Obstacle]:
        needed = {
            Obstacle.NO_AGE: self.made_on,
            Obstacle.NO_DISPLACEMENT: self.engine_cc,
            Obstacle.NO_POWER: self.hp,
        }
        return [obstacle for obstacle, values in needed.items() if not values]


def customs_inputs(car: Car) -> CustomsInputs:
    assumed: list[Assumption] = []
    if car.body_class in (BodyClass.PICKUP, BodyClass.VAN):
        assumed.append(Assumption.PASSENGER_CAR)
    return CustomsInputs(_made_on(car, assumed), _hp(car, assumed), _engine_cc(car, assumed), assumed)


def _is_driven_by_motor(car: Car) -> bool:
    is_series_hybrid = car.fuel is Fuel.HYBRID and car.hybrid_kind is HybridKind.RANGE_EXTENDER
    return is_series_hybrid or car.fuel in (Fuel.ELECTRIC, Fuel.HYDROGEN)


def _displacement_cc(car: Car) -> int:
    return car.displacement_cc or car.estimated_displacement_cc or 0


def _made_on(car: Car, assumed: list[Assumption]) -> list[date]:
    if car.year is None or car.year not in _YEARS:
        if car.model_year is None or car.model_year not in _YEARS:
            return []
        # A model year starts in the summer before, and in China stays on sale through the year after.
        assumed.append(Assumption.AGE_FROM_MODEL_YEAR)
        return [date(car.model_year, 7, 1), date(car.model_year - 1, 7, 1), date(car.model_year + 1, 12, 15)]
    if car.month:
        likely = earliest = latest = date(car.year, car.month, 15)
    else:
        assumed.append(Assumption.MONTH_UNKNOWN)
        likely, earliest, latest = date(car.year, 7, 1), date(car.year, 1, 15), date(car.year, 12, 15)
    if car.year_basis is not YearBasis.MANUFACTURE:
        assumed.append(Assumption.AGE_FROM_REGISTRATION)
        year, month_index = divmod(earliest.year * 12 + earliest.month - 1 - MAX_MONTHS_TO_REGISTRATION, 12)
        earliest = earliest.replace(year, month_index + 1)
    return [likely, earliest, latest]


def _stated_kw(car: Car) -> Decimal | None:
    """Returns the stated kilowatts, unless a later or corrected horsepower contradicts them."""
    kw = Decimal(str(car.power_kw or 0))
    is_corrected = "power_hp" in (car.corrections or ())
    return (
        kw
        if kw > 0 and car.power_hp and not is_corrected and abs(kw / KW_PER_HP - car.power_hp) < 1
        else None
    )


def _hp(car: Car, assumed: list[Assumption]) -> list[Decimal]:
    likely = Decimal(car.power_hp or car.estimated_power_hp or 0)
    is_parallel_hybrid = car.fuel is Fuel.HYBRID and car.hybrid_kind is not HybridKind.MILD
    if likely <= 0:
        is_small = 0 < _displacement_cc(car) <= SMALL_ENGINE_CC
        if not is_small or is_parallel_hybrid or _is_driven_by_motor(car):
            return []
        assumed.append(Assumption.SMALL_ENGINE)
        return [Decimal(SMALL_ENGINE_MAX_HP)]
    below = above = Decimal(0)
    if stated_kw := _stated_kw(car):
        likely = (stated_kw / KW_PER_HP).quantize(Decimal("0.1"))
        if stated_kw == int(stated_kw):  # An advert's 118 may be the papers' 117.6.
            below = above = Decimal("0.5") / stated_kw
    if not car.power_hp:
        assumed.append(Assumption.POWER_ESTIMATED)
        below = above = ESTIMATED_POWER_MARGIN
    if _is_driven_by_motor(car):
        assumed.append(Assumption.POWER_FROM_PEAK)
        likely, below, above = likely * THIRTY_MINUTE_SHARE, below + MOTOR_MARGIN, above + MOTOR_MARGIN
    elif is_parallel_hybrid:
        assumed.append(Assumption.POWER_OF_HYBRID)
        below, above = below + MOTOR_MARGIN, above + MAX_MOTOR_SHARE
    return [likely, likely * (1 - below), likely * (1 + above)]


def _engine_cc(car: Car, assumed: list[Assumption]) -> list[int | None]:
    if _is_driven_by_motor(car):
        return [None]
    cc = _displacement_cc(car)
    if cc <= 0:
        return []
    if car.fuel is None:
        assumed.append(Assumption.FUEL_UNKNOWN)
    if not car.displacement_cc:
        assumed.append(Assumption.DISPLACEMENT_ESTIMATED)
    elif car.is_displacement_nominal:
        assumed.append(Assumption.DISPLACEMENT_NOMINAL)
    # Engines are built to stay within the round figure: a "2.0" has 1,998 cc, so it needs no range.
    return [cc]
