import shutil
from datetime import date
from decimal import Decimal

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from resources.errors import OperatorError
from tazzz_assets.listings.codes import BodyClass, Fuel, HybridKind, PriceKind, RecordKind, YearBasis
from tazzz_assets.listings.landed import AgeBand, Charge
from tazzz_assets.listings.model import Correction, Listing
from tazzz_assets.money.rates import DEFAULT_COSTS
from tazzz_assets.money.tariffs import (
    TABLES,
    DeclaredCar,
    age_band,
    load_tariffs,
    state_charges,
    tariffs_on,
    whole_rubles,
)
from tazzz_assets.platforms.registry import clean_listing
from tests.tazzz_assets.money.priced import COSTS, R1, R2, R3, priced

YOUNG, MIDDLE, OLD = AgeBand
PRIUS_DAY = date(2026, 10, 13)


@pytest.mark.parametrize(
    ("cc", "hp", "age", "price", "rates", "year", "charges", "total"),
    [
        (1984, 265, MIDDLE, "47100000 KRW", R1, 2026, [474216, 13541, 1838400], 2326157),
        (1797, "130.43", age_band(date(2021, 11, 15), PRIUS_DAY), "2300000 JPY", R2, 2026,
         [422454, 13541, 5200], 441195),
        (1797, "130.43", age_band(date(2021, 6, 15), PRIUS_DAY), "2300000 JPY", R2, 2026,
         [591436, 13541, 5200], 610177),
        (2151, 202, MIDDLE, "33300000 KRW", R2, 2026, [546130, 13541, 3501600], 4061271),
        (None, "189.67", YOUNG, "242000 CNY", R2, 2026, [455057, 116268, 793108, 18465, 1848000], 3230898),
        (1498, 150, YOUNG, "130000 CNY", R3, 2026, [688085, 13541, 3400], 705026),
        (1998, 160, YOUNG, "60000 CNY", R3, 2026, [440972, 4924, 3400], 449296),
        (1998, 161, YOUNG, "60000 CNY", R3, 2026, [440972, 4924, 900000], 1345896),
        (3342, 370, OLD, "20000000 KRW", R3, 2026, [1681731, 4924, 4485600], 6172255),
        (1984, 265, MIDDLE, "47100000 KRW", R1, 2027, [474216, 13541, 2022200], 2509957),
    ],
)  # fmt: skip
def test_the_reference_calculations_match_to_the_ruble(cc, hp, age, price, rates, year, charges, total):
    amount, currency = price.split()
    value_rub = whole_rubles(Decimal(amount) * Decimal(rates[currency]))
    car = DeclaredCar(age, Decimal(hp), cc)
    found = state_charges(car, value_rub, Decimal(rates["EUR"]), tariffs_on(load_tariffs(), date(year, 7, 1)))
    assert (list(found.values()), sum(found.values())) == (charges, total)


def test_the_landed_price_adds_the_market_costs_to_the_state_charges():
    car = priced()
    assert car.landed_price_rub == 661_620 + 449_296 + 75_000
    assert (car.landing.range_rub, car.landing.assumptions) == (None, [])
    audi = {"country": "KR", "price_amount": Decimal(45_800_000), "price_currency": "KRW", "year": 2022}
    car = priced(rates=R1, displacement_cc=1984, power_hp=265, **audi)
    assert car.landed_price_rub == 2_425_301 + 2_326_157 + 75_000
    assert car.landing.next_change.total_rub == 2_425_301 + 2_509_957 + 75_000
    with_commission = priced(costs=msgspec.structs.replace(COSTS, commission_rub=9))
    assert with_commission.landed_price_rub == priced().landed_price_rub + 9
    assert priced(country="DE").landing.charges_rub[Charge.COSTS_ABROAD] == 220_707


@pytest.mark.parametrize(
    "facts", [{"fuel": Fuel.ELECTRIC}, {"fuel": Fuel.HYBRID, "hybrid_kind": HybridKind.RANGE_EXTENDER}]
)
def test_a_car_driven_by_its_motor_pays_excise_on_its_thirty_minute_power(facts):
    landing = priced(power_hp=400, displacement_cc=None, **facts).landing
    assert (landing.charges_rub[Charge.EXCISE], landing.charges_rub[Charge.RECYCLING]) == (
        613 * 180,
        1_848_000,
    )
    assert landing.doubts == ["power"]


def test_the_default_costs_lie_inside_what_importers_ask():
    costs = DEFAULT_COSTS
    assert 2_000_000 < costs.costs_korea_krw < 2_750_000
    assert 12_000 < costs.costs_china_cny < 22_000
    assert 83_000 < costs.local_services_rub < 116_000
    assert 50_000 < costs.commission_rub < 200_000


