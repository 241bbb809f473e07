import time
from types import SimpleNamespace

import dagster as dg
import pytest
from dagster import DagsterRunStatus

from resources.compression import compress
from resources.db.leases import is_kind_alive
from sensors import cards, factory
from tazzz_assets.cards.assets import CAR_ID_RANGES, card_projections
from tazzz_assets.cards.store.outbox import DRAIN_KIND, list_parked, park
from tazzz_assets.cards.store.projections import activate_builder
from tazzz_assets.cards.verify import health
from tazzz_assets.cards.verify.health import read_health
from tests.fixtures.cars import fall_behind, install_builder, listing, save, save_many, stored_card, value
from tests.fixtures.dagster import materialised

pytestmark = pytest.mark.slow

FIRST_RANGE, FAR_RANGE = "0000000-0019999", "0040000-0059999"
BUILDERS = "SELECT array_agg((card_feed ->> 'builder')::int ORDER BY car_id) FROM card_projections"


@pytest.fixture
def two_ranges(dagster, db):
    save_many(db, 2)
    db.execute("ALTER TABLE parsed_cars ALTER id RESTART 40000")
    save(db, listing("far"))
    dagster.instance.add_dynamic_partitions(CAR_ID_RANGES, [FIRST_RANGE, FAR_RANGE])


def settle(dagster):
    """Plays the daemon until the sensors ask for nothing."""
    for _ in range(6):
        if requests := dagster.tick("cards_need_backfill").run_requests:
            dagster.run("rebuild_cards", requests[0].partition_key)
        elif dagster.tick("outbox_has_work").run_requests:
            dagster.run("drain_cards", build_queued_cards={"linger_seconds": 0})
        else:
            return
    pytest.fail("the sensors never stopped asking")


def test_a_new_builder_and_the_way_back_roll_out_unaided(dagster, db, monkeypatch, two_ranges):
    def release(version, failing_ids):
        install_builder(monkeypatch, version, failing_ids)
        db.execute("UPDATE parsed_cars SET mileage_km = %s WHERE id = 1", [version])
        assert not dagster.tick("outbox_has_work").run_requests, "not before it is the active one"
        activate_builder(db)
        settle(dagster)
        assert stored_card(db)["mileage_km"] == version
        return value(db, BUILDERS), [each.car_id for each in list_parked(db, 9)]

    assert release(90, failing_ids=[2]) == ([90, None, 90], [2])
    assert release(91, failing_ids=[40000]) == ([91, 91, 90], [40000])
    # The far card is current again as it stands, and is alone in its range.
    assert release(90, failing_ids=[2]) == ([90, 91, 90], [2])
    assert read_health(db).outbox_pending == 0


def test_without_room_the_sensor_launches_nothing_and_a_run_by_hand_refuses(
    dagster, db, tmp_path, two_ranges
):
    db.execute("DELETE FROM card_projections")
    roomy = dagster.settings
    dagster.settings = roomy.model_copy(update={"database_volume": tmp_path, "min_free_disk_mb": 10**12})
    tick = dagster.tick("cards_need_backfill")
    assert (bool(tick.run_requests), "rebuilding 3 cards" in tick.skip_message) == (False, True)
    with pytest.raises(Exception, match="MB free"):
        dagster.run("rebuild_cards", FIRST_RANGE)
    dagster.settings = roomy
    assert dagster.tick("cards_need_backfill").run_requests


def test_the_sensor_pauses_after_finding_nothing_until_cards_vanish(dagster, db, monkeypatch, two_ranges):
    monkeypatch.setattr(cards, "CARDS_PER_PAUSE_SECOND", 0.001)
    assert "is current" in dagster.tick("cards_need_backfill").skip_message
    assert "last look" in dagster.tick("cards_need_backfill").skip_message
    db.execute("TRUNCATE card_projections")
    assert dagster.tick("cards_need_backfill").run_requests


def test_a_cancelled_backfill_stays_stopped_until_it_is_run_again(dagster, db, two_ranges):
    db.execute("DELETE FROM card_projections")
    dagster.add_run("rebuild_cards", DagsterRunStatus.CANCELED)
    assert "cancelled" in dagster.tick("cards_need_backfill").skip_message
    assert dagster.run("rebuild_cards", FIRST_RANGE).get_asset_check_evaluations() == []
    assert [each.partition_key for each in dagster.tick("cards_need_backfill").run_requests] == [FAR_RANGE]


def test_a_cancelled_backfill_is_not_forgotten(dagster, db, monkeypatch, two_ranges):
    db.execute("DELETE FROM card_projections")
    dagster.add_run("rebuild_cards", DagsterRunStatus.CANCELED)
    monkeypatch.setattr(factory, "time", SimpleNamespace(time=lambda: time.time() + 3601))
    keys = [
        [each.partition_key for each in dagster.tick("cards_need_backfill").run_requests] for _ in range(3)
    ]
    assert keys == [[FIRST_RANGE], [FAR_RANGE], [FIRST_RANGE]], "one at a time, and in rotation"


@pytest.mark.parametrize(
    ("sensor", "job"), [("outbox_has_work", "drain_cards"), ("cards_need_backfill", "rebuild_cards")]
)
def test_a_job_that_keeps_failing_backs_off_between_runs(dagster, db, monkeypatch, sensor, job):
    save_many(db, 2)
    fall_behind(db, 1)
    db.execute("DELETE FROM card_projections")
    dagster.add_run(job, DagsterRunStatus.FAILURE)
    assert dagster.tick(sensor).run_requests
    dagster.add_run(job, DagsterRunStatus.FAILURE)
    assert "The last 2 runs failed" in dagster.tick(sensor).skip_message
    monkeypatch.setattr(factory, "FIRST_BACKOFF_SECONDS", -1)
    assert dagster.tick(sensor).run_requests


