"""Keeping exchange rates, and everything that is in force for pricing a car today."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

import msgspec

from resources.db.connections import Connection
from resources.db.queries import load_queries
from tazzz_assets.money.market_costs import MarketCosts, read_market_costs
from tazzz_assets.money.tariffs import Tariffs, load_tariffs

QUERIES = load_queries(__file__)


class Rate(NamedTuple):
    rub_per_unit: Decimal
    effective_on: date


class DailyRates(NamedTuple):
    effective_on: date
    rub_per_unit: Mapping[str, Decimal]


@dataclass(frozen=True)
class Rates:
    """All that pricing reads besides the car."""

    today: date
    exchange: Mapping[str, Rate]
    tariffs: Sequence[Tariffs]
    market_costs: MarketCosts

    @cached_property
    def import_terms(self) -> str:
        """Changes with any figure of the tariffs or the market costs."""
        return sha256(msgspec.json.encode((self.tariffs, self.market_costs))).hexdigest()[:10]


def moscow_today(conn: Connection) -> date:
    today: date = conn.execute(QUERIES["today"]).fetchall()[0][0]
    return today


def rates_in_force(conn: Connection) -> Rates:
    exchange = {currency: Rate(rate, day) for currency, rate, day in conn.execute(QUERIES["in_force"])}
    return Rates(moscow_today(conn), exchange, load_tariffs(), read_market_costs(conn))


def rates_date(conn: Connection) -> date | None:
    return max((rate.effective_on for rate in rates_in_force(conn).exchange.values()), default=None)


def store_rates(conn: Connection, daily: DailyRates) -> int:
    """Returns how many were new or different."""
    parameters = {
        "effective_on": daily.effective_on,
        "currencies": list(daily.rub_per_unit),
        "rates": list(daily.rub_per_unit.values()),
    }
    return conn.execute(QUERIES["store"], parameters).rowcount
