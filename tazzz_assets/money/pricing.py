"""A car's money columns: its price in rubles, and its landed price with its charges, range and expiry."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import product

from tazzz_assets.listings.codes import BodyClass, CustomsAge
from tazzz_assets.listings.landed import AgeBand, ChangeCause, Charge, Doubt, Landing, Obstacle, PriceChange
from tazzz_assets.listings.model import Car
from tazzz_assets.money.estimates import CustomsInputs, customs_inputs
from tazzz_assets.money.rates import Rates, basis_of
from tazzz_assets.money.tariffs import (
    DAY,
    DeclaredCar,
    Tariffs,
    age_band,
    last_days_of_bands,
    state_charges,
    tariffs_on,
    whole_rubles,
)
from tazzz_assets.platforms.registry import REGISTRY, TazzzAdapter

MONEY_COLUMNS = (
    *("price_rub", "rate_rub", "rate_date"),
    *(
        "landed_price_rub",
        "landing",
        "customs_age",
        "has_low_recycling_fee",
        "price_valid_until",
        "price_basis",
    ),
)
# A car from these has been cleared once already, and what is left to pay depends on how.
CUSTOMS_UNION = ("AM", "BY", "KG", "KZ")
_CUSTOMS_AGES = dict(zip(AgeBand, CustomsAge, strict=True))


@dataclass(frozen=True)
class Shipment:
    """An imported car with its costs in rubles, from which the landed price is computed."""

    particulars: CustomsInputs
    car_rub: int
    costs_abroad_rub: int
    eur_rub: Decimal
    rates: Rates

    def landing(self, tariffs: Tariffs, rate_date: date) -> Landing:
        today = self.rates.today
        likely = self._declared(today)
        charges = self._charges(likely, tariffs)
        _, hp, engine_cc, _ = self.particulars
        totals = {
            car: sum((charges if car == likely else self._charges(car, tariffs)).values())
            for car in map(DeclaredCar._make, product(self._bands(), set(hp), engine_cc))
        }
        low, high = min(totals.values()), max(totals.values())
        return Landing(
            charges_rub=charges,
            range_rub=(low, high) if low < high else None,
            doubts=_doubts(totals) if low < high else [],
            assumptions=self.particulars.assumptions,
            age_band=likely.age,
            taxed_hp=likely.hp,
            eur_rub=self.eur_rub,
            rate_date=rate_date,
            tariffs_from=tariffs.first_day,
            tariffs_ended_on=tariffs.last_day if tariffs.last_day < today else None,
            next_change=self._next_change(totals[likely]),
        )

    def valid_until(self) -> date | None:
        """Returns the last day before a boundary that the likely age, or an extreme one, will cross."""
        return min(self._last_days(self.particulars.made_on), default=None)

    def _declared(self, day: date) -> DeclaredCar:
        made_on, hp, engine_cc, _ = self.particulars
        return DeclaredCar(age_band(made_on[0], day), hp[0], engine_cc[0])

    def _bands(self) -> set[AgeBand]:
        return {age_band(made_on, self.rates.today) for made_on in self.particulars.made_on}

    def _charges(self, car: DeclaredCar, tariffs: Tariffs) -> dict[Charge, int]:
        costs = self.rates.market_costs
        return {
            Charge.CAR: self.car_rub,
            Charge.COSTS_ABROAD: self.costs_abroad_rub,
            **state_charges(car, self.car_rub + self.costs_abroad_rub, self.eur_rub, tariffs),
            Charge.LOCAL_SERVICES: costs.local_services_rub,
            **({Charge.COMMISSION: costs.commission_rub} if costs.commission_rub else {}),
        }

    def _last_days(self, made_on: Iterable[date]) -> list[date]:
        days = {table.last_day for table in self.rates.tariffs}
        days.update(day for each in made_on for day in last_days_of_bands(each).values())
        return sorted(day for day in days if day >= self.rates.today)

    def _next_change(self, total_rub: int) -> PriceChange | None:
        """Returns the next change of the total. A boundary that leaves the total as it is does not count."""
        tables = self.rates.tariffs
        for last_day in self._last_days(self.particulars.made_on[:1]):
            if last_day == tables[-1].last_day:
                return PriceChange(last_day + DAY, [ChangeCause.TARIFFS], None)
            car, tariffs = self._declared(last_day + DAY), tariffs_on(tables, last_day + DAY)
            assert tariffs is not None
            if (new_total_rub := sum(self._charges(car, tariffs).values())) != total_rub:
                happens = {
                    ChangeCause.AGE: car != self._declared(last_day),
                    ChangeCause.TARIFFS: tariffs.first_day > last_day,
                }
                return PriceChange(last_day + DAY, [each for each in happens if happens[each]], new_total_rub)
        return None


def _doubts(totals: dict[DeclaredCar, int]) -> list[Doubt]:
    """Returns the inputs that move the total while the other stays fixed."""
    fields = {Doubt.AGE: "age", Doubt.POWER: "hp"}
    first = next(iter(totals))
    return [
        doubt
        for doubt, field in fields.items()
        if any(
            total != totals[car._replace(**{field: getattr(first, field)})] for car, total in totals.items()
        )
    ]


def price_car(car: Car, rates: Rates) -> None:
    """Sets every money column. Where there is no landed price, `landing` says why."""
    car.price_rub = car.rate_rub = car.rate_date = car.price_valid_until = None
    car.customs_age = car.has_low_recycling_fee = None
    currencies = _convert_price(car, rates)
    country = car.country or _usual_country(car)
    is_imported = False
    if obstacles := _obstacles(car, country):
        car.landing = Landing(obstacles=obstacles)
    elif country == "RU":
        car.landing = Landing(charges_rub={Charge.CAR: car.price_rub or 0}, rate_date=car.rate_date)
    else:
        is_imported = True
        currencies |= _land(car, country or "", rates)
    if country not in (None, "RU", *CUSTOMS_UNION):
        _set_customs_age(car, rates.today)
    charges = car.landing.charges_rub if car.landing else None
    car.landed_price_rub = sum(charges.values()) if charges else None
    car.price_basis = basis_of(rates, currencies, is_imported=is_imported)


def _usual_country(car: Car) -> str | None:
    """Returns the country of the car's platform.

    Anyone's table is imported as `tazzz`, so there only a price in rubles suggests Russia.
    """
    if car.platform == TazzzAdapter.code and car.price_currency != TazzzAdapter.currency:
        return None
    return REGISTRY.get(car.platform).country if car.platform in REGISTRY else None


def _convert_price(car: Car, rates: Rates) -> set[str]:
    """Sets the price in rubles and its rate. Returns the currency whose rate it used or lacked."""
    amount, currency = car.sale_amount, car.price_currency or ""
    if amount is None or len(currency) != 3:
        return set()
    if currency == "RUB":
        car.price_rub = whole_rubles(amount)
        return set()
    if rate := rates.exchange.get(currency):
        car.price_rub = whole_rubles(amount * rate.rub_per_unit)
        car.rate_rub, car.rate_date = rate
    return {currency}


def _obstacles(car: Car, country: str | None) -> list[Obstacle]:
    if car.price_rub is None:
        return [Obstacle.NO_RATE if car.sale_amount else Obstacle.NO_PRICE]
    if country == "RU":
        return []
    if country is None:
        return [Obstacle.NO_COUNTRY]
    if country in CUSTOMS_UNION:
        return [Obstacle.CUSTOMS_UNION]
    return [Obstacle.TRUCK] if car.body_class is BodyClass.TRUCK else customs_inputs(car).obstacles


def _set_customs_age(car: Car, today: date) -> None:
    """Sets the age band and its expiry, also for a car that has no landed price."""
    for made_on in customs_inputs(car).made_on[:1]:
        band = age_band(made_on, today)
        car.customs_age = _CUSTOMS_AGES[band]
        last_days = (car.price_valid_until, last_days_of_bands(made_on).get(band))
        car.price_valid_until = min(filter(None, last_days), default=None)


def _land(car: Car, country: str, rates: Rates) -> set[str]:
    """Sets `landing` and its last day. Returns the currencies whose rates it used or lacked."""
    costs, currency = rates.market_costs.abroad(country)
    eur, costs_rate = rates.exchange.get("EUR"), rates.exchange.get(currency)
    tariffs = tariffs_on(rates.tariffs, rates.today)
    if eur is None or costs_rate is None:
        car.landing = Landing(obstacles=[Obstacle.NO_RATE])
    elif tariffs is None:
        car.landing = Landing(obstacles=[Obstacle.NO_TARIFFS])
        car.price_valid_until = rates.tariffs[0].first_day - DAY
    else:
        costs_rub = whole_rubles(costs * costs_rate.rub_per_unit)
        shipment = Shipment(customs_inputs(car), car.price_rub or 0, costs_rub, eur.rub_per_unit, rates)
        rate_date = min(eur.effective_on, costs_rate.effective_on, car.rate_date or rates.today)
        car.landing = shipment.landing(tariffs, rate_date)
        car.price_valid_until = shipment.valid_until()
        # Only the reduced coefficients are below 1.
        car.has_low_recycling_fee = car.landing.charges_rub[Charge.RECYCLING] < tariffs.recycling.base_rub
    return {"EUR", currency}
