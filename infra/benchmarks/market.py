"""Measures how often a car has a market price and how far its asking price lies from it, on held-out cars."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from infra.benchmarks.scratch import Scratch
from infra.benchmarks.workload import Figures
from tazzz_assets.audience.market.fitting import Offers, fit_market
from tazzz_assets.audience.market.refresh import MarketCars, read_markets
from tazzz_assets.catalog.market import Estimate, Floats, Market

FOLDS = 5
THIN_BELOW_CARS = 20
# A country with fewer cars has no figures of its own.
MIN_COUNTRY_CARS = 200
# The plain method that the fit is compared with takes the median of so many cars of the same year.
MIN_MEDIAN_CARS = 5


def market_prices(scratch: Scratch) -> Figures:
    scratch.load_cars()
    with scratch.connect() as conn:
        return measure(read_markets(conn))


def measure(markets: Iterable[MarketCars]) -> Figures:
    """Prices each fifth of a market's cars from the other four. An error is a share of the estimate."""
    errors: defaultdict[str, list[Floats]] = defaultdict(list)
    cars_by_country: Counter[str] = Counter()
    for market in markets:
        asked = market.offers.price_rub
        fitted_rub, medians_rub = _held_out_prices(market.offers)
        own = 100 * np.abs(asked / fitted_rub - 1)
        country = f"{market.country}_".lower()
        cars_by_country[country] += len(asked)
        for prefix in ("", country, *(["thin_"] if len(asked) < THIN_BELOW_CARS else [])):
            errors[prefix].append(own)
        errors["year_median_"].append(100 * np.abs(asked / medians_rub - 1))
        errors["where_year_median_"].append(own[~np.isnan(medians_rub)])
    figures: Figures = {}
    for prefix, parts in sorted(errors.items()):
        every = np.concatenate(parts)
        if cars_by_country.get(prefix, MIN_COUNTRY_CARS) < MIN_COUNTRY_CARS or not len(every):
            continue
        known = every[~np.isnan(every)]
        figures |= {
            f"{prefix}cars": len(every),
            f"{prefix}coverage_pct": round(100 * len(known) / len(every), 1),
        }
        if len(known):
            median, p90 = np.percentile(known, [50, 90]).round(1).tolist()
            figures |= {f"{prefix}median_error_pct": median, f"{prefix}p90_error_pct": p90}
    return figures


def _held_out_prices(offers: Offers) -> tuple[Floats, Floats]:
    """Returns each car's fitted price and the median price of its year, both without its own fold."""
    folds = np.random.default_rng(0).permutation(len(offers.year)) % FOLDS
    fitted_rub, medians_rub = np.full((2, len(folds)), np.nan)
    for fold in np.unique(folds):
        is_held = folds == fold
        others, held = (Offers(*(each[mask] for each in offers)) for mask in (~is_held, is_held))
        estimates = [
            Estimate(it.year, it.price_rub, it.mileage_km, it.power_hp, it.mileage_slope, it.power_slope)
            for it in fit_market(others)
        ]
        years = held.year.astype(np.int64)
        fitted_rub[is_held] = Market(estimates).prices_rub(years, held.mileage_km, held.power_hp)
        for year in np.unique(years):
            if len(prices := others.price_rub[others.year == year]) >= MIN_MEDIAN_CARS:
                medians_rub[is_held & (offers.year == year)] = np.median(prices)
    return fitted_rub, medians_rub
