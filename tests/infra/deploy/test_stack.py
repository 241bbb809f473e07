"""Compose's services, each started alone by its own command, with Redis and two Celery workers."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
import redis

from resources.db.leases import lapsed_seconds, renew_leases
from tazzz_assets.cards.verify.reconcile import verify_cards
from tests.fixtures.cars import listing, save, save_many, unthrottled, value
from tests.fixtures.deployment import SERVICES, TAZZZ, installed, running_stack
from tests.fixtures.processes import free_ports
from tests.fixtures.sheets import served, store_legacy
from tests.fixtures.ui_checks import check_another_page_runs_nothing

PASSWORD = "brokers-secret"
WORKER = [*TAZZZ, "serve", "celery"]
FIRST_RANGE, SECOND_RANGE = "0000000-0019999", "0020000-0039999"
REPOSITORY = {"repositoryLocationName": "tazzz", "repositoryName": "__repository__"}
# Each of the others would start a process or two.
KEPT_SENSORS = {"cards_need_backfill", "dead_runs", "configuration_ranges"}
AUTOMATION = """query($in: RepositorySelector!) {
  repositoryOrError(repositorySelector: $in) {
    ... on Repository { sensors { name sensorState { id } } schedules { scheduleState { id } } }
  }
}"""
STOP_SENSOR = "mutation($id: String) { stopSensor(id: $id) { __typename } }"
STOP_SCHEDULE = "mutation($id: String) { stopRunningSchedule(id: $id) { __typename } }"
LAUNCH = """mutation($run: ExecutionParams!) {
  launchRun(executionParams: $run) { __typename ... on LaunchRunSuccess { run { id } } }
}"""


@pytest.fixture
def stack(tmp_path, database_url):
    installed("curl")
    installed("chromium")
    (port,) = free_ports(1)
    broker = [installed("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    # Under /tmp, since the socket's path must be short.
    with TemporaryDirectory(dir="/tmp") as home, running_stack(tmp_path, Path(home), database_url) as stack:
        stack.start("redis", [*broker, "--requirepass", PASSWORD])
        stack.broker_url = f"redis://:{PASSWORD}@127.0.0.1:{port}/0"
        # In a file, which the UI and the daemon cannot see from their own folder.
        (tmp_path / ".env").write_text(f"TAZZZ_CELERY_BROKER_URL={stack.broker_url}")
        stack.local["TAZZZ_BATCH_MAX_LOAD_PER_CORE"] = "1000"
        yield stack


def stop_other_automation(stack):
    found = stack.until(lambda: stack.graphql(AUTOMATION, **{"in": REPOSITORY}))
    for sensor in found["sensors"]:
        if sensor["name"] not in KEPT_SENSORS:
            stack.graphql(STOP_SENSOR, id=sensor["sensorState"]["id"])
    for schedule in found["schedules"]:
        stack.graphql(STOP_SCHEDULE, id=schedule["scheduleState"]["id"])


def launch(stack, job, partition=None, config=None, **selector):
    tags = [{"key": "dagster/partition", "value": partition}] if partition else []
    run = {
        "selector": REPOSITORY | {"jobName": job} | selector,
        "runConfigData": config or {},
        "executionMetadata": {"tags": tags},
    }
    return stack.graphql(LAUNCH, run=run)["run"]["id"]


def terminate(stack, run_id):
    reply = stack.graphql("mutation($id: String!) { terminateRun(runId: $id) { __typename } }", id=run_id)
    assert reply == {"__typename": "TerminateRunSuccess"}


def outcome(stack, db, run_id):
    statement = "SELECT status FROM tazzz_dagster.runs WHERE run_id = %s"
    stack.until(lambda: value(db, statement, run_id) in ("SUCCESS", "FAILURE", "CANCELED"))
    return value(db, statement, run_id)


def worker_of(db, run_id):
    statement = "SELECT max(value) FROM tazzz_dagster.run_tags WHERE run_id = %s AND key = 'tazzz/worker'"
    return value(db, statement, run_id)


def events(db, run_id, words):
    statement = "SELECT count(*) FROM tazzz_dagster.event_logs WHERE run_id = %s AND strpos(event, %s) > 0"
    return value(db, statement, run_id, words)


def backfill_runs(db):
    statement = "SELECT run_id FROM tazzz_dagster.runs WHERE partition = %s ORDER BY id"
    return [run_id for (run_id,) in db.execute(statement, [FIRST_RANGE])]


def card_count(db):
    return value(db, "SELECT count(*) FROM card_projections")


def test_the_services_work_alone_and_a_killed_worker_costs_no_card(stack, db):
    """One story, because each start of Dagster costs many seconds."""
    save_many(db, 510)
    db.execute("SELECT setval(pg_get_serial_sequence('parsed_cars', 'id'), 20000)")
    save(db, listing("far"))
    db.execute("TRUNCATE card_projections, card_rebuild_outbox")
    store_legacy(db, 2)
    slow, quick = ({"TAZZZ_HOME": str(stack.folder / name)} for name in ("slow", "quick"))

    stack.start("code")
    stack.start("webserver")
    # After its first batch of 500 it rests for longer than this test may last.
    stack.start("slow", WORKER, **slow, TAZZZ_BATCH_ROWS_PER_SECOND="0.5")
    stop_other_automation(stack)
    sign_in_url = stack.login().sign_in_url(f"http://127.0.0.1:{stack.ui_port}")
    check_another_page_runs_nothing(installed("chromium"), sign_in_url, db)
    stack.start("daemon")
    stack.until(lambda: card_count(db) == 500)
    (doomed,) = backfill_runs(db)

    stack.start("quick", WORKER, **quick)
    beside = launch(stack, "rebuild_cards", SECOND_RANGE)
    assert outcome(stack, db, beside) == "SUCCESS"
    assert worker_of(db, beside) not in (None, worker_of(db, doomed))
    assert (card_count(db), lapsed_seconds(db)[doomed] < 0) == (501, True)

    with redis.Redis.from_url(stack.broker_url) as broker:
        (delivery,) = stack.until(lambda: len(held := broker.hvals("unacked")) == 1 and held)
        stack.kill("slow")
        renew_leases(db, [doomed], "backfill", 0)  # Spares the wait for its last term.
        broker.lpush("dagster", json.dumps(json.loads(delivery)[0]))  # As after the visibility timeout.

    check_health(stack, quick)

    assert outcome(stack, db, doomed) == "FAILURE"
    assert events(db, doomed, "Ignoring a") == 1
    stack.until(lambda: card_count(db) == 511)
    _, resumed = backfill_runs(db)
    assert (outcome(stack, db, resumed), worker_of(db, resumed)) == ("SUCCESS", worker_of(db, beside))
    verdict = verify_cards(unthrottled(db))
    assert (verdict.checked, verdict.mismatched, verdict.missing) == (511, 0, 0)

    # Only now: the enrichers and the drain would build the missing cards in the backfill's place.
    check_other_jobs_travel(stack, db, worker_of(db, beside))
    check_a_local_run_is_terminated(stack, db)
    check_a_workers_run_is_terminated(stack, db)
    assert "already running" in stack.run([*TAZZZ, "serve", "daemon"]).stderr
    assert (
        PASSWORD
        not in "".join(map(stack.log, stack.processes)) + stack.graphql("{ instance { info } }")["info"]
    )


def check_other_jobs_travel(stack, db, worker):
    before = served(db, 1, 2)
    stack.until(lambda: value(db, "SELECT count(*) FROM tazzz_dagster.dynamic_partitions") == 3)
    diet = launch(stack, "diet_configurations", "0000000-0001999")
    db.execute("UPDATE parsed_cars SET body_class = NULL, body_type = 'Pickup' WHERE source_id = 'far'")
    enrichment = launch(stack, "enrich_cars")
    for run_id in (diet, enrichment):
        assert (outcome(stack, db, run_id), worker_of(db, run_id)) == ("SUCCESS", worker)
    assert (value(db, "SELECT count(config_json) FROM car_configurations"), served(db, 1, 2)) == (0, before)
    assert value(db, "SELECT body_class FROM parsed_cars WHERE source_id = 'far'") == "pickup"


def check_a_local_run_is_terminated(stack, db):
    config = {"ops": {"build_queued_cards": {"config": {"linger_seconds": 1000}}}}
    drain = launch(stack, "drain_cards", config=config)
    stack.until(
        lambda: events(db, drain, "STEP_START") and not value(db, "SELECT count(*) FROM card_rebuild_outbox")
    )
    terminate(stack, drain)
    assert (outcome(stack, db, drain), worker_of(db, drain)) == ("CANCELED", None)
    assert not events(db, drain, "timed out")


def check_a_workers_run_is_terminated(stack, db):
    """It is launched as from the asset's page, and waits for a lock."""
    with db.transaction():
        db.execute("LOCK TABLE card_projections")
        selection = {"assetSelection": [{"path": ["card_projections"]}], "assetCheckSelection": []}
        run_id = launch(stack, "__ASSET_JOB", FIRST_RANGE, **selection)
        stack.until(lambda: events(db, run_id, "STEP_START"))
        terminate(stack, run_id)
        assert outcome(stack, db, run_id) == "CANCELED"
    assert worker_of(db, run_id)
    assert not events(db, run_id, "timed out")


def check_health(stack, worker_environment):
    for service in ("api", "monitor", "search"):
        stack.start(service)
    stack.until(lambda: "search_worker_ready" in stack.log("search"))
    for service in SERVICES.keys() - {"postgres"}:
        stack.until(lambda service=service: stack.is_healthy(service))
    stack.until(lambda: stack.run([*WORKER, "--check"], **worker_environment).returncode == 0)
