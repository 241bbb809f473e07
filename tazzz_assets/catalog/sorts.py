"""The sorts of a list of cars. Cars without the value come last, and ties go by rising id."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import NamedTuple

from tazzz_assets.catalog.filters import RANGES

FIRST_SEEN = "first_seen_us"
TIME_ZERO = datetime(2000, 1, 1, tzinfo=UTC)
# A cursor holds a time that Python can, whatever year was typed by hand.
_FIRST_SEEN_AT = "least(greatest(first_seen_at, '0001-01-02Z'), '9999-12-30Z')"
# Every integer that a filter, a sort or the analogs read, as SQL over `parsed_cars`.
NUMBERS = {
    FIRST_SEEN: f"(extract(epoch FROM {_FIRST_SEEN_AT} - '2000-01-01Z') * 1000000)::bigint",
    "is_synthetic": "is_synthetic::integer",
    **{name: each.sql for name, each in RANGES.items()},
}


class Sort(StrEnum):
    NEWEST = "newest"
    PRICE_ASC = "price_asc"
    PRICE_DESC = "price_desc"
    LANDED_PRICE_ASC = "landed_price_asc"
    LANDED_PRICE_DESC = "landed_price_desc"
    YEAR_DESC = "year_desc"
    YEAR_ASC = "year_asc"
    MILEAGE_ASC = "mileage_asc"


class Order(NamedTuple):
    number: str  # A key of NUMBERS.
    is_descending: bool = False


ORDERS = {
    Sort.NEWEST: Order(FIRST_SEEN, is_descending=True),
    Sort.PRICE_ASC: Order("price_rub"),
    Sort.PRICE_DESC: Order("price_rub", is_descending=True),
    Sort.LANDED_PRICE_ASC: Order("landed_price_rub"),
    Sort.LANDED_PRICE_DESC: Order("landed_price_rub", is_descending=True),
    Sort.YEAR_DESC: Order("year", is_descending=True),
    Sort.YEAR_ASC: Order("year"),
    Sort.MILEAGE_ASC: Order("mileage_km"),
}
