"""Implied facts in the database: they follow their sources, and never pass for stated ones."""

from decimal import Decimal

import pytest

from resources.db.connections import connect
from resources.settings import Settings
from tazzz_assets.audience.changes.alerts import collect_all, create_alert
from tazzz_assets.cards.store.outbox import drain_outbox
from tazzz_assets.cards.store.repricing import reprice_with
from tazzz_assets.catalog.query import CarFilter
from tazzz_assets.enrichment import vehicle_facts
from tazzz_assets.enrichment.power.enricher import POWER_ESTIMATES, read_kinds
from tazzz_assets.enrichment.queue import has_work
from tazzz_assets.enrichment.registry import ENRICHERS
from tazzz_assets.enrichment.runner import run_enricher
from tazzz_assets.enrichment.translation.retranslation import retranslate_cars
from tazzz_assets.enrichment.vehicle_facts import VEHICLE_FACTS
from tazzz_assets.ingest.saving.corrections import correct_car
from tazzz_assets.listings.codes import Drive, Fuel, HybridKind, RecordKind
from tazzz_assets.operations.catching_up import end_if_caught_up
from tazzz_assets.vehicles.store import store_file
from tazzz_assets.vehicles.table import VehicleFile
from tests.fixtures.cars import car, listing, save, unthrottled

SETTINGS = Settings(_env_file=None)
VEHICLES = """
make Acme
model Comet | sedan C
  gen C1 | 2010-2019 wagon
    KR diesel 1995cc 150hp
  gen C2 | 2020-
    KR petrol 1598cc 123hp
"""
UNSAID = {"trim": None, "fuel": None, "displacement_cc": None}
MILD = {"fuel": Fuel.HYBRID, "hybrid_kind": HybridKind.MILD, "hybrid_fuel": Fuel.PETROL}


@pytest.fixture(autouse=True)
def acme(db):
    store_file(db, VehicleFile("acme.txt", VEHICLES))


def comet(**facts):
    return listing(**{"make_original": "Acme", "model_original": "Comet"} | UNSAID | facts)


def settle(db):
    drain_outbox(db)
    counts = run_enricher(unthrottled(db), VEHICLE_FACTS, SETTINGS)
    drain_outbox(db)
    return counts["changed"]


def shown(db):
    found = car(db)
    return found.generation_code, found.fuel, found.displacement_cc, found.body_class


def test_a_save_derives_all_and_the_same_record_changes_nothing(db):
    save(db, comet())
    saved = car(db)
    assert shown(db) == ("C2", "petrol", 1598, "sedan")
    assert saved.derived_facts.keys() >= {"fuel", "displacement_cc", "body_class"}
    db.execute("UPDATE exchange_rates SET rub_per_unit = rub_per_unit * 1.001")
    assert save(db, comet()) == {"unchanged": 1}
    assert (settle(db), car(db)) == (0, saved)


def test_even_a_thinner_record_is_believed_over_an_implied_fact(db):
    save(db, comet())
    save(db, comet(kind=RecordKind.SEARCH, fuel=Fuel.LPG, displacement_cc=1591, body_type="Kombi"))
    assert (shown(db), car(db).derived_facts) == (("C2", "lpg", 1591, "wagon"), None)


def test_sql_that_changes_a_source_is_followed_and_a_typed_value_stays(db):
    save(db, comet())
    settle(db)
    db.execute("UPDATE parsed_cars SET year = 2015")
    assert (car(db).engines, car(db).generation_code) == (None, None)
    assert (settle(db), shown(db)) == (1, ("C1", "diesel", 1995, "wagon"))
    db.execute("UPDATE parsed_cars SET displacement_cc = 2200, body_class = 'van'")
    assert (settle(db), shown(db)) == (1, ("C1", None, 2200, "van"))
    settle(db)
    assert not has_work(db, VEHICLE_FACTS, SETTINGS)


def test_a_correction_wins_and_its_reset_brings_back_what_is_implied(db):
    save(db, comet(**MILD))
    correct_car(db, 1, {"fuel": "lpg"})
    assert (car(db).fuel, car(db).corrections["fuel"].was) == ("lpg", "hybrid")
    correct_car(db, 1, {}, ["fuel"])
    assert (car(db).fuel, car(db).derived_facts["fuel"].was) == ("petrol", "hybrid")


