from infra.benchmarks.vehicles import measure_table
from tests.fixtures.cars import listing, save


def test_coverage_is_counted_by_market(db):
    save(db, listing(1), listing(2, model_original="Unheard"), listing(3, country="DE"))
    expected = {
        "table_cars": 3,
        "table_model_pct": 66.7,
        "table_kr_cars": 2,
        "table_kr_generation_pct": 50,
        "table_kr_engine_pct": 50,
        "table_eu_model_pct": 100,
        "table_eu_engine_pct": 0,
    }
    assert measure_table(db).items() >= expected.items()


def test_a_stated_fact_is_hidden_from_the_lookup_that_it_checks(db):
    save(
        db,
        listing(1, power_hp=198, body_type="sedan"),
        listing(2, power_hp=300, body_type="wagon"),
        listing(3, displacement_cc=2700),
    )
    expected = {
        "table_power_compared": 2,
        "table_power_agrees_pct": 50,
        "table_displacement_compared": 3,
        "table_displacement_agrees_pct": 66.7,
        "table_body_compared": 2,
        "table_body_agrees_pct": 50,
    }
    assert measure_table(db).items() >= expected.items()


def test_the_table_is_not_checked_against_what_it_implied_itself(db):
    save(db, listing(1, displacement_cc=None))
    figures = measure_table(db)
    assert figures["table_engine_pct"] == 100
    assert not [name for name in figures if name.endswith("_compared")]
