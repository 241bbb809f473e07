"""Searches that share no car, for a benchmark. Price is the one range that every platform is sent."""

from collections.abc import Mapping, Sequence
from decimal import Decimal

from infra.standins.client import StandIns
from tazzz_assets.listings.platforms.registry import REGISTRY
from tazzz_assets.money.rates import Rate
from tazzz_assets.synthetic.markets import market_of

# Wide enough that Che168's bounds, which are in whole wan and rounded outwards, reach no neighbour.
_STEP_RUB = 500_000
_MARGIN_RUB = 100_000


def stock_price_bands(
    stand_ins: StandIns,
    platforms: Sequence[str],
    exchange: Mapping[str, Rate],
    *,
    search_count: int,
    cars_each: int,
    seed: int,
    first_band: int = 0,
) -> list[tuple[int, int]]:
    """Ranges of `price_rub`, in each of which each platform now has exactly `cars_each` cars."""
    middles_rub = [_STEP_RUB * (first_band + place + 1) for place in range(search_count)]
    for platform in platforms:
        adapter = REGISTRY.get(platform)
        rub_per_unit = Decimal(1) if adapter.currency == "RUB" else exchange[adapter.currency].rub_per_unit
        step = market_of(adapter.country).price_step
        amounts = [round(middle / rub_per_unit / step) * step for middle in middles_rub]
        stand_ins.stock(platform, count=search_count * cars_each, seed=seed, price_amounts=amounts)
    return [(middle - _MARGIN_RUB, middle + _MARGIN_RUB) for middle in middles_rub]
