"""A car's money columns: its price in rubles, and its landed price."""

from datetime import date

from tazzz_assets.listings.codes import BodyClass, CustomsAge
from tazzz_assets.listings.landed import AgeBand, Charge, Landing, Obstacle
from tazzz_assets.listings.model import Car
from tazzz_assets.money.basis import basis_of
from tazzz_assets.money.customs import age_band, last_days_of_bands, whole_rubles
from tazzz_assets.money.estimates import particulars_of
from tazzz_assets.money.landing import Shipment
from tazzz_assets.money.rates import Rates
from tazzz_assets.money.tariffs import DAY, tariffs_on
from tazzz_assets.platforms.registry import REGISTRY
from tazzz_assets.platforms.tazzz import TazzzAdapter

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
    """Its platform's. Anyone's table is `tazzz`'s, so there only rubles suggest Russia."""
    if car.platform == TazzzAdapter.code and car.price_currency != TazzzAdapter.currency:
        return None
    return REGISTRY.get(car.platform).country if car.platform in REGISTRY else None


def _convert_price(car: Car, rates: Rates) -> set[str]:
    """Returns the currency whose rate it used or lacked."""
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
    return [Obstacle.TRUCK] if car.body_class is BodyClass.TRUCK else particulars_of(car).obstacles


def _set_customs_age(car: Car, today: date) -> None:
    """A car whose power or price is unknown has no landed price, but it has an age, and that expires too."""
    for made_on in particulars_of(car).made_on[:1]:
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
        shipment = Shipment(particulars_of(car), car.price_rub or 0, costs_rub, eur.rub_per_unit, rates)
        rate_date = min(eur.effective_on, costs_rate.effective_on, car.rate_date or rates.today)
        car.landing = shipment.landing(tariffs, rate_date)
        car.price_valid_until = shipment.valid_until()
        # Only the reduced coefficients are below 1.
        car.has_low_recycling_fee = car.landing.charges_rub[Charge.RECYCLING] < tariffs.recycling.base_rub
    return {"EUR", currency}
