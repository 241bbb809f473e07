"""Finds the platforms that ask much more or less for like cars than their country's largest does.

A level is taken across many families, so that a few odd adverts of one model cannot set their own.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tazzz_assets.audience.market.fitting import MILEAGE_SLOPE, Offers
from tazzz_assets.catalog.market import MAX_MILEAGE_KM, MILEAGE_OFFSET_KM
from tazzz_assets.platforms.registry import REGISTRY

MIN_SHARED_FAMILIES = 10
# A smaller difference is one of real deals, which buyers should see.
MIN_FACTOR = 1.15
MAX_FACTOR = 3


class ListedOffers(NamedTuple):
    """The cars of one market, with the platform of each."""

    platforms: NDArray[np.str_]
    offers: Offers

    def levelled(self, factors: Mapping[str, float]) -> Offers:
        prices_rub = self.offers.price_rub.copy()
        for platform, factor in factors.items():
            prices_rub[self.platforms == platform] /= factor
        return self.offers._replace(price_rub=prices_rub)


def platform_factors(markets: Collection[ListedOffers]) -> dict[str, float]:
    """Returns, for one country's markets, how many times its largest platform's prices another asks."""
    counts = Counter(platform for market in markets for platform in market.platforms.tolist())
    largest = min(counts, key=lambda platform: (-counts[platform], platform))
    gaps = defaultdict(list)
    for market in markets:
        for platform in set(market.platforms.tolist()) - {largest}:
            if platform in REGISTRY and (gap := _gap(market, platform, largest)) is not None:
                gaps[platform].append(gap)
    levels = {name: np.median(own) for name, own in gaps.items() if len(own) >= MIN_SHARED_FAMILIES}
    return {
        platform: round(float(np.clip(np.exp(level), 1 / MAX_FACTOR, MAX_FACTOR)), 2)
        for platform, level in levels.items()
        if abs(level) >= np.log(MIN_FACTOR)
    }


def _gap(market: ListedOffers, platform: str, largest: str) -> float | None:
    """Returns how far the logarithm of a price lies above the largest platform's, in years that both have."""
    years, mileages_km, _, prices_rub = market.offers
    prices = np.log(prices_rub) - MILEAGE_SLOPE * np.log(
        mileages_km.clip(0, MAX_MILEAGE_KM) + MILEAGE_OFFSET_KM
    )
    own, other = ((market.platforms == each) & ~np.isnan(prices) for each in (platform, largest))
    gaps = [
        prices[own & (years == year)].mean() - prices[other & (years == year)].mean()
        for year in np.intersect1d(years[own], years[other])
    ]
    return float(np.median(gaps)) if gaps else None
