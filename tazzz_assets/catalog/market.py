"""Judges the cars of the column index against the stored market prices.

The SQL functions market_price_v1 and market_verdict_v1 do the same arithmetic for one car, in the same order.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tazzz_assets.cards.read.market_overlays import Doubt
from tazzz_assets.catalog.columns import WIDE_NULL, Integers, Mask, Numbers
from tazzz_assets.catalog.sorts import MARKET_KEY, ODD_MILEAGE

Floats: TypeAlias = NDArray[np.float64]
OnPlatform: TypeAlias = Callable[[str], Mask]  # Tells which of the cars are on a platform.

# A price outside these shares of its market's is implausible. A rare version may cost far more.
MIN_PRICE_SHARE, MAX_PRICE_SHARE = 0.5, 3
# With this added, the first kilometres take more off a price than later ones, but not endlessly more.
MILEAGE_OFFSET_KM = 50_000
MAX_MILEAGE_KM = 1_000_000
POWER_RANGE_HP = (20, 2000)


class Estimate(NamedTuple):
    """A row of `market_estimates`."""

    market_key: int
    price_rub: int
    mileage_km: int | None
    power_hp: int | None
    mileage_slope: float
    power_slope: float
    platform_factors: dict[str, float] | None = None


class Market:
    """One version of the market prices."""

    def __init__(self, estimates: Sequence[Estimate] = ()) -> None:
        keys = np.array([each.market_key for each in estimates], np.int64)
        order = keys.argsort()
        figures = np.array([each[1:-1] for each in estimates], np.float64).reshape(-1, 5)
        # A last row of NaN serves every key that has none.
        self._keys = np.append(keys[order], np.iinfo(np.int64).max)
        self._figures = np.vstack([figures[order], np.full(5, np.nan)]).T.copy()
        factors = [estimates[place].platform_factors or {} for place in order.tolist()]
        self._platform_factors = {
            platform: np.array([*(each.get(platform, 1) for each in factors), 1], np.float64)
            for platform in set().union(*factors)
        }

    def prices_rub(
        self, keys: Integers, mileages_km: Floats, powers_hp: Floats, are_on: OnPlatform | None = None
    ) -> Floats:
        """Returns each car's market price, or NaN. An unknown mileage, power or platform is typical."""
        places = self._keys.searchsorted(keys)
        places[self._keys.take(places) != keys] = -1
        price_rub, mileage_km, power_hp, mileage_slope, power_slope = self._figures.take(places, axis=1)
        wear = (mileages_km.clip(0, MAX_MILEAGE_KM) + MILEAGE_OFFSET_KM) / (mileage_km + MILEAGE_OFFSET_KM)
        strength = powers_hp.clip(*POWER_RANGE_HP) / power_hp
        for ratio, slope in ((wear, mileage_slope), (strength, power_slope)):
            price_rub = price_rub * np.where(np.isnan(ratio), 1, ratio) ** slope
        if are_on:
            for platform, factors in self._platform_factors.items():
                price_rub = price_rub * np.where(are_on(platform), factors.take(places), 1)
        prices_rub: Floats = np.maximum(np.rint(price_rub), 1)
        return prices_rub

    def judge(
        self, columns: Mapping[str, Numbers], rows: slice, are_on: OnPlatform
    ) -> tuple[Integers, Integers]:
        """Returns the rows' differences from the market in permille, or `WIDE_NULL`, and their doubts."""

        def floats(name: str) -> Floats:
            values = columns[name].values[rows]
            return np.where(values == columns[name].null, np.nan, values)

        market_rub = self.prices_rub(
            columns[MARKET_KEY].values[rows], floats("mileage_km"), floats("power_hp"), are_on
        )
        asked_rub = floats("price_rub")
        shares = np.where(asked_rub > 0, asked_rub, np.nan) / market_rub
        doubts = (
            (shares < MIN_PRICE_SHARE) * Doubt.LOW_PRICE.value
            + (shares > MAX_PRICE_SHARE) * Doubt.HIGH_PRICE.value
            + columns[ODD_MILEAGE].values[rows] * Doubt.MILEAGE.value
        )
        is_compared = (doubts == 0) & ~np.isnan(shares)
        differences = np.full(len(shares), WIDE_NULL)
        differences[is_compared] = np.rint(1000 * shares[is_compared]) - 1000
        return differences, doubts
