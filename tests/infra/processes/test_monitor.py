import json
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from infra.processes.connection_budget import connection_budget
from infra.processes.monitor import Monitor
from resources.db.connections import connect
from resources.http.client import HttpClient
from resources.settings import Settings
from tazzz_assets.cards.store import outbox
from tazzz_assets.cards.store.outbox import drain_outbox
from tazzz_assets.operations.monitoring.faults import open_alerts
from tests.fixtures.cars import fall_behind, save_many, value
from tests.fixtures.servers import Answer


@pytest.fixture
def monitor(database_url, db, tmp_path, server):
    """Each call starts a new one, as a restart does."""
    save_many(db, 2)
    usual = {"database_url": database_url, "home": tmp_path, "alert_webhook_url": f"{server.url}/secret"}
    with HttpClient() as http:
        yield lambda **settings: Monitor(Settings(_env_file=None, **(usual | settings)), http)


def logged(capsys):
    return [json.loads(line) for line in capsys.readouterr().err.splitlines()]


def notices(documents):
    return [(each["event"], each["name"]) for each in documents if each["event"].startswith("alert_")]


def test_lag_raises_one_alert_and_one_recovery_across_restarts(monitor, db, server, capsys):
    fall_behind(db, 200)
    monitor().run_once()
    assert open_alerts(db) == []
    for seconds in (400, 500, 200, 400):
        fall_behind(db, seconds)
        monitor().run_once()
        assert [alert.name for alert in open_alerts(db)] == ["outbox_lag"]
    drain_outbox(db)
    for _ in range(2):
        monitor().run_once()
    incident = [("alert_raised", "outbox_lag"), ("alert_recovered", "outbox_lag")]
    assert notices(logged(capsys)) == notices(each.json for each in server.received) == incident
    assert len({each.json["id"] for each in server.received}) == 1


def test_lag_counts_an_entry_that_the_drain_keeps_passing_over(monitor, db, other_db):
    fall_behind(db, 61)
    with other_db.transaction():
        other_db.execute("SELECT FROM parsed_cars WHERE id = 1 FOR UPDATE")
        db.execute("UPDATE parsed_cars SET mileage_km = 1 WHERE id = 2")
        assert drain_outbox(db)["built"] == 1
        monitor(alert_lag_seconds=60).run_once()
    assert [alert.name for alert in open_alerts(db)] == ["outbox_lag"]


def test_a_webhook_that_was_down_gets_both_in_order(monitor, db, server, capsys):
    server.answer_in_turn(Answer(status=503), Answer())
    fall_behind(db, 400)
    monitor().run_once()
    drain_outbox(db)
    monitor().run_once()
    assert len(server.received) == 1, "it waits before trying again, and the recovery waits behind"
    db.execute("UPDATE alert_deliveries SET not_before = now()")
    for _ in range(2):
        monitor().run_once()
    events = [each.json["event"] for each in server.received]
    assert events == ["alert_raised", "alert_raised", "alert_recovered"]
    lines = logged(capsys)
    assert len(notices(lines)) == 2
    assert "503" in next(each["error"] for each in lines if each["event"] == "webhook_failed")
    assert "secret" not in str(lines)


def test_without_a_webhook_nothing_piles_up_and_status_shows_the_alerts(monitor, db, tazzz, tmp_path):
    outbox.park(db, 1, "broken")
    monitor(alert_webhook_url=None, database_volume=tmp_path, min_free_disk_mb=10**12).run_once()
    assert value(db, "SELECT count(*) FROM alert_deliveries") == 0
    assert [each["name"] for each in tazzz("status", "--json").json["alerts"]] == ["parked_cars", "low_disk"]
    assert "ALERT parked_cars since" in tazzz("status").out


@pytest.mark.slow
def test_a_locked_table_of_cars_does_not_hide_the_lag(monitor, db, other_db):
    fall_behind(db, 400)
    with other_db.transaction():
        other_db.execute("LOCK parsed_cars")
        monitor().run_once()
    assert [alert.name for alert in open_alerts(db)] == ["outbox_lag"]


def test_metrics_are_recorded_and_logged_once_a_minute_and_expire(monitor, db, capsys):
    db.execute("DELETE FROM card_projections WHERE car_id = 2")
    db.execute(
        "INSERT INTO admin_metric_points"
        " SELECT now() - n * interval '20 days', 'old', n FROM unnest('{1,2}'::int[]) n"
    )
    running = monitor()
    running.run_once()
    running.run_once()
    points = "SELECT array_agg(value) FROM admin_metric_points WHERE name = %s"
    assert (value(db, points, "old"), value(db, points, "card_coverage_ratio")) == ([1], [0.5])
    (line,) = logged(capsys)
    assert (line["event"], line["card_coverage_ratio"], line["parked_cars"]) == ("metrics", 0.5, 0)


def test_an_outage_of_the_database_is_logged_once_and_survived(monitor, database_url, postgres_url, capsys):
    running = monitor()
    with connect(postgres_url) as admin:
        for is_allowed in (False, False, True):
            admin.execute(f"ALTER DATABASE {urlsplit(database_url).path[1:]} ALLOW_CONNECTIONS {is_allowed}")
            running.run_once()
    assert [each["event"] for each in logged(capsys)] == ["database_failed", "metrics", "database_recovered"]


def test_a_budget_over_the_servers_limit_is_an_alert_that_names_both(monitor, db):
    monitor(api_workers=32).run_once()
    (alert,) = open_alerts(db)
    assert "(API 320, " in alert.message
    assert "allows it 200" in alert.message
    monitor().run_once()
    assert open_alerts(db) == []


def test_the_default_budget_fits_a_default_postgres():
    assert sum(connection_budget(Settings(_env_file=None)).values()) <= 100 - 3


@pytest.mark.slow
def test_the_monitor_does_not_import_dagster():
    subprocess.run(
        [sys.executable, "-c", "import sys, infra.processes.monitor; assert 'dagster' not in sys.modules"],
        check=True,
    )