def test_a_generations_body_stays_implied_through_a_correction_and_yields_to_a_stated_one(db):
    save(db, comet(year=2015))
    correct_car(db, 1, {"mileage_km": "5000"})
    assert car(db).derived_facts["body_class"].value == "wagon"
    correct_car(db, 1, {"year": "2021"})
    assert car(db).body_class == "sedan"
    save(db, comet(year=2015, body_type="sedan"))
    assert (car(db).body_class, "body_class" in car(db).derived_facts) == ("sedan", False)


def test_an_implied_fact_is_no_evidence(db):
    save(db, comet(power_hp=123))
    assert shown(db)[1:3] == ("petrol", 1598)
    assert [(kind.fuel, kind.displacement_cc) for kind, _ in read_kinds(db)] == [(None, None)]


@pytest.mark.parametrize("name", ["cars.csv", "cars.parquet"])
def test_an_export_does_not_come_back_with_implied_facts_as_stated(
    tazzz, db, tmp_path, clone_database, monkeypatch, name
):
    save(db, comet())
    tazzz("export", str(tmp_path / name))
    monkeypatch.setenv("TAZZZ_DATABASE_URL", url := clone_database())
    assert tazzz("import", str(tmp_path / name), "--json").json["created"] == 1
    with connect(url) as without_acme:
        assert shown(without_acme) == (None, None, None, None)


def test_a_row_whose_mark_hides_no_valid_value_is_rejected(tazzz, db, tmp_path):
    row = """{0};Acme;Comet;2021;petrol;"{{""fuel"": {{""value"": ""petrol"", ""was"": ""{0}""}}}}"\n"""
    path = tmp_path / "cars.csv"
    path.write_text("id;make;model;year;fuel;derived_facts\n" + row.format("lpg") + row.format("coal"))
    report = tazzz("import", str(path), "--json").json
    assert (report["created"], report["rejected"], car(db).fuel) == (1, 1, "lpg")


def test_new_rules_reach_the_stored_cars(db, monkeypatch):
    save(db, comet())
    settle(db)
    db.execute("UPDATE parsed_cars SET generation_code = 'older'")
    settle(db)
    assert not has_work(db, VEHICLE_FACTS, SETTINGS)
    monkeypatch.setattr(vehicle_facts, "RULES_VERSION", 0)
    assert (settle(db), car(db).generation_code) == (1, "C2")


@pytest.mark.parametrize(("last_car_id", "matches"), [(1, 0), (0, 1)])
def test_a_fact_that_a_car_gains_alerts_nobody_only_while_it_catches_up(db, last_car_id, matches):
    save(db, comet(model_original="Nova"))
    db.execute("INSERT INTO catching_up VALUES (%s)", [last_car_id])
    with db.transaction():
        create_alert(db, "anna", None, CarFilter(fuel=("diesel",)), max_alerts=1)
    store_file(db, VehicleFile("nova.txt", "make Acme\nmodel Nova\nKR 2020- diesel 1995cc 150hp"))
    assert (settle(db), car(db).fuel, collect_all(unthrottled(db))) == (1, "diesel", matches)


def test_catching_up_lasts_until_the_cars_are_derived_and_priced(db):
    def enrich():
        for enricher in ENRICHERS:
            if not enricher.is_slow:
                run_enricher(unthrottled(db), enricher, SETTINGS)

    save(db, comet(model_original="Nova"))
    db.execute("INSERT INTO catching_up VALUES (1)")
    retranslate_cars(unthrottled(db))
    reprice_with(unthrottled(db), SETTINGS)
    enrich()
    drain_outbox(db)
    with db.transaction():
        create_alert(db, "anna", None, CarFilter(landed_price_rub_max=10**8), max_alerts=1)
    store_file(db, VehicleFile("nova.txt", "make Acme\nmodel Nova\nKR 2020- diesel 1995cc 150hp"))
    retranslate_cars(unthrottled(db))
    assert not end_if_caught_up(db, SETTINGS)
    enrich()
    assert (car(db).landed_price_rub, end_if_caught_up(db, SETTINGS)) == (None, False)
    for _ in range(2):
        drain_outbox(db)
        enrich()
    drain_outbox(db)
    assert car(db).landed_price_rub
    assert (end_if_caught_up(db, SETTINGS), end_if_caught_up(db, SETTINGS)) == (True, False)
    assert collect_all(unthrottled(db)) == 0


