from decimal import Decimal

import pytest
from msgspec.structs import replace

from tazzz_assets.listings.codes import Fuel, HybridKind
from tazzz_assets.listings.landed import Charge
from tazzz_assets.listings.model import Correction, Engine
from tests.tazzz_assets.money.priced import priced

UNSTATED = {"power_hp": None, "displacement_cc": None}
HYBRID = {"fuel": Fuel.HYBRID, "displacement_cc": 1999}
SONATA = Engine(
    fuel=Fuel.PETROL,
    hybrid_kind=HybridKind.FULL,
    displacement_cc=1999,
    power_hp=152,
    motor_hp=52,
    power_30min_hp=20,
    system_hp=195,
)
NIRO = Engine(fuel=Fuel.ELECTRIC, motor_hp=204, power_30min_hp=50)


def petrol(cc, hp):
    return Engine(fuel=Fuel.PETROL, displacement_cc=cc, power_hp=hp)


def stated(cc, hp):
    return priced(displacement_cc=cc, power_hp=hp).landed_price_rub


def test_the_commonest_engine_gives_the_figure_and_all_give_the_range():
    car = priced(**UNSTATED, engines=[petrol(1598, 180), petrol(1999, 160), petrol(2497, 290)])
    assert car.landed_price_rub == stated(1598, 180)
    assert car.landing.range_rub == (stated(1999, 160), stated(2497, 290))
    assert car.landing.doubts == ["engine"]


def test_the_power_does_not_matter_within_one_band():
    car = priced(**UNSTATED, engines=[petrol(1598, 123), petrol(1598, 160)])
    assert (car.landed_price_rub, car.landing.range_rub) == (stated(1598, 123), None)
    assert priced(**UNSTATED, engines=[petrol(1598, 123), petrol(1598, 161)]).landing.doubts == ["power"]


def test_one_engine_of_unknown_power_leaves_the_range_without_an_end():
    assert priced(**UNSTATED, engines=[petrol(1598, 123), petrol(1598, None)]).landing.obstacles == [
        "no_power"
    ]


def test_stated_figures_win_over_the_table_but_a_nominal_size_does_not():
    engines = [petrol(1984, 160)]
    exact = priced(engines=engines, power_hp=163).landing
    nominal = priced(engines=engines, displacement_cc=2000, is_displacement_nominal=True).landing
    assert (exact.taxed_hp, exact.taxed_cc, nominal.taxed_cc) == (163, 1998, 1984)


def test_an_advertised_160_hp_may_be_118_kw_unless_it_is_known_better():
    engines = [petrol(1998, 160)]
    assert priced(engines=engines).landing.range_rub == (stated(1998, 160), stated(1998, 161))
    for facts in ({"power_kw": 117.6}, {"country": "KR"}, {"corrections": {"power_hp": Correction(160)}}):
        assert priced(engines=engines, **facts).landing.range_rub is None


@pytest.mark.parametrize("estimate", [190, 250])
def test_like_cars_choose_the_likely_engine_and_narrow_no_range(estimate):
    car = priced(power_hp=None, estimated_power_hp=estimate, engines=[petrol(1998, 150), petrol(1998, 190)])
    assert (car.landing.taxed_hp, car.landing.range_rub[0]) == (estimate, stated(1998, 150))


@pytest.mark.parametrize(
    ("facts", "recycling_rub", "doubts"),
    [
        ({"engines": [NIRO]}, 5200, []),
        ({"engines": [NIRO], "power_hp": 204}, 5200, []),
        ({"power_30min_hp": 50.0}, 5200, []),
        ({"engines": [NIRO], "power_30min_hp": 81.0}, 1_641_600, []),
        ({"engines": [replace(NIRO, power_30min_hp=None)]}, 1_641_600, ["power"]),
    ],
)
def test_the_documented_30_minute_power_comes_before_the_45_percent_rule(facts, recycling_rub, doubts):
    landing = priced(**UNSTATED | facts, fuel=Fuel.ELECTRIC, year=2022).landing
    assert (landing.charges_rub[Charge.RECYCLING], landing.doubts) == (recycling_rub, doubts)


def test_a_european_seller_may_have_stated_the_30_minute_power():
    electric = {"country": "DE", "fuel": Fuel.ELECTRIC, "power_hp": 148}
    assert (
        priced(**electric).landing.range_rub[1] == priced(**electric, power_30min_hp=148.0).landed_price_rub
    )
    assert priced(**electric | {"country": "CN"}).landing.range_rub is None


@pytest.mark.parametrize("stated_hp", [None, 152, 195, 52])
def test_a_parallel_hybrid_adds_its_motor_to_its_engine_whichever_power_is_stated(stated_hp):
    car = priced(**HYBRID, engines=[SONATA], power_hp=stated_hp)
    assert (car.landing.taxed_hp, car.landing.range_rub, car.has_low_recycling_fee) == (172, None, False)


@pytest.mark.parametrize(
    ("facts", "taxed_hp"),
    [
        ({"engines": [replace(SONATA, power_30min_hp=None)]}, "175.4"),
        ({"power_30min_hp": 20.0}, "172"),
        ({}, "182.4"),
        ({"engines": [replace(SONATA, hybrid_kind=HybridKind.MILD)]}, "152"),
        ({"engines": [replace(SONATA, hybrid_kind=HybridKind.RANGE_EXTENDER, power_30min_hp=None)]}, "23.4"),
        ({"engines": [SONATA], "fuel": Fuel.PETROL, "corrections": {"fuel": Correction("petrol")}}, "152"),
    ],
)
def test_each_kind_of_hybrid_counts_its_own_power(facts, taxed_hp):
    assert priced(**HYBRID | facts, power_hp=152).landing.taxed_hp == Decimal(taxed_hp)
