"""A car's price in rubles."""

from decimal import ROUND_HALF_UP, Decimal

from tazzz_assets.listings.model import Car
from tazzz_assets.money.rates import Rates

MONEY_COLUMNS = ("price_rub", "rate_rub", "rate_date")
# A smaller move of the rate is not worth rewriting every card for.
MAX_RATE_DRIFT = Decimal("0.01")


def price_car(car: Car, rates: Rates) -> None:
    """Sets the money columns; they stay null without a sale price or a rate for its currency."""
    car.price_rub = car.rate_rub = car.rate_date = None
    amount = car.sale_amount
    if amount is None:
        return
    if car.price_currency == "RUB":
        car.price_rub = _whole_rubles(amount)
    elif rate := rates.get(car.price_currency or ""):
        car.price_rub = _whole_rubles(amount * rate.rub_per_unit)
        car.rate_rub, car.rate_date = rate


def _whole_rubles(amount: Decimal) -> int:
    return int(amount.to_integral_value(ROUND_HALF_UP))