def test_a_fact_that_a_seller_adds_is_news_also_while_the_car_catches_up(db):
    save(db, comet(drive=None))
    db.execute("INSERT INTO catching_up VALUES (1)")
    with db.transaction():
        create_alert(db, "anna", None, CarFilter(drive=(Drive.ALL,)), max_alerts=1)
    save(db, comet(drive=Drive.ALL))
    assert collect_all(unthrottled(db)) == 1


@pytest.mark.parametrize("reads_between", [False, True])
def test_figures_that_come_back_after_a_new_estimate_are_no_news(db, reads_between):
    save(db, comet())
    run_enricher(unthrottled(db), POWER_ESTIMATES, SETTINGS)
    db.execute("UPDATE parsed_cars SET estimated_power_hp = 120")
    drain_outbox(db)
    for wanted in (
        CarFilter(landed_price_rub_max=10**8),
        CarFilter(has_low_recycling_fee=True),
        CarFilter(is_export_restricted=False),
    ):
        with db.transaction():
            create_alert(db, "anna", None, wanted, max_alerts=3)
    db.execute("UPDATE enrichers SET swept_inputs = NULL")
    run_enricher(unthrottled(db), POWER_ESTIMATES, SETTINGS)
    assert car(db).landed_price_rub is None
    if reads_between:
        assert collect_all(unthrottled(db)) == 0
    drain_outbox(db)
    assert (car(db).has_low_recycling_fee, car(db).is_export_restricted) == (True, False)
    assert collect_all(unthrottled(db)) == 0
    assert db.execute("SELECT reason FROM visitor_alert_matches").fetchall() == [("left",)] * 3


def test_a_corrected_price_is_no_drop(db):
    save(db, comet())
    correct_car(db, 1, {"price_amount": "3000000"})
    assert car(db).previous_price_amount is None
    correct_car(db, 1, {}, ["price_amount"])
    db.execute("UPDATE parsed_cars SET status = 'sold'")
    assert car(db).previous_price_amount is None
    save(db, comet(price_amount=Decimal(28_000_000)))
    assert car(db).previous_price_amount == 30_000_000


def test_a_net_price_lasts_as_long_as_its_price(db):
    save(db, comet(net_price_amount=Decimal(25_000_000)))
    save(db, comet(kind=RecordKind.SEARCH))
    assert car(db).net_price_amount == 25_000_000
    save(db, comet(kind=RecordKind.SEARCH, price_amount=Decimal(28_000_000)))
    assert car(db).net_price_amount is None
    save(db, comet(net_price_amount=Decimal(25_000_000)))
    db.execute("UPDATE parsed_cars SET price_amount = 27000000")
    assert car(db).net_price_amount is None


def test_the_row_keeps_the_previous_price_of_the_same_currency(db):
    save(db, comet())
    assert (car(db).previous_price_amount, car(db).price_changed_at) == (None, None)
    save(db, comet(price_amount=Decimal(28_000_000)))
    dropped = car(db)
    assert (dropped.previous_price_amount, bool(dropped.price_changed_at)) == (30_000_000, True)
    save(db, comet(price_amount=Decimal(28_000_000), mileage_km=60_000))
    assert (car(db).previous_price_amount, car(db).price_changed_at) == (30_000_000, dropped.price_changed_at)
    db.execute("UPDATE parsed_cars SET price_amount = 29000000")
    assert car(db).previous_price_amount == 28_000_000
    db.execute("UPDATE parsed_cars SET price_amount = 20000, price_currency = 'USD'")
    assert (car(db).previous_price_amount, car(db).price_changed_at) == (None, None)
