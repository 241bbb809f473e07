import time
from types import SimpleNamespace

import pytest
from dagster import DagsterRunStatus

from resources.dagster import CODE_SERVER_TAG
from sensors import runs
from tests.fixtures.cars import listing, save

LEASE = "INSERT INTO work_leases VALUES (%s, 'drain', now() + %s * interval '1 minute')"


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
        dagster.instance.add_run_tags(run_id, {CODE_SERVER_TAG: "{}"})
    now = time.time()
    monkeypatch.setattr(runs, "CODE_LOADED_AT", now + 1 if is_launched_by == "an earlier code server" else 0)
    monkeypatch.setattr(runs, "time", SimpleNamespace(time=lambda: now + seconds))
    assert runs.fail_dead_runs(dagster.instance, db) == [run_id] * is_dead


def test_a_watched_run_may_renew_late_but_not_freeze(dagster, db, monkeypatch):
    monkeypatch.setattr(runs, "CODE_LOADED_AT", 0)
    monkeypatch.setattr(runs, "LATE_RENEWAL_SECONDS", 600)
    late, frozen = (dagster.add_run("drain_cards", DagsterRunStatus.STARTED) for _ in range(2))
    for run_id, minutes in ((late, -1), (frozen, -11)):
        dagster.instance.add_run_tags(run_id, {CODE_SERVER_TAG: "{}"})
        db.execute(LEASE, [run_id, minutes])
    assert runs.fail_dead_runs(dagster.instance, db) == [frozen]


def test_a_run_that_finishes_while_it_is_judged_is_not_failed(dagster, db, monkeypatch):
    run_id = dagster.add_run("drain_cards", DagsterRunStatus.STARTED)

    def finish_meanwhile(conn):
        dagster.instance.report_run_canceled(dagster.instance.get_run_by_id(run_id))
        return {run_id: 60}

    monkeypatch.setattr(runs, "lapsed_seconds", finish_meanwhile)
    assert runs.fail_dead_runs(dagster.instance, db) == []
