"""What the state charges a private person for importing a car whose every particular is known."""

from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from typing import NamedTuple

from tazzz_assets.listings.landed import AgeBand, Charge
from tazzz_assets.money.tariffs import Duty, Electric, Recycling, Tariffs, look_up

_BAND_YEARS = {AgeBand.UP_TO_3_YEARS: 3, AgeBand.UP_TO_5_YEARS: 5}


class Declared(NamedTuple):
    age: AgeBand
    hp: Decimal
    engine_cc: int | None  # None for an electric car or a series hybrid.


def whole_rubles(amount: Decimal) -> int:
    return int(amount.to_integral_value(ROUND_HALF_UP))


def last_days_of_bands(made_on: date) -> dict[AgeBand, date]:
    """The anniversary itself is still in the younger band. `made_on` is never 29 February."""
    return {band: made_on.replace(year=made_on.year + years) for band, years in _BAND_YEARS.items()}


@lru_cache(maxsize=4096)
def age_band(made_on: date, day: date) -> AgeBand:
    bands = (band for band, last_day in last_days_of_bands(made_on).items() if day <= last_day)
    return next(bands, AgeBand.OVER_5_YEARS)


def state_charges(car: Declared, value_rub: int, eur_rub: Decimal, tariffs: Tariffs) -> dict[Charge, int]:
    """`value_rub` is the customs value: the car and the costs abroad."""
    if car.engine_cc is None:
        charges = _electric_charges(car.hp, value_rub, tariffs.electric)
    else:
        charges = {Charge.DUTY: whole_rubles(_duty(car.age, car.engine_cc, value_rub, eur_rub, tariffs.duty))}
    charges[Charge.CLEARANCE] = look_up(tariffs.clearance.fee_rub, value_rub)
    charges[Charge.RECYCLING] = whole_rubles(
        tariffs.recycling.base_rub * _coefficient(car, tariffs.recycling)
    )
    return charges


def _duty(age: AgeBand, engine_cc: int, value_rub: int, eur_rub: Decimal, duty: Duty) -> Decimal:
    if age is AgeBand.UP_TO_3_YEARS:
        percentage, least_eur_per_cc = look_up(duty.up_to_3_years, value_rub / eur_rub)
        return max(value_rub * percentage / 100, engine_cc * least_eur_per_cc * eur_rub)
    scale = duty.up_to_5_years if age is AgeBand.UP_TO_5_YEARS else duty.over_5_years
    return engine_cc * look_up(scale, engine_cc) * eur_rub


def _electric_charges(hp: Decimal, value_rub: int, electric: Electric) -> dict[Charge, int]:
    duty = whole_rubles(value_rub * electric.duty_pct / 100)
    excise = whole_rubles(hp * look_up(electric.excise_rub_per_hp, hp))
    vat = whole_rubles((value_rub + duty + excise) * electric.vat_pct / 100)
    return {Charge.DUTY: duty, Charge.EXCISE: excise, Charge.VAT: vat}


def _coefficient(car: Declared, recycling: Recycling) -> Decimal:
    is_young = car.age is AgeBand.UP_TO_3_YEARS
    if car.engine_cc is None:
        young, older = look_up(recycling.electric, car.hp)
        return young if is_young else older
    row = look_up(recycling.up_to_3_years if is_young else recycling.over_3_years, car.hp)
    return look_up(recycling.by_cc(row), car.engine_cc)
