"""The power and engine size that customs would be told, for each engine that a car may have.

The trigger forget_prices lists the columns that are read here.
"""

from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct

from tazzz_assets.listings.codes import Fuel, HybridKind
from tazzz_assets.listings.landed import ESTIMATED_POWER_MARGIN, Assumption
from tazzz_assets.listings.model import Car, Engine
from tazzz_assets.listings.validation import BOUNDS
from tazzz_assets.vehicles.engine_facts import KOREA, market_of
from tazzz_assets.vehicles.lookup import POWER_TOLERANCE, is_same_power

KW_PER_HP = Decimal("0.73549875")
PREFERENTIAL_MAX_HP = 160
# Makers advertise an engine of this power as 160 hp, although the preferential fee ends at 117.68 kW.
ROUNDED_KW = 118
# No series engine this small is known to pass the first power boundary.
SMALL_ENGINE_CC = 1000
BY_MOTOR = (Fuel.ELECTRIC, Fuel.HYDROGEN)


class Span(NamedTuple):
    """An uncertain figure: its likely value and its plausible ends."""

    likely: Decimal
    low: Decimal
    high: Decimal

    @classmethod
    def around(cls, value: Decimal | float, margin: Decimal = Decimal(0)) -> "Span":
        likely = Decimal(str(value))
        return cls(likely, likely * (1 - margin), likely * (1 + margin))

    def times(self, other: "Span") -> "Span":
        return Span(*(one * two for one, two in zip(self, other, strict=True)))

    def plus(self, other: "Span") -> "Span":
        return Span(*(one + two for one, two in zip(self, other, strict=True)))


# Customs takes 45% of the peak where no document states the 30-minute power. The ends are those of tests.
THIRTY_MINUTE_SHARE = Span(Decimal("0.45"), Decimal("0.25"), Decimal("0.54"))
# What unknown motors add to a hybrid's engine: a Sonata's add 13%, and a Prius's 33%.
MOTOR_SHARE = Span(Decimal("0.2"), Decimal("0.05"), Decimal("0.5"))
# An advert may state the whole system's power, of which the engine has only a part.
ENGINE_SHARE_OF_STATED = Span(Decimal(1), Decimal("0.7"), Decimal(1))


class Drivetrain(NamedTuple):
    """One engine that a car may have, as customs would count it. None stands for unknown."""

    fuel: Fuel | None  # `hybrid` for every kind but the mild one.
    is_driven_by_motor: bool
    engine_cc: int | None
    hp: Span | None
    motor_hp: Decimal | None  # The part of the likely power that a parallel hybrid's motors add.
    assumptions: list[Assumption]


class _Motor(Struct, frozen=True):
    """All that a car's drivetrains depend on. Cars of one version share it."""

    engines: tuple[Engine, ...]
    corrected: tuple[str, ...]  # Both are names of columns.
    derived: tuple[str, ...]
    country: str | None
    fuel: Fuel | None
    hybrid_kind: HybridKind | None
    displacement_cc: int | None
    is_displacement_nominal: bool | None
    estimated_displacement_cc: int | None
    power_hp: int | None
    power_kw: float | None
    power_30min_hp: float | None
    estimated_power_hp: int | None


_plain_columns = attrgetter(*_Motor.__struct_fields__[3:])


def drivetrains_of(car: Car) -> Sequence[Drivetrain]:
    """Returns the drivetrains that the car may have, the likely one first. Cars share the result."""
    engines, corrected, derived = car.engines or (), car.corrections or (), car.derived_facts or ()
    return _drivetrains(_Motor(tuple(engines), tuple(corrected), tuple(derived), *_plain_columns(car)))


@lru_cache(maxsize=10_000)
def _drivetrains(car: _Motor) -> Sequence[Drivetrain]:
    engines = [each for each in car.engines if _suits_fuel(each, car)]
    estimate = _estimated_hp(car)
    if estimate:
        engines.sort(key=lambda each: not _is_near(estimate, each.power_hp))
    found = [_drivetrain(car, each) for each in engines]
    if not engines or (estimate and not _is_near(estimate, engines[0].power_hp)):
        own = _drivetrain(car, None)
        if not engines or own.engine_cc:
            found.insert(0, own)
    return tuple(found)


