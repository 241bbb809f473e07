"""Carriers' prices by city. The SQL function `delivery_price_rub(city)` reads them."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_values, load_queries

QUERIES = load_queries(__file__)


class DeliveryPrice(NamedTuple):
    city: str
    carrier: str
    price_rub: int


def city_keys(conn: Connection, cities: Sequence[str]) -> dict[str, str]:
    """Returns the key by which the database compares each city; it is empty if the text names none."""
    return {row.city: row.key for row in fetch_rows(conn, QUERIES["city_keys"], {"cities": list(cities)})}


def store_delivery_prices(conn: Connection, prices: Sequence[DeliveryPrice]) -> Counter[str]:
    """Stores prices, at most one for a city and carrier. Counts `created`, `updated` and `unchanged`."""
    columns = {name: [getattr(price, name) for price in prices] for name in DeliveryPrice._fields}
    written = fetch_values(conn, QUERIES["store"], columns)
    counts = Counter("created" if is_new else "updated" for is_new in written)
    counts["unchanged"] = len(prices) - counts.total()
    return counts
