import time
from types import SimpleNamespace

import pytest
from dagster import DagsterRunStatus
from dagster._core.storage.tags import GRPC_INFO_TAG

from infra.demo.generator.population import generate_cars
from sensors import runs
from tazzz_assets.cards.assets import ID_RANGES
from tazzz_assets.cards.store.drain import drain_outbox
from tazzz_assets.cards.verify.health import read_health
from tests.fixtures.cars import listing, save, save_many, stored_card

LEASE = "INSERT INTO work_leases VALUES (%s, 'drain', now() + %s * interval '1 minute')"


def test_a_change_starts_one_drain_and_an_idle_system_starts_none(dagster, db):
    save(db, listing())
    assert not dagster.tick("outbox_has_work").run_requests
    assert not dagster.tick("cards_need_backfill").run_requests
    db.execute("UPDATE parsed_cars SET mileage_km = 1")
    assert len(dagster.tick("outbox_has_work").run_requests) == 1
    assert not dagster.tick("cards_need_backfill").run_requests, "a queued change is the drain's"
    dagster.run("drain_cards", build_queued_cards={"linger_seconds": 0.2})
    assert stored_card(db)["mileage_km"] == 1


def test_a_dead_drain_is_failed_and_replaced_and_a_live_one_is_not(dagster, db):
    save(db, listing())
    db.execute("UPDATE parsed_cars SET mileage_km = 1")
    run_id = dagster.add_run("drain_cards", DagsterRunStatus.STARTED)
    db.execute(LEASE, [run_id, 5])
    dagster.tick("dead_runs")
    assert not dagster.tick("outbox_has_work").run_requests
    db.execute("UPDATE work_leases SET expires_at = now()")
    dagster.tick("dead_runs")
    assert dagster.instance.get_run_by_id(run_id).status is DagsterRunStatus.FAILURE
    assert dagster.tick("outbox_has_work").run_requests


@pytest.mark.parametrize(
    ("is_launched_by", "seconds", "is_dead"),
    [
        ("this code server", 170, False),
        ("this code server", 900, True),
        ("an earlier code server", 5, False),
        ("an earlier code server", 45, True),
        ("nobody", 45, True),
    ],
)
def test_a_run_that_is_slow_to_start_lives_while_its_process_is_watched(
    dagster, db, monkeypatch, is_launched_by, seconds, is_dead
):
    run_id = dagster.add_run("drain_cards", DagsterRunStatus.STARTING)
    if is_launched_by != "nobody":
        dagster.instance.add_run_tags(run_id, {GRPC_INFO_TAG: "{}"})
    now = time.time()
    monkeypatch.setattr(runs, "CODE_LOADED_AT", now + 1 if is_launched_by == "an earlier code server" else 0)
    monkeypatch.setattr(runs, "time", SimpleNamespace(time=lambda: now + seconds))
    assert runs.fail_dead_runs(dagster.instance, db) == [run_id] * is_dead


def test_a_watched_run_may_renew_late_but_not_freeze(dagster, db, monkeypatch):
    monkeypatch.setattr(runs, "CODE_LOADED_AT", 0)
    monkeypatch.setattr(runs, "LATE_RENEWAL_SECONDS", 600)
    late, frozen = (dagster.add_run("drain_cards", DagsterRunStatus.STARTED) for _ in range(2))
    for run_id, minutes in ((late, -1), (frozen, -11)):
        dagster.instance.add_run_tags(run_id, {GRPC_INFO_TAG: "{}"})
        db.execute(LEASE, [run_id, minutes])
    assert runs.fail_dead_runs(dagster.instance, db) == [frozen]


def test_a_run_that_finishes_while_it_is_judged_is_not_failed(dagster, db, monkeypatch):
    run_id = dagster.add_run("drain_cards", DagsterRunStatus.STARTED)

    def finish_meanwhile(conn):
        dagster.instance.report_run_canceled(dagster.instance.get_run_by_id(run_id))
        return {run_id: 60}

    monkeypatch.setattr(runs, "lapsed_seconds", finish_meanwhile)
    assert runs.fail_dead_runs(dagster.instance, db) == []


def test_missing_and_outdated_cards_start_a_backfill_of_their_range(dagster, db):
    save_many(db, 2)
    db.execute("ALTER TABLE parsed_cars ALTER id RESTART 40000")
    save(db, listing("far"))
    db.execute("DELETE FROM card_projections WHERE car_id = 1")
    db.execute("UPDATE card_projections SET builder_version = 0 WHERE car_id = 2")
    dagster.tick("tables_changed")
    assert dagster.instance.get_dynamic_partitions(ID_RANGES) == ["0000000-0019999", "0040000-0059999"]
    (request,) = dagster.tick("cards_need_backfill").run_requests
    dagster.run("rebuild_cards", request.partition_key)
    assert (read_health(db).cards, read_health(db).stale_cards) == (3, 0)


def test_an_import_by_command_shows_in_the_catalog_once(dagster, db):
    dagster.tick("tables_changed")
    generate_cars(db, 10, seed=1)
    events = {event.asset_key.path[-1]: event for event in dagster.tick("tables_changed").asset_events}
    assert events["parsed_cars"].metadata["dagster/row_count"].value == 10
    assert events["card_projections"].partition == "0000000-0019999"
    assert not dagster.tick("tables_changed").asset_events


def test_the_enrichers_run_when_there_is_work_and_a_trickle_is_gathered(dagster, db):
    save(db, listing())
    (request,) = dagster.tick("cars_need_enriching").run_requests
    assert request.job_name == "enrich_cars"
    dagster.run("enrich_cars")
    drain_outbox(db)
    assert stored_card(db)["is_power_estimated"]
    assert not dagster.tick("cars_need_enriching").run_requests, "its own writes are no new work"

    save(db, listing(2))
    assert dagster.tick("cars_need_enriching").run_requests
    for _ in range(2):
        dagster.add_run("enrich_cars", DagsterRunStatus.SUCCESS)
    assert not dagster.tick("cars_need_enriching").run_requests
