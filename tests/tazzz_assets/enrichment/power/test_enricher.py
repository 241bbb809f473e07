import pytest

from resources.settings import Settings
from tazzz_assets.cards.store.outbox import drain_outbox
from tazzz_assets.enrichment.power import enricher
from tazzz_assets.enrichment.power.enricher import POWER_ESTIMATES
from tazzz_assets.enrichment.queue import has_work
from tazzz_assets.enrichment.runner import run_enricher
from tests.fixtures.cars import car, queued, save, stored_card, unthrottled
from tests.fixtures.cars import listing as rated_listing

SETTINGS = Settings(_env_file=None)


@pytest.fixture(autouse=True)
def no_pause(monkeypatch):
    monkeypatch.setattr(enricher, "MIN_PAUSE_SECONDS", 0)
    monkeypatch.setattr(enricher, "CARS_PER_SECOND_OF_PAUSE", float("inf"))


def listing(number, **facts):
    """A model that the table of vehicles leaves out."""
    return rated_listing(number, **{"model_original": "Comet"} | facts)


def stated(numbers, power_hp=198, **facts):
    return [listing(each, **{"power_hp": power_hp, "mileage_km": each} | facts) for each in numbers]


def run(db):
    counts = run_enricher(unthrottled(db), POWER_ESTIMATES, SETTINGS)
    drain_outbox(db)
    return counts["checked"], counts["changed"]


def is_due(db):
    return has_work(db, POWER_ESTIMATES, SETTINGS)


def test_the_card_shows_the_estimate_and_a_second_run_changes_nothing(db):
    save(db, listing(1))
    save(db, *stated([2, 3]))
    assert run(db) == (1, 1)
    assert (stored_card(db)["power_hp"], stored_card(db)["is_power_estimated"]) == (198, True)
    assert run(db)[1] == 0
    assert not is_due(db)
    assert (run(db), queued(db)) == ((0, 0), [])


def test_new_evidence_ends_an_abstention_and_contrary_evidence_withdraws_the_estimate(db):
    save(db, listing(1))
    run(db)
    estimates = []
    for news in (stated([2, 3]), stated([3], power_hp=300)):
        save(db, *news)
        assert is_due(db)
        run(db)
        estimates.append(car(db).estimated_power_hp)
    assert estimates == [198, None]


def test_estimates_are_no_evidence(db):
    save(db, listing(1, mileage_km=1), listing(2, mileage_km=2), *stated([3, 4]))
    assert run(db) == (2, 2)
    db.execute("DELETE FROM parsed_cars WHERE power_hp IS NOT NULL")
    assert run(db) == (2, 2)
    assert car(db).estimated_power_hp is None


@pytest.mark.parametrize("facts", [{"is_synthetic": True}, {"mileage_km": 7}, {"model_original": "에쿠스"}])
def test_synthetic_cars_duplicates_and_other_models_prove_nothing(db, facts):
    save(db, listing(1), *stated([2, 3, 4], **facts))
    assert run(db) == (1, 0)


def test_the_inputs_ignore_estimates_prices_and_an_import_that_changed_nothing(db):
    save(db, listing(1), *stated([2, 3]))
    before = enricher.evidence_digest(db)
    run(db)
    inputs = POWER_ESTIMATES.inputs(db, SETTINGS)
    save(db, listing(1), *stated([2]), *stated([3], price_amount=1_000_000))
    assert (enricher.evidence_digest(db), POWER_ESTIMATES.inputs(db, SETTINGS)) == (before, inputs)


def test_a_trickle_waits_for_the_pause_without_a_scan_and_a_bulk_does_not(db, monkeypatch):
    monkeypatch.setattr(enricher, "MIN_PAUSE_SECONDS", 3600)
    save(db, listing(1), *stated(range(2, 42), year=2001))
    run(db)
    scans = []
    monkeypatch.setattr(enricher, "evidence_digest", lambda conn: scans.append(1) or "changed")
    for number in (50, 51):
        save(db, *stated([number]))
        assert not is_due(db)
    assert not scans
    save(db, *stated(range(60, 70)))
    assert [is_due(db), is_due(db), len(scans)] == [True, True, 1]
    assert run(db) == (1, 1)


def test_the_evidence_is_bounded_and_keeps_the_commonest_real_cars(db, monkeypatch):
    monkeypatch.setattr(enricher, "MAX_KINDS", 1)
    save(db, *stated([1], 100), *stated([2, 3], 200), *stated([4, 5, 6], 300, is_synthetic=True))
    assert [(kind.power_hp, cars) for kind, cars in enricher.read_kinds(db)] == [(200, 2)]


def test_an_engine_of_the_table_needs_no_evidence(db):
    save(db, rated_listing(1))
    assert run(db) == (1, 1)
    assert (stored_card(db)["power_hp"], stored_card(db)["is_power_estimated"]) == (198, True)


@pytest.mark.parametrize("is_saved", [True, False])
def test_an_estimated_displacement_brings_a_landed_price_and_dies_with_its_source(db, is_saved):
    unsized = {"displacement_cc": None, "power_hp": 198}
    save(db, listing(1, trim="380TSI", **unsized), *stated([2, 3], trim="380TSI"))
    assert car(db).landed_price_rub is None
    run(db)
    assert (car(db).displacement_cc, car(db).estimated_displacement_cc) == (None, 2500)
    assert car(db).landed_price_rub
    if is_saved:
        save(db, listing(1, trim="530TSI", **unsized))
    else:
        db.execute("UPDATE parsed_cars SET trim = '530TSI' WHERE id = 1")
    assert (car(db).estimated_displacement_cc, car(db).landed_price_rub) == (None, None)