def _suits_fuel(engine: Engine, car: _Motor) -> bool:
    """Tells whether the car's fuel allows the engine. An operator's correction may rule out the table's."""
    if car.fuel in BY_MOTOR:
        return engine.fuel in BY_MOTOR or engine.hybrid_kind is HybridKind.RANGE_EXTENDER
    is_plain = engine.hybrid_kind in (None, HybridKind.MILD)
    return car.fuel is None or (engine.fuel not in BY_MOTOR and (is_plain or car.fuel is Fuel.HYBRID))


def _drivetrain(car: _Motor, engine: Engine | None) -> Drivetrain:
    assumed: list[Assumption] = []
    kind = car.hybrid_kind if car.fuel is Fuel.HYBRID else None
    kind = kind or (engine.hybrid_kind if engine else None)
    fuel = car.fuel or (engine.fuel if engine else None)
    if fuel in BY_MOTOR or kind is HybridKind.RANGE_EXTENDER:
        peak = _peak_hp(car, engine)
        hp = _thirty_minute_hp(car, engine, peak, assumed)
        is_by_rule = Assumption.POWER_FROM_PEAK in assumed
        if hp and peak and is_by_rule and engine is None and market_of(car.country) == "EU":
            # European papers give the 30-minute power, and some sellers copy that into the advert.
            assumed.append(Assumption.POWER_MAY_BE_CONTINUOUS)
            hp = hp._replace(high=peak.high)
        return Drivetrain(fuel if fuel in BY_MOTOR else Fuel.HYBRID, True, None, hp, None, assumed)
    if fuel is None:
        assumed.append(Assumption.FUEL_UNKNOWN)
    cc, hp = _engine_cc(car, engine, assumed), _engine_hp(car, engine, assumed)
    if kind is HybridKind.MILD or (kind is None and fuel is not Fuel.HYBRID):
        if hp is None and cc and cc <= SMALL_ENGINE_CC:
            assumed.append(Assumption.SMALL_ENGINE)
            hp = Span.around(PREFERENTIAL_MAX_HP)
        return Drivetrain(fuel, False, cc, hp, None, assumed)
    if hp is None:
        return Drivetrain(Fuel.HYBRID, False, cc, None, None, assumed)
    peak = Span.around(engine.motor_hp) if engine and engine.motor_hp else None
    motors = _thirty_minute_hp(car, engine, peak, assumed)
    if motors is None:
        assumed.append(Assumption.POWER_OF_HYBRID)
        if not (engine and engine.power_hp):
            hp = hp.times(ENGINE_SHARE_OF_STATED)
        motors = hp.times(MOTOR_SHARE)
    return Drivetrain(Fuel.HYBRID, False, cc, hp.plus(motors), motors.likely, assumed)


def _engine_cc(car: _Motor, engine: Engine | None, assumed: list[Assumption]) -> int | None:
    stated = max(car.displacement_cc or 0, 0)
    is_exact = stated and (not car.is_displacement_nominal or "displacement_cc" in car.corrected)
    if engine and engine.displacement_cc and not is_exact:
        if engine.is_displacement_nominal:
            assumed.append(Assumption.DISPLACEMENT_NOMINAL)
        else:
            assumed.append(Assumption.DISPLACEMENT_FROM_TABLE)
        return engine.displacement_cc
    if stated:
        if car.is_displacement_nominal:
            # Engines are built to stay within the round figure: a "2.0" has 1,998 cc, so it needs no range.
            assumed.append(Assumption.DISPLACEMENT_NOMINAL)
        elif "displacement_cc" in car.derived:
            assumed.append(Assumption.DISPLACEMENT_FROM_TABLE)
        return stated
    if (car.estimated_displacement_cc or 0) <= 0:
        return None
    assumed.append(Assumption.DISPLACEMENT_ESTIMATED)
    return car.estimated_displacement_cc


