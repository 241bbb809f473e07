"""Fits the asking prices of one market: the cars of one family of models in one country.

The logarithm of a price is a level for each year, plus slopes times the logarithms of the mileage
and the power. Levels and slopes are drawn towards those of a usual car, so a few cars suffice,
and many cars outweigh that pull. A car counts for less the further it lies from the fit.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tazzz_assets.cards.read.full_overlays import MIN_COMPARABLE_CARS
from tazzz_assets.catalog.market import (
    MAX_MILEAGE_KM,
    MAX_PRICE_SHARE,
    MILEAGE_OFFSET_KM,
    MIN_PRICE_SHARE,
    POWER_RANGE_HP,
    Floats,
)

# A year has a price if so many cars are within so many years of it.
MIN_NEAR_CARS, NEAR_YEARS = 2, 5
MAX_PRICE_RUB = 10**15

# Each pair is a usual value and its deviation between markets, in natural logarithms of a price.
YEAR_STEP, YEAR_STEP_DEVIATION = 0.08, 0.03
MILEAGE_SLOPE, MILEAGE_SLOPE_DEVIATION = -0.22, 0.08
POWER_SLOPE, POWER_SLOPE_DEVIATION = 0.6, 0.25
# A single year may stray this far from its market's steady step, as a new generation does.
YEAR_JUMP = 0.07
# A market's spread starts from the usual one, which counts as this many cars.
USUAL_SPREAD, USUAL_SPREAD_CARS = 0.12, 4
# A car this many spreads from the fit has no weight, as in Tukey's biweight.
OUTLIER_SPREADS = 4.685
# The spread of a year is taken from the cars less than this many years away.
SPREAD_YEARS = 3
ROUNDS = 6
_QUARTILE_SPREADS = 0.6745


class Offers(NamedTuple):
    """The cars of one market. An unknown mileage or power is NaN."""

    year: Floats
    mileage_km: Floats
    power_hp: Floats
    price_rub: Floats


class YearPrice(NamedTuple):
    """The price of a typical car of one year, and how it moves. These are columns of `market_estimates`."""

    year: int
    cars_count: int
    price_rub: int
    mileage_km: int | None
    power_hp: int | None
    mileage_slope: float
    power_slope: float
    quartile_factor: float


def fit_market(offers: Offers) -> list[YearPrice]:
    """Returns a price for each year that has enough cars near it."""
    if len(offers.year) < MIN_COMPARABLE_CARS:
        return []
    years = np.unique(offers.year[:, np.newaxis] + np.array([-1, 0, 1]))
    places = years.searchsorted(offers.year)
    wear = np.log(offers.mileage_km.clip(0, MAX_MILEAGE_KM) + MILEAGE_OFFSET_KM)
    strength = np.log(offers.power_hp.clip(*POWER_RANGE_HP))
    typical = np.stack([_typical_by_year(years, places, each) for each in (wear, strength)], axis=1)
    # A car that lacks a figure is taken as typical of its year.
    figures = np.stack([wear, strength], axis=1)
    figures = np.nan_to_num(np.where(np.isnan(figures), typical[places], figures))
    levels, slopes, errors = _solve(years, places, figures, np.log(offers.price_rub))

    quartile_factors = np.exp(_QUARTILE_SPREADS * _spreads_by_year(years, places, errors))
    are_plausible = (errors >= np.log(MIN_PRICE_SHARE)) & (errors <= np.log(MAX_PRICE_SHARE))
    counts = np.bincount(places[are_plausible], minlength=len(years))
    if (cars_count := int(counts.sum())) < MIN_COMPARABLE_CARS:
        return []
    near_counts = (np.abs(years - years[:, np.newaxis]) <= NEAR_YEARS) @ counts
    mileages_km, powers_hp = np.exp(typical[:, 0]) - MILEAGE_OFFSET_KM, np.exp(typical[:, 1])
    prices_rub = np.exp((levels + np.nan_to_num(typical) @ slopes).clip(0, np.log(MAX_PRICE_RUB)))
    return [
        YearPrice(
            int(years[place]),
            cars_count,
            round(prices_rub[place]),
            None if np.isnan(mileages_km[place]) else round(mileages_km[place]),
            None if np.isnan(powers_hp[place]) else round(powers_hp[place]),
            round(float(slopes[0]), 3),
            round(float(slopes[1]), 3),
            round(float(quartile_factors[place]), 3),
        )
        for place in np.flatnonzero(near_counts >= MIN_NEAR_CARS)
    ]


def _typical_by_year(years: Floats, places: NDArray[np.intp], values: Floats) -> Floats:
    """Returns each year's median, interpolated for a year without a value, or NaN if no year has one."""
    is_known = ~np.isnan(values)
    if not is_known.any():
        return np.full(len(years), np.nan)
    places, values = places[is_known], values[is_known]
    ordered = values[np.lexsort((values, places))]
    filled, counts = np.unique(places, return_counts=True)
    starts = counts.cumsum() - counts
    medians = (ordered[starts + (counts - 1) // 2] + ordered[starts + counts // 2]) / 2
    return np.asarray(np.interp(years, years[filled], medians))


def _solve(
    years: Floats, places: NDArray[np.intp], figures: Floats, prices: Floats
) -> tuple[Floats, Floats, Floats]:
    """Returns the years' levels, the two slopes and each car's error, by reweighted least squares."""
    size = len(years)
    # The unknowns are the levels, the steady step between years, and the slopes. Each row is one belief.
    gaps = np.diff(years)
    beliefs = np.zeros((size + 2, size + 3))
    beliefs[: size - 1, :size] = np.diff(np.eye(size), axis=0)
    beliefs[: size - 1, size] = -gaps
    beliefs[size - 1 :, size:] = np.eye(3)
    believed = np.array([*[0] * (size - 1), YEAR_STEP, MILEAGE_SLOPE, POWER_SLOPE])
    deviations = [YEAR_STEP_DEVIATION, MILEAGE_SLOPE_DEVIATION, POWER_SLOPE_DEVIATION]
    pulls = beliefs.T / np.array([*YEAR_JUMP * gaps, *deviations]) ** 2

    design = np.zeros((len(prices), size + 3))
    design[np.arange(len(prices)), places] = 1
    design[:, size + 1 :] = figures
    # The usual car's curve through the median price is a start that junk cannot move.
    errors = prices - YEAR_STEP * years[places] - figures @ believed[-2:]
    errors -= np.median(errors)
    for rounds_left in reversed(range(ROUNDS)):
        spreads = _spreads_by_year(years, places, errors)[places]
        # Until the last round no car is given up, so that a year far from the start can be reached.
        shares = errors / (OUTLIER_SPREADS * spreads)
        weights = 1 / (1 + 4 * shares**2) if rounds_left else (1 - shares**2).clip(1e-3) ** 2
        weighted = design.T * (weights / spreads**2)
        found = np.linalg.solve(weighted @ design + pulls @ beliefs, weighted @ prices + pulls @ believed)
        # More mileage never adds to a price, nor more power takes from it.
        slopes = found[-2:].clip((-1, 0), (0, 2))
        levels = found[:size] + np.median(figures, axis=0) @ (found[-2:] - slopes)
        errors = prices - levels[places] - figures @ slopes
    return levels, slopes, errors


def _spreads_by_year(years: Floats, places: NDArray[np.intp], errors: Floats) -> Floats:
    """Returns a robust standard deviation around each year, since old cars differ more than new ones."""
    sizes = np.abs(errors)
    overall = _with_usual(np.median(sizes) / _QUARTILE_SPREADS * len(sizes), len(sizes), USUAL_SPREAD)
    nearness = (1 - np.abs(years - years[:, np.newaxis]) / SPREAD_YEARS).clip(0)
    counts = np.bincount(places, minlength=len(years))
    medians = _typical_by_year(years, places, np.minimum(sizes, 3 * overall)) / _QUARTILE_SPREADS
    return _with_usual(nearness @ (medians * counts), nearness @ counts, overall)


def _with_usual(total: Floats | float, count: Floats | float, usual: Floats | float) -> Floats:
    return np.asarray((total + USUAL_SPREAD_CARS * usual) / (count + USUAL_SPREAD_CARS))
