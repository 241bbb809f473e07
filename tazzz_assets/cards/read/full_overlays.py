"""The full card's own overlays, which depend on other cars or on the past and are never stored."""

from datetime import UTC, datetime
from decimal import Decimal
from functools import partial
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from resources.db.queries import load_queries
from tazzz_assets.cards.build import guard, prices
from tazzz_assets.cards.build.schema import Money
from tazzz_assets.cards.read.market_overlays import FAMILY_KEY_SQL, POWER_SQL, YEAR_SQL
from tazzz_assets.cards.read.overlays import without_comments
from tazzz_assets.platforms.registry import REGISTRY

# Of fewer cars, an odd advert cannot be told from the others.
MIN_COMPARABLE_CARS = 3
MAX_PRICES = 100
MAX_SAME_VIN = 10

_CONSTANTS = {"max_prices": MAX_PRICES, "max_same_vin": MAX_SAME_VIN}
_QUERIES = {name: without_comments(query) for name, query in load_queries(__file__).items()}
_COMPARISON = partial(
    _QUERIES["comparison"].format, family_key=FAMILY_KEY_SQL, year=YEAR_SQL, power=POWER_SQL
)
# These expressions read `picked`, the selected car, in the order of the arguments of `with_full_overlays`.
INPUTS = tuple(
    f"({sql})"
    for sql in (
        _QUERIES["price_history"].format(**_CONSTANTS),
        _COMPARISON(price="price_rub", country="country"),
        _COMPARISON(price="CASE WHEN country <> 'RU' THEN landed_price_rub END", country="'RU'"),
        _QUERIES["same_vin"].format(**_CONSTANTS),
    )
)


class PastPrice(Money):
    since: Annotated[datetime, Meta(tz=True, description="When this price was first seen.")]


class MarketPrice(Struct):
    platform: Annotated[
        str, Meta(description="Where the comparable cars are: the car's own if it has enough.")
    ]
    cars_count: Annotated[int, Meta(description="The cars of this model, of all years, behind the figures.")]
    lower_quartile_rub: int
    median_rub: Annotated[int, Meta(description="Of cars with this one's year, mileage and power.")]
    upper_quartile_rub: int
    median_mileage_km: Annotated[int | None, Meta(description="Of the cars of this year.")]
    difference_pct: Annotated[float, Meta(description="Of this car from the median; negative is cheaper.")]
    difference_rub: int


class OtherAdvert(Struct, kw_only=True):
    id: int
    platform: str
    platform_title: str
    price: Money | None
    price_rub: int | None
    landed_price_rub: int | None
    mileage_km: int | None


class FullOverlays(Struct):
    price_history: Annotated[
        list[PastPrice],
        Meta(description=f"The seller's prices, oldest first: the first and the latest {MAX_PRICES - 1}."),
    ]
    market_price: Annotated[
        MarketPrice | None,
        Meta(
            description="price_rub against the asking prices of the same family of models in this country. "
            f"Null without a price, or with fewer than {MIN_COMPARABLE_CARS} such cars."
        ),
    ]
    price_in_russia: Annotated[
        MarketPrice | None,
        Meta(
            description="The same for landed_price_rub and the cars in Russia. Null for a car that is there."
        ),
    ]
    same_vin: Annotated[
        list[OtherAdvert], Meta(description="Active cars with the same full VIN on other platforms.")
    ]


class _AdvertRow(Struct):
    id: int
    platform: str
    price_amount: Decimal | None
    price_currency: str | None
    price_rub: int | None
    landed_price_rub: int | None
    mileage_km: int | None


def with_full_overlays(
    card: bytes,
    history_json: str | None,
    market_json: str | None,
    russia_json: str | None,
    same_vin_json: str | None,
) -> bytes:
    """Returns the card with its full overlays, given the values of `INPUTS`."""
    history = msgspec.json.decode(history_json or "[]", type=list[tuple[datetime, Decimal, str]])
    overlays = FullOverlays(
        price_history=[
            PastPrice(price.amount, price.currency, since.replace(tzinfo=UTC))
            for since, amount, currency in history
            if (price := prices.money(amount, currency))
        ],
        market_price=_market_price(market_json),
        price_in_russia=_market_price(russia_json),
        same_vin=[_advert(row) for row in msgspec.json.decode(same_vin_json or "[]", type=list[_AdvertRow])],
    )
    return b"%b,%b" % (card[:-1], msgspec.json.encode(overlays)[1:])


def _market_price(found_json: str | None) -> MarketPrice | None:
    if market := msgspec.json.decode(found_json or "null", type=MarketPrice | None):
        market.platform = guard.term(market.platform) or ""
    return market


def _advert(row: _AdvertRow) -> OtherAdvert:
    platform = guard.term(row.platform) or ""
    return OtherAdvert(
        id=row.id,
        platform=platform,
        platform_title=REGISTRY.title_of(platform),
        price=prices.money(row.price_amount, row.price_currency),
        price_rub=row.price_rub,
        landed_price_rub=row.landed_price_rub,
        mileage_km=row.mileage_km,
    )
