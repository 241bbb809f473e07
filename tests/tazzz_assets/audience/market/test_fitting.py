"""The fit of one market, on cars whose true prices are known."""

from collections import Counter

import numpy as np
import pytest

from infra.benchmarks.market import measure
from tazzz_assets.audience.market.fitting import Offers, fit_market
from tazzz_assets.audience.market.refresh import MarketCars


def true_price(year, mileage_km, power_hp):
    """A new generation adds a quarter from 2020 on."""
    level = 2_000_000 * 1.1 ** (year - 2020) * np.where(year >= 2020, 1.25, 1)
    return level * ((mileage_km + 50_000) / 100_000) ** -0.3 * (power_hp / 150) ** 0.8


def offers(count, noise=0.05):
    dice = np.random.default_rng(count)
    year = dice.integers(2014, 2025, count).astype(float)
    facts = year, (2026 - year) * dice.uniform(5000, 25_000, count), dice.choice([150.0, 190, 250], count)
    return Offers(*facts, true_price(*facts) * np.exp(dice.normal(0, noise, count)))


def worst_error(prices):
    shares = [it.price_rub / true_price(*np.array([it.year, it.mileage_km, it.power_hp])) for it in prices]
    return max(abs(share - 1) for share in shares[1:-1])


def test_the_fit_finds_the_years_the_slopes_and_the_spread():
    prices = fit_market(offers(600))
    assert [each.year for each in prices] == list(range(2013, 2026))
    assert worst_error(prices) < 0.03
    assert prices[5][-3:] == pytest.approx((-0.3, 0.8, 1.035), abs=0.03)


@pytest.mark.parametrize("factor", [0.001, 0.1, 10])
def test_junk_in_one_advert_of_seven_moves_no_price_and_is_not_counted(factor):
    cars = offers(700)
    cars.price_rub[::7] *= factor
    prices = fit_market(cars)
    assert worst_error(prices) < 0.03
    assert prices[0].cars_count == 600


def test_a_thin_market_has_a_price_for_each_of_its_years_and_withstands_junk():
    cars = offers(12)
    cars.price_rub[0] = 1000
    prices = fit_market(cars)
    assert {each.year for each in prices} >= set(cars.year)
    assert worst_error(prices) < 0.25


def test_too_few_cars_and_a_year_far_from_all_others_have_no_price():
    assert fit_market(offers(2)) == []
    cars = offers(30)
    cars.year[0] = 1975
    assert min(each.year for each in fit_market(cars)) == 2013


def test_unknown_figures_stay_unknown():
    cars = offers(30)
    cars.mileage_km[:], cars.power_hp[1:] = np.nan, np.nan
    assert {(each.mileage_km, each.power_hp) for each in fit_market(cars)} == {(None, cars.power_hp[0])}


def test_the_benchmark_prices_no_car_from_itself():
    def market(cars):
        return MarketCars("Kia K5", "KR", False, Counter(), cars)

    assert measure([market(offers(3))])["coverage_pct"] == 0
    figures = measure([market(offers(400))])
    assert figures["kr_coverage_pct"] == 100
    assert 3 < figures["median_error_pct"] < 4.5 < figures["year_median_median_error_pct"] / 2
