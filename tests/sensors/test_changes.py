import dagster as dg

from tazzz_assets.audience.changes.alerts import create_alert
from tazzz_assets.audience.changes.keys import create_key, read_keys
from tazzz_assets.audience.changes.log import number_backlog
from tazzz_assets.catalog.query import CarFilter
from tests.fixtures.cars import listing, save, save_many, value


def test_a_run_starts_only_for_changes_that_an_alert_has_to_read(dagster, db):
    def requested():
        return len(dagster.tick("alerts_are_behind").run_requests)

    save_many(db, 2)
    assert (requested(), value(db, "SELECT max(position) FROM car_changes")) == (0, 2)
    with db.transaction():
        for visitor in ("broken", "anna"):
            create_alert(db, visitor, None, CarFilter(make=("Hyundai",)), max_alerts=1)
    db.execute("""UPDATE visitor_alerts SET filters = '{"fuel": 1}' WHERE visitor_id = 'broken'""")
    db.execute("UPDATE parsed_cars SET description_ru = 'Без сколов'")
    assert requested() == 0
    save(db, listing(3))
    queued = dagster.add_run("collect_alert_matches", dg.DagsterRunStatus.NOT_STARTED)
    assert requested() == 0
    dagster.instance.delete_run(queued)
    assert requested() == 1
    dagster.run("collect_alert_matches")
    assert db.execute("SELECT alert_id, car_id FROM visitor_alert_matches").fetchall() == [(2, 3)]
    assert (requested(), value(db, "SELECT count(*) FROM car_change_facts")) == (0, 0)


def test_the_log_is_pruned_once_and_then_left_alone(dagster, db):
    def requested():
        return len(dagster.scheduled_runs("daily_change_pruning"))

    save_many(db, 3)
    number_backlog(db)
    assert requested() == 0
    db.execute("UPDATE car_changes SET numbered_at = now() - interval '15 days'")
    assert requested() == 1
    dagster.run("prune_change_log")
    assert (requested(), db.execute("SELECT position FROM car_changes").fetchall()) == (0, [(3,)])


def test_a_job_revokes_a_key(dagster, db):
    create_key(db, "partner")
    dagster.run("revoke_developer_key", write_revocation={"name": "partner"})
    assert read_keys(db)[0].revoked_at is not None
