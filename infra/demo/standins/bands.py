"""Price bands for a benchmark's searches that share no car. Every platform is sent a range of prices."""

from collections.abc import Mapping, Sequence
from decimal import Decimal

from infra.demo.generator.markets import market_of
from infra.demo.standins.client import StandIns
from tazzz_assets.money.rates import Rate
from tazzz_assets.platforms.registry import REGISTRY
from tazzz_assets.search.fetching.terms import PRICE_MARGIN

# A platform is sent wider bounds than the visitor's, which Che168 also rounds outwards to whole wan.
# The steps between bands are such that those bounds reach no neighbour.
_STEP_RUB = 300_000
_STEP_FACTOR = 1 + 1.2 * float(PRICE_MARGIN)
_HALF_WIDTH_RUB = 50_000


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
    """Restocks the platforms, and returns ranges of `price_rub` that hold `cars_each` cars of each."""
    ladder_rub = [_STEP_RUB]
    while len(ladder_rub) < first_band + search_count:
        ladder_rub.append(round(ladder_rub[-1] * _STEP_FACTOR) + _STEP_RUB)
    middles_rub = ladder_rub[first_band:]
    for platform in platforms:
        adapter = REGISTRY.get(platform)
        rub_per_unit = Decimal(1) if adapter.currency == "RUB" else exchange[adapter.currency].rub_per_unit
        step = market_of(adapter.country).price_step
        amounts = [round(middle / rub_per_unit / step) * step for middle in middles_rub]
        stand_ins.stock(platform, count=search_count * cars_each, seed=seed, price_amounts=amounts)
    return [(middle - _HALF_WIDTH_RUB, middle + _HALF_WIDTH_RUB) for middle in middles_rub]