def test_the_retry_job_fails_while_a_car_is_parked_again(dagster, db, monkeypatch):
    save_many(db, 1)
    park(db, 1, "broken")
    install_builder(monkeypatch, 90, failing_ids=[1])
    activate_builder(db)
    with pytest.raises(dg.Failure, match="Parked again: 1 of 1"):
        dagster.run("retry_parked_cars")
    install_builder(monkeypatch, 90)
    dagster.run("retry_parked_cars")
    assert list_parked(db, 1) == []


def test_a_change_starts_one_drain_and_an_idle_system_starts_none(dagster, db):
    save(db, listing())
    assert not dagster.tick("outbox_has_work").run_requests
    assert not dagster.tick("cards_need_backfill").run_requests
    db.execute("UPDATE parsed_cars SET mileage_km = 1")
    assert len(dagster.tick("outbox_has_work").run_requests) == 1
    assert not dagster.tick("cards_need_backfill").run_requests, "a queued change is the drain's"
    result = dagster.run("drain_cards", build_queued_cards={"linger_seconds": 0.2})
    assert stored_card(db)["mileage_km"] == 1
    assert materialised(result) == ["card_rebuild_outbox", "card_projections"]
    assert is_kind_alive(db, DRAIN_KIND), "a backfill yields to a drain that it knows by its lease"
    assert materialised(dagster.run("drain_cards", build_queued_cards={"linger_seconds": 0})) == []


def test_missing_and_outdated_cards_start_a_backfill_of_their_range(dagster, db):
    save_many(db, 2)
    db.execute("ALTER TABLE parsed_cars ALTER id RESTART 40000")
    save(db, listing("far"))
    db.execute("DELETE FROM card_projections WHERE car_id = 1")
    db.execute("UPDATE card_projections SET builder_version = 0 WHERE car_id = 2")
    (added,) = dagster.tick("car_ranges").dynamic_partitions_requests
    assert added.partition_keys == ["0000000-0019999", "0040000-0059999"]
    dagster.instance.add_dynamic_partitions(CAR_ID_RANGES, added.partition_keys)
    assert not dagster.tick("car_ranges").dynamic_partitions_requests
    (request,) = dagster.tick("cards_need_backfill").run_requests
    dagster.run("rebuild_cards", request.partition_key)
    assert (read_health(db).cards, read_health(db).stale_cards) == (3, 0)


def faulty_by_check(dagster):
    evaluations = dagster.run("check_cards").get_asset_check_evaluations()
    assert [each.asset_key.path for each in evaluations] == [["card_projections"]] * 4
    return {
        each.check_name: each.metadata["first_faulty_ids"].value for each in evaluations if not each.passed
    }


def test_each_check_finds_its_fault_and_a_change_on_its_way_is_none(dagster, db):
    save_many(db, 7)
    fall_behind(db, 1)
    db.execute("INSERT INTO parsed_cars (platform, source_id) VALUES ('drom', 'new')")
    assert faulty_by_check(dagster) == {}
    db.execute("UPDATE card_rebuild_outbox SET queued_at = now() - interval '6 minutes' WHERE car_id = 1")
    db.execute("DELETE FROM card_projections WHERE car_id = 2")
    db.execute("UPDATE card_projections SET builder_version = 0 WHERE car_id = 3")
    db.execute("UPDATE card_projections SET card_full = 'junk' WHERE car_id = 4")
    db.execute("""UPDATE card_projections SET card_feed = '{"city": "서울"}' WHERE car_id = 5""")
    db.execute("UPDATE card_projections SET card_full = %s WHERE car_id = 6", [compress('"北京"'.encode())])
    expected = {"coverage": [2], "freshness": [1, 3], "parity": [4, 5, 6], "foreign_script": [5, 6]}
    assert faulty_by_check(dagster) == expected


def test_a_partition_materialised_from_the_assets_page_is_checked_too(dagster, db):
    save_many(db, 1)
    dagster.instance.add_dynamic_partitions(CAR_ID_RANGES, ["0000000-0019999"])
    result = dagster.definitions.resolve_implicit_global_asset_job_def().execute_in_process(
        instance=dagster.instance, partition_key="0000000-0019999", asset_selection=[card_projections.key]
    )
    assert [each.passed for each in result.get_asset_check_evaluations()] == [True] * 4


def test_the_sample_is_bounded_and_holds_the_last_changed_cars(db, monkeypatch):
    save_many(db, 30)
    db.execute("UPDATE card_projections SET card_feed = '{}' WHERE rev = (SELECT max(rev) FROM parsed_cars)")
    monkeypatch.setattr(health, "SAMPLE_CARDS", 1)
    verdict = health.check_parity(db)
    assert (verdict.checked <= 2, verdict.faulty) == (True, 1)


def test_the_checks_run_only_after_a_change(dagster, db):
    def write(statement):
        db.execute(statement)
        db.execute("SELECT pg_stat_force_next_flush()")

    save_many(db, 1)
    for change in ("SELECT", "UPDATE card_projections SET card_feed = '{}'", "TRUNCATE card_projections"):
        write(change)
        (request,) = dagster.scheduled_runs("hourly_card_checks")
        assert not any(key.startswith("tazzz/") for key in request.tags)
        dagster.run("check_cards")
        assert not dagster.scheduled_runs("hourly_card_checks")


def test_the_weekly_reconcile_does_not_pile_up(dagster, db):
    save_many(db, 1)
    assert dagster.scheduled_runs("weekly_reconcile")
    dagster.add_run("verify_cards", DagsterRunStatus.STARTED)
    assert not dagster.scheduled_runs("weekly_reconcile")
