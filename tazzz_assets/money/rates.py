"""Exchange rates: keeping them, and which are in force."""

from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from resources.database import Connection
from resources.queries import load_queries

QUERIES = load_queries(__file__)


class Rate(NamedTuple):
    rub_per_unit: Decimal
    effective_on: date


class DailyRates(NamedTuple):
    effective_on: date
    rub_per_unit: Mapping[str, Decimal]


Rates = Mapping[str, Rate]


def rates_in_force(conn: Connection) -> Rates:
    return {currency: Rate(rate, day) for currency, rate, day in conn.execute(QUERIES["in_force"])}


def rates_date(conn: Connection) -> date | None:
    return max((rate.effective_on for rate in rates_in_force(conn).values()), default=None)


def store_rates(conn: Connection, daily: DailyRates) -> int:
    """Returns how many were new or different."""
    parameters = {
        "effective_on": daily.effective_on,
        "currencies": list(daily.rub_per_unit),
        "rates": list(daily.rub_per_unit.values()),
    }
    return conn.execute(QUERIES["store"], parameters).rowcount
