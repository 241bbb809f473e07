from collections import Counter

import pytest

from tazzz_assets.enrichment.power.estimator import estimate_displacement_cc, estimate_power, likely_range_hp
from tazzz_assets.listings.model import Car, Engine
from tazzz_assets.vehicles.engine_facts import engine_of


def engine(trim=None, **facts):
    usual = {"make": "BMW", "year": 2020, "fuel": "petrol", "country": "KR"}
    return engine_of(Car(platform="tazzz", source_id="1", trim=trim, **(usual | facts)))


def seen(power_hp, trim=None, cars=2, **facts):
    return Counter({(engine(trim, **facts), power_hp): cars})


@pytest.mark.parametrize(
    ("make", "trim", "expected"),
    [
        ("Kia", "9인승 2.2 디젤 노블레스", ("diesel", 22, None, None)),
        ("Kia", "1.6 турбо", (None, 16, True, None)),
        ("Kia", "HEV 1.6 2WD", ("hybrid", 16, None, None)),
        ("Kia", "1.2톤 킹캡", (None, None, None, None)),
        ("Kia", "２．５Ｔ", (None, 25, True, None)),
        ("BMW", "520d M Sport", ("diesel", None, None, "20")),
        ("BMW", "改款 530Li 尊享型", ("petrol", None, None, "30")),
        ("BMW", "xDrive40i", ("petrol", None, None, "40")),
        ("BMW", "xDrive M40i", ("petrol", None, None, "m40")),
        ("BMW", "530Le", ("hybrid", None, None, "30")),
        ("Audi", "45 TFSI quattro", ("petrol", None, True, "45")),
        ("Audi", "2.0 TFSI", ("petrol", 20, True, None)),
        ("Mercedes-Benz", "E220d 4MATIC", ("diesel", None, None, "220")),
        ("Mercedes-Benz", "AMG GLE63 S 4MATIC+", (None, None, None, "63s")),
        ("Land Rover", "90 P300 HSE", (None, None, None, "300")),
    ],
)
def test_a_trim_tells_its_engine(make, trim, expected):
    read = engine(trim, make=make, fuel=None)
    assert (read.fuel, read.decilitres, read.is_turbo, read.badge) == expected


def test_exact_nominal_and_written_sizes_are_one_engine():
    evidence = seen(202, displacement_cc=2151, cars=1) + seen(202, displacement_cc=2200, cars=1)
    assert estimate_power(engine("2.2 Prestige"), evidence) == 202


def test_a_badge_picks_one_of_the_engines_of_a_size():
    evidence = seen(184, "520i", displacement_cc=1998) + seen(252, "530Li", displacement_cc=1998)
    estimates = [
        estimate_power(engine(trim, displacement_cc=1998), evidence) for trim in ("530i", "528i", None)
    ]
    assert estimates == [252, None, None]


def test_a_turbo_is_told_from_an_aspirated_engine():
    evidence = seen(123, "1.6L", country="CN") + seen(180, "1.6T", country="CN")
    estimates = [estimate_power(engine(trim, country="CN"), evidence) for trim in ("1.6L", "1.6 터보", "1.6")]
    assert estimates == [123, 180, None]


@pytest.mark.parametrize(
    ("ours", "evidence"),
    [
        pytest.param(engine("Prestige"), seen(200, "2.0"), id="no engine named"),
        pytest.param(engine("2.0", year=None), seen(200, "2.0"), id="no year"),
        pytest.param(engine("2.0"), seen(200, "2.0", cars=1), id="one car"),
        pytest.param(engine("2.0"), seen(200, "2.0", fuel="diesel"), id="other fuel"),
        pytest.param(engine("2.0"), seen(200, "2.0", year=2019), id="only earlier years"),
        pytest.param(engine("2.0"), seen(200, "2.0") + seen(250, "2.0", year=2021), id="a change of engine"),
        pytest.param(engine("2.0"), seen(160, "2.0") + seen(163, "2.0"), id="both sides of the cliff"),
        pytest.param(engine("2.0"), seen(1500, "2.0"), id="impossible power"),
        pytest.param(
            engine("2.0 GTI"), seen(190, "2.0 Comfort") + seen(190, displacement_cc=2000), id="tuned"
        ),
        pytest.param(engine("2.0", drive="all"), seen(190, "2.0", drive="front"), id="other drive"),
        pytest.param(engine("2.0", fuel="hybrid"), seen(200, "2.0", fuel="hybrid"), id="hybrid"),
        pytest.param(engine("2.0 하이브리드"), seen(200, "2.0"), id="hybrid filed as petrol"),
        pytest.param(engine("2.0", fuel=None), seen(200, "2.0", fuel="hybrid"), id="perhaps a hybrid"),
        pytest.param(engine("40i", fuel="electric"), seen(340, "40i", fuel="electric"), id="electric"),
        pytest.param(engine("320i"), seen(156, "320Li", country="CN"), id="low figure from abroad"),
        pytest.param(engine("2.0"), seen(224, "2.0", country="CN"), id="small size from abroad"),
        pytest.param(engine("530i"), seen(249, "530i", country="RU"), id="derated for Russian tax"),
    ],
)
def test_it_abstains(ours, evidence):
    assert estimate_power(ours, evidence) is None


def test_the_home_market_is_believed_before_others():
    abroad = seen(245, "530Li", cars=50, country="CN")
    assert estimate_power(engine("530i"), abroad) == 245
    assert estimate_power(engine("530i"), abroad + seen(258, "530i")) == 258


def test_a_rare_typo_is_outvoted():
    assert estimate_power(engine("2.0"), seen(190, "2.0", cars=30) + seen(140, "2.0", cars=1)) == 190


def test_a_mild_hybrid_counts_as_what_it_burns():
    evidence = seen(381, "740Li", fuel="hybrid", hybrid_kind="mild", hybrid_fuel="petrol")
    assert estimate_power(engine("740i"), evidence) == 381


@pytest.mark.parametrize(
    ("rated_hp", "evidence", "expected_hp"),
    [
        ([190], Counter(), 190),
        ([190, 245], Counter(), None),
        ([190, None], Counter(), None),
        ([190], seen(150, "2.0", cars=1), None),
        ([190], seen(150, "2.0"), 150),
    ],
)
def test_the_one_fitting_engine_gives_the_power_unless_cars_refute_it(rated_hp, evidence, expected_hp):
    rated = [Engine(fuel="petrol", power_hp=each) for each in rated_hp]
    assert estimate_power(engine("2.0"), evidence, rated) == expected_hp


def test_a_badge_has_the_one_size_in_which_it_has_that_power():
    evidence = seen(252, "530Li", displacement_cc=1998) + seen(272, "530i", displacement_cc=2996)
    sizes = [estimate_displacement_cc(engine("530i"), hp, evidence) for hp in (252, 272, 300, None)]
    assert sizes == [2000, 3000, None, None]
    evidence += seen(258, "530i", displacement_cc=2996)
    assert estimate_displacement_cc(engine("530i"), 252, evidence) is None


def test_the_likely_range_crosses_the_cliff_only_near_it():
    assert [likely_range_hp(hp) for hp in (150, 156, 184)] == [(142, 158), (148, 164), (174, 194)]