GERMAN = {"platform": "mobile_de", "country": "DE", "price_amount": Decimal(23_800), "price_currency": "EUR"}


def test_a_net_price_is_what_is_paid_and_declared():
    net = priced(**GERMAN, net_price_amount=Decimal(20_000))
    assert net.landing.charges_rub == priced(**GERMAN | {"price_amount": Decimal(20_000)}).landing.charges_rub
    assert (net.price_rub, net.landing.assumptions) == (priced(**GERMAN).price_rub, ["net_price"])


@pytest.mark.parametrize(
    "facts",
    [
        {"net_price_amount": Decimal(2_000)},
        {"net_price_amount": Decimal(24_000)},
        {"net_price_amount": Decimal(20_000), "corrections": {"price_amount": Correction(23_800, 25_000)}},
        {"net_price_amount": Decimal(20_000), "country": "RU"},
    ],
)
def test_a_net_price_that_does_not_apply_is_passed_over(facts):
    car = priced(**GERMAN | facts)
    assert car.landing.charges_rub[Charge.CAR] == car.price_rub


@pytest.mark.parametrize(
    ("facts", "customs_age"),
    [
        ({"mileage_km": 0}, "under_3"),
        ({"mileage_km": 51, "platform": "tazzz"}, "under_3"),
        ({}, "under_3"),
        ({"platform": "tazzz"}, None),
        ({"mileage_km": 5_000}, None),
        ({"mileage_km": 10, "model_year": 2019}, "over_5"),
    ],
)
def test_an_unregistered_car_without_mileage_is_new(facts, customs_age):
    car = priced(**GERMAN | {"year": None, "month": None} | facts)
    assert (car.customs_age, bool(car.landed_price_rub)) == (customs_age, bool(customs_age))
    if customs_age == "under_3":
        assert (car.landed_price_rub, car.landing.range_rub) == (priced(**GERMAN).landed_price_rub, None)


def test_the_anniversary_is_still_in_the_younger_band():
    before, after = priced("2026-03-15", year=2023), priced("2026-03-16", year=2023)
    assert (before.landing.age_band, before.price_valid_until) == (YOUNG, date(2026, 3, 15))
    assert (after.landing.age_band, after.price_valid_until) == (MIDDLE, date(2026, 12, 31))
    change = before.landing.next_change
    assert (change.on, change.causes, change.total_rub) == (
        date(2026, 3, 16),
        ["age"],
        after.landed_price_rub,
    )


def test_tariffs_that_leave_the_total_alone_are_no_change_but_their_end_is():
    change = priced().landing.next_change
    assert (change.on, change.total_rub) == (date(2028, 1, 1), None)


@pytest.mark.parametrize(
    ("facts", "doubts"),
    [
        ({"power_hp": None, "estimated_power_hp": 153}, ["power"]),
        ({"power_hp": None, "estimated_power_hp": 168}, ["power"]),
        ({"power_hp": None, "estimated_power_hp": 152}, []),
        ({"fuel": Fuel.HYBRID, "power_hp": 120}, ["power"]),
        ({"fuel": Fuel.HYBRID, "power_hp": 98}, []),
        ({"fuel": Fuel.HYBRID, "hybrid_kind": HybridKind.MILD}, []),
        ({"year": 2023, "month": 9}, []),
        ({"year": 2023, "month": 9, "year_basis": YearBasis.REGISTRATION}, ["age"]),
        ({"year": 2023, "month": 6, "year_basis": YearBasis.REGISTRATION}, []),
        ({"year": 2023, "month": None}, ["age"]),
        ({"year": 2022, "month": None}, []),
        ({"year": None, "model_year": 2022}, ["age"]),
        ({"year": None, "model_year": 2015}, []),
        ({"displacement_cc": 3000, "is_displacement_nominal": True}, []),
        ({"displacement_cc": 3000}, []),
        ({"displacement_cc": 2000, "is_displacement_nominal": True}, []),
        ({"displacement_cc": 2000, "is_displacement_nominal": True, "power_hp": 200}, []),
        ({"displacement_cc": 998, "power_hp": None}, []),
        ({"displacement_cc": None, "estimated_displacement_cc": 3000}, []),
        ({"displacement_cc": None, "estimated_displacement_cc": 1000, "power_hp": None}, []),
        ({"displacement_cc": 3000, "estimated_displacement_cc": 3000}, []),
        ({"fuel": None}, []),
        ({"country": None}, []),
    ],
)
def test_a_range_is_given_just_where_an_estimate_is_near_a_boundary(facts, doubts):
    car = priced(**facts)
    assert car.landed_price_rub
    assert (car.landing.doubts, bool(car.landing.range_rub)) == (doubts, bool(doubts))


