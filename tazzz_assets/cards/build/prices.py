"""How a card shows money. A lease fee or a placeholder never appears as a price."""

from decimal import Decimal

from tazzz_assets.cards.build import guard, russian
from tazzz_assets.cards.build.schema import Lease, Money
from tazzz_assets.listings.codes import PriceKind
from tazzz_assets.listings.model import Car


def money(amount: int | Decimal | None, currency: str | None) -> Money | None:
    code = guard.term(currency)
    if amount is None or code is None:
        return None
    return Money(int(amount) if amount == int(amount) else float(amount), code)


def in_words(price: Money) -> str:
    return russian.amount(price.amount, price.currency)


def sale_price(car: Car) -> Money | None:
    return money(car.sale_amount, car.price_currency)


def lease(car: Car) -> Lease | None:
    if car.price_kind is not PriceKind.LEASE:
        return None
    return Lease(money(car.lease_monthly_amount, car.price_currency), car.lease_months_left)


def price_text(car: Car) -> str:
    if price := sale_price(car):
        if car.price_rub is None or price.currency == "RUB":
            return in_words(price)
        return f"{russian.amount(car.price_rub, 'RUB')} ({in_words(price)})"
    if terms := lease(car):
        fee = f": {in_words(terms.monthly_fee)} в месяц" if terms.monthly_fee else ""
        return f"Лизинг или аренда{fee}"
    is_withheld = car.price_kind in (PriceKind.PLACEHOLDER, PriceKind.ON_REQUEST)
    return "Цена по запросу" if is_withheld else "Цена не указана"


def price_note(car: Car) -> str | None:
    if car.price_rub is None or car.rate_date is None:
        return None
    return f"Цена продавца по курсу ЦБ РФ на {russian.day(car.rate_date)}, без доставки и таможенных платежей"