def _engine_hp(car: _Motor, engine: Engine | None, assumed: list[Assumption]) -> Span | None:
    """Returns the power of the combustion engine alone."""
    stated, estimate = _stated_hp(car), _estimated_hp(car)
    if engine and engine.power_hp and (stated is None or _states_more_than_engine(car, engine)):
        assumed.append(Assumption.POWER_FROM_TABLE)
        rated = Span.around(engine.power_hp)
        if estimate and _is_near(estimate, engine.power_hp):
            # Like cars state a slightly different figure, which may lie across a boundary.
            return Span(
                Decimal(estimate), min(rated.low, Decimal(estimate)), max(rated.high, Decimal(estimate))
            )
        return rated
    if estimate:
        assumed.append(Assumption.POWER_ESTIMATED)
        return Span.around(estimate, ESTIMATED_POWER_MARGIN)
    if stated and engine and stated.high == PREFERENTIAL_MAX_HP and _is_rounded_from_kw(car):
        assumed.append(Assumption.POWER_ROUNDED)
        return stated._replace(high=ROUNDED_KW / KW_PER_HP)
    return stated


def _is_rounded_from_kw(car: _Motor) -> bool:
    """Tells whether the papers may have kilowatts that the advert lacks. Korea's have horsepower."""
    return not car.power_kw and car.country != KOREA and "power_hp" not in car.corrected


def _states_more_than_engine(car: _Motor, engine: Engine) -> bool:
    """Tells whether the advert's power is that of a hybrid's motors, or of its whole system."""
    stated_hp = car.power_hp or 0
    is_engines = _is_near(stated_hp, engine.power_hp) and stated_hp != engine.system_hp
    return bool(engine.hybrid_kind and not is_engines and is_same_power(stated_hp, engine))


def _peak_hp(car: _Motor, engine: Engine | None) -> Span | None:
    """Returns the motors' peak. A series hybrid's advert may state its generator's power instead."""
    stated = _stated_hp(car)
    if engine and engine.motor_hp and (stated is None or _is_near(car.power_hp or 0, engine.power_hp)):
        return Span.around(engine.motor_hp)
    estimate = _estimated_hp(car)
    return Span.around(estimate, ESTIMATED_POWER_MARGIN) if estimate else stated


def _thirty_minute_hp(
    car: _Motor, engine: Engine | None, peak: Span | None, assumed: list[Assumption]
) -> Span | None:
    # SQL may have set any number, and a fee of its size would fit no column.
    own = min(max(car.power_30min_hp or 0, 0), BOUNDS["power_30min_hp"][1])
    if own and "power_30min_hp" not in car.derived:
        return Span.around(own)
    if documented := (engine and engine.power_30min_hp) or own:
        assumed.append(Assumption.POWER_DOCUMENTED)
        return Span.around(documented)
    if peak is None:
        return None
    assumed.append(Assumption.POWER_FROM_PEAK)
    return peak.times(THIRTY_MINUTE_SHARE)


def _stated_hp(car: _Motor) -> Span | None:
    """Returns the stated power: the kilowatts, unless a later or corrected horsepower contradicts them."""
    if not car.power_hp or car.power_hp < 0:
        return None
    kw = Decimal(str(car.power_kw or 0))
    if kw <= 0 or "power_hp" in car.corrected or abs(kw / KW_PER_HP - car.power_hp) >= 1:
        return Span.around(car.power_hp)
    margin = Decimal("0.5") / kw if kw == int(kw) else Decimal(0)  # An advert's 118 may be the papers' 117.6.
    return Span.around((kw / KW_PER_HP).quantize(Decimal("0.1")), margin)


def _estimated_hp(car: _Motor) -> int:
    return 0 if car.power_hp else max(car.estimated_power_hp or 0, 0)


def _is_near(hp: int, rated_hp: int | None) -> bool:
    return bool(rated_hp and abs(hp / rated_hp - 1) <= POWER_TOLERANCE)
