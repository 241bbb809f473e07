"""What the market charges for bringing a car in. The database keeps the one set that every process uses."""

import msgspec
from msgspec import Struct

from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.settings.money import MoneySettings

QUERIES = load_queries(__file__)


class MarketCosts(Struct, frozen=True):
    costs_korea_krw: int
    costs_china_cny: int
    costs_elsewhere_eur: int
    local_services_rub: int
    commission_rub: int

    def abroad(self, country: str) -> tuple[int, str]:
        """The amount and its currency."""
        known = {"KR": (self.costs_korea_krw, "KRW"), "CN": (self.costs_china_cny, "CNY")}
        return known.get(country, (self.costs_elsewhere_eur, "EUR"))


def _costs_of(settings: MoneySettings) -> MarketCosts:
    return msgspec.convert(settings, MarketCosts, from_attributes=True)


DEFAULT_COSTS = _costs_of(MoneySettings.model_construct())


def read_market_costs(conn: Connection) -> MarketCosts:
    row = conn.execute(QUERIES["read"]).fetchone()
    return MarketCosts(*row) if row else DEFAULT_COSTS


def adopt_market_costs(conn: Connection, settings: MoneySettings) -> None:
    """Only for those who go on to reprice: a stray command with other settings must not move every price."""
    conn.execute(QUERIES["store"], msgspec.structs.asdict(_costs_of(settings)))


def adopt_first_market_costs(conn: Connection, settings: MoneySettings) -> None:
    if conn.execute(QUERIES["read"]).fetchone() is None:
        adopt_market_costs(conn, settings)