def test_an_estimated_displacement_is_priced_as_a_nominal_one_and_says_so():
    nominal = priced(displacement_cc=3000, is_displacement_nominal=True).landing
    estimated = priced(displacement_cc=None, estimated_displacement_cc=3000).landing
    assert estimated == msgspec.structs.replace(nominal, assumptions=["displacement_estimated"])


def test_the_range_spans_the_two_sides_of_160_hp():
    low, high = priced(power_hp=None, estimated_power_hp=155).landing.range_rub
    assert (low, high - low) == (priced().landed_price_rub, 900_000 - 3400)


@pytest.mark.parametrize(
    ("facts", "obstacles"),
    [
        ({"power_hp": None}, ["no_power"]),
        ({"power_hp": None, "displacement_cc": 998, "fuel": Fuel.HYBRID}, ["no_power"]),
        ({"year": 0, "displacement_cc": -1, "power_hp": -1}, ["no_age", "no_displacement", "no_power"]),
        ({"price_kind": PriceKind.LEASE}, ["no_price"]),
        ({"price_currency": "PLN"}, ["no_rate"]),
        ({"rates": {"CNY": "11"}}, ["no_rate"]),
        ({"country": None, "platform": "other"}, ["no_country"]),
        ({"country": "KZ"}, ["customs_union"]),
        ({"body_class": BodyClass.TRUCK}, ["truck"]),
        ({"today": "2025-12-31"}, ["no_tariffs"]),
    ],
)
def test_an_unknown_input_gives_null_and_the_reason(facts, obstacles):
    car = priced(**facts)
    assert (car.landed_price_rub, car.landing.obstacles) == (None, obstacles)


def test_a_car_in_russia_lands_at_its_price_whatever_is_unknown():
    car = priced(country="RU", power_hp=None, year=None)
    assert (car.landed_price_rub, car.price_valid_until) == (car.price_rub, None)


@given(
    today=st.dates(date(2026, 1, 1), date(2028, 6, 1)),
    year=st.integers(2020, 2027),
    month=st.none() | st.integers(1, 12),
    year_basis=st.sampled_from(YearBasis),
    fuel=st.sampled_from(Fuel),
    hp=st.integers(1, 900),
)
def test_a_price_stands_through_its_last_day_and_lies_in_its_range(today, hp, **facts):
    facts |= {"power_hp": None, "estimated_power_hp": hp}
    car = priced(str(today), **facts)
    assert priced(str(car.price_valid_until or date(2099, 1, 1)), **facts) == car
    low, high = car.landing.range_rub or [car.landed_price_rub] * 2
    assert low <= car.landed_price_rub <= high
    if (change := car.landing.next_change) and change.total_rub:
        assert priced(str(change.on), **facts).landed_price_rub == change.total_rub


def test_the_coefficients_of_2027_are_those_of_2026_and_a_tenth():
    def coefficients(table):
        scales = (table.recycling.up_to_3_years, table.recycling.over_3_years, table.recycling.electric)
        return [each for scale in scales for _, row in scale for each in row]

    for earlier, later in zip(*map(coefficients, load_tariffs()[:2]), strict=True):
        assert later == earlier if earlier < 1 else abs(later - earlier * Decimal("1.1")) < Decimal("0.011")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("2099-01-01", "last_day = 2099-12-31", "must begin the day after"),
        ("2099-01-01", "[clearance]\nfee_rub = [[5, 1]]", "end with inf"),
        ("2099-01-01", "[clearence]", "unknown field"),
        ("next", "", "next.toml is malformed"),
    ],
)
def test_a_malformed_table_is_refused(tmp_path, name, text, cause):
    shutil.copytree(TABLES, tmp_path, dirs_exist_ok=True)
    (tmp_path / f"{name}.toml").write_text(text)
    with pytest.raises(OperatorError, match=cause):
        load_tariffs(tmp_path)


def test_stated_kilowatts_decide_the_side_of_160_hp():
    at_160, at_161 = (priced(power_hp=hp).landed_price_rub for hp in (160, 161))
    assert (priced(power_kw=118).landed_price_rub, priced(power_kw=118).landing.range_rub) == (
        at_161,
        (at_160, at_161),
    )
    assert (priced(power_kw=117.68).landed_price_rub, priced(power_kw=117.68).landing.range_rub) == (
        at_160,
        None,
    )
    assert priced(power_kw=118, power_hp=150).landed_price_rub == at_160, "a later horsepower outdates them"


def test_a_price_in_won_is_not_taken_for_a_car_in_russia():
    row = Listing(platform="tazzz", source_id="1", kind=RecordKind.EXPORT, price_amount=Decimal(5))
    assert [
        clean_listing(msgspec.structs.replace(row, price_currency=code)).country for code in ("KRW", "USD")
    ] == ["KR", "RU"]
