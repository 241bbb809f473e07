from infra.benchmarks.power import measure
from tests.fixtures.cars import listing, save


def pair(number, power_hp, **facts):
    return [listing(f"{number}-{km}", power_hp=power_hp, mileage_km=km, **facts) for km in (1, 2)]


def test_a_trim_is_held_out_on_every_platform_and_where_it_goes_unnamed(db):
    save(db, *pair(1, 198), *pair(2, 198, platform="kbchachacha"), *pair(3, 198, platform="avito", trim=None))
    figures = measure(db)
    assert (figures["cars"], figures["estimated"]) == (4, 0)


def test_errors_are_those_of_estimates_from_other_trims(db):
    save(db, *pair(1, 150, trim="2.5 Modern"), *pair(2, 200, trim="2.5 Sport"), listing(3))
    expected = {
        "coverage_pct": 100,
        "median_error_pct": 25,
        "p90_error_pct": 33.33,
        "within_5_pct": 0,
        "wrong_side_of_160_hp_pct": 100,
        "abroad_estimated": 0,
        "encar_details": 1,
        "encar_details_coverage_pct": 0,
    }
    assert measure(db).items() >= expected.items()


def test_the_table_of_vehicles_is_no_held_out_evidence(db):
    save(db, *pair(1, 198), *pair(2, 150, country="CN"))
    figures = measure(db)
    assert (figures["estimated"], figures["abroad_estimated"]) == (0, 0)
