"""The full card's own overlays, which depend on other cars or on the past and are never stored."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from resources.db.queries import load_queries
from tazzz_assets.cards.build import guard, prices
from tazzz_assets.cards.build.schema import Money
from tazzz_assets.platforms.registry import REGISTRY

# With fewer cars, one odd advert moves a quartile.
MIN_COMPARABLE_CARS = 5
MAX_PRICES = 100
MAX_SAME_VIN = 10

_LIMITS = {"min_comparable_cars": MIN_COMPARABLE_CARS, "max_prices": MAX_PRICES, "max_same_vin": MAX_SAME_VIN}
# These expressions read `picked`, the selected car, in the order of the arguments of `with_full_overlays`.
INPUTS = tuple(f"({query.as_string().format(**_LIMITS)})" for query in load_queries(__file__).values())


class PastPrice(Money):
    since: Annotated[datetime, Meta(tz=True, description="When this price was first seen.")]


class MarketPrice(Struct):
    platform: Annotated[
        str, Meta(description="Where the comparable cars are: the car's own if it has enough.")
    ]
    cars_count: Annotated[int, Meta(ge=MIN_COMPARABLE_CARS)]
    lower_quartile_rub: int
    median_rub: int
    upper_quartile_rub: int
    median_mileage_km: int | None
    difference_pct: Annotated[float, Meta(description="Of price_rub from the median; negative is cheaper.")]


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
            description="Asking prices of the same model and year in the same country. "
            f"Null without a price, or with fewer than {MIN_COMPARABLE_CARS} such cars on one platform."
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
    card: bytes, history_json: str | None, market_json: str | None, same_vin_json: str | None
) -> bytes:
    """Returns the card with its full overlays, given the values of `INPUTS`."""
    history = msgspec.json.decode(history_json or "[]", type=list[tuple[datetime, Decimal, str]])
    market = msgspec.json.decode(market_json or "null", type=MarketPrice | None)
    if market:
        market.platform = guard.term(market.platform) or ""
    overlays = FullOverlays(
        price_history=[
            PastPrice(price.amount, price.currency, since.replace(tzinfo=UTC))
            for since, amount, currency in history
            if (price := prices.money(amount, currency))
        ],
        market_price=market,
        same_vin=[_advert(row) for row in msgspec.json.decode(same_vin_json or "[]", type=list[_AdvertRow])],
    )
    return b"%b,%b" % (card[:-1], msgspec.json.encode(overlays)[1:])


def _advert(row: _AdvertRow) -> OtherAdvert:
    platform = guard.term(row.platform) or ""
    return OtherAdvert(
        id=row.id,
        platform=platform,
        platform_title=REGISTRY.get(platform).title if platform in REGISTRY else platform,
        price=prices.money(row.price_amount, row.price_currency),
        price_rub=row.price_rub,
        landed_price_rub=row.landed_price_rub,
        mileage_km=row.mileage_km,
    )
