"""A car priced without a database, at the rates and costs of the reference calculations."""

from datetime import date
from decimal import Decimal

from tazzz_assets.listings.codes import Fuel, YearBasis
from tazzz_assets.listings.model import Car
from tazzz_assets.money.export_rules import load_export_rules
from tazzz_assets.money.pricing import price_car
from tazzz_assets.money.rates import MarketCosts, Rate, Rates
from tazzz_assets.money.tariffs import load_tariffs

R1 = {"EUR": "88.5259", "KRW": "0.0514926"}
R2 = {"EUR": "94.0355", "KRW": "0.062717", "CNY": "12.536", "JPY": "0.530774"}
R3 = {"EUR": "88.2826", "KRW": "0.0510113", "CNY": "11.027"}
COSTS = MarketCosts(1_300_000, 12_000, 2_500, local_services_rub=75_000, commission_rub=0)


def rates_on(today="2026-07-15", rates=R3, costs=COSTS, rules=None):
    exchange = {code: Rate(Decimal(rate), date(2026, 4, 25)) for code, rate in rates.items()}
    return Rates(date.fromisoformat(today), exchange, load_tariffs(), costs, rules or load_export_rules())


def priced(today="2026-07-15", rates=R3, costs=COSTS, rules=None, **facts):
    usual = {
        "platform": "che168",
        "country": "CN",
        "price_amount": Decimal(48_000),
        "price_currency": "CNY",
        "year": 2025,
        "month": 3,
        "year_basis": YearBasis.MANUFACTURE,
        "fuel": Fuel.PETROL,
        "displacement_cc": 1998,
        "power_hp": 160,
    }
    car = Car(source_id="1", **(usual | facts))
    price_car(car, rates_on(today, rates, costs, rules))
    return car
