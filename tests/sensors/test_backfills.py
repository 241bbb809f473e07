import dagster as dg
import pytest
from dagster import DagsterRunStatus

from sensors import cards, runs
from tazzz_assets.cards.assets import ID_RANGES
from tazzz_assets.cards.store.outbox import list_parked, park
from tazzz_assets.cards.store.versions import activate_builder
from tazzz_assets.cards.verify.health import read_health
from tests.fixtures.cars import listing, save, save_many, stored_card, value
from tests.fixtures.faults import fall_behind, install_builder

FIRST_RANGE, FAR_RANGE = "0000000-0019999", "0040000-0059999"
BUILDERS = "SELECT array_agg((card_feed ->> 'builder')::int ORDER BY car_id) FROM card_projections"


@pytest.fixture
def two_ranges(dagster, db):
    save_many(db, 2)
    db.execute("ALTER TABLE parsed_cars ALTER id RESTART 40000")
    save(db, listing("far"))
    dagster.instance.add_dynamic_partitions(ID_RANGES, [FIRST_RANGE, FAR_RANGE])


def settle(dagster):
    """Plays the daemon until the sensors ask for nothing."""
    for _ in range(6):
        if requests := dagster.tick("cards_need_backfill").run_requests:
            dagster.run("rebuild_cards", requests[0].partition_key)
        elif dagster.tick("outbox_has_work").run_requests:
            dagster.run("drain_cards", build_queued_cards={"linger_seconds": 0})
        else:
            return
    pytest.fail("the sensors never came to rest")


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


def test_the_sensor_rests_after_finding_nothing_until_cards_vanish(dagster, db, monkeypatch, two_ranges):
    monkeypatch.setattr(cards, "CARDS_PER_SECOND_OF_REST", 0.001)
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
    monkeypatch.setattr(cards, "MAX_BACKFILL_REST_SECONDS", -1)
    keys = [
        [each.partition_key for each in dagster.tick("cards_need_backfill").run_requests] for _ in range(3)
    ]
    assert keys == [[FIRST_RANGE], [FAR_RANGE], [FIRST_RANGE]], "one at a time, and each in its turn"


@pytest.mark.parametrize(
    ("sensor", "job"), [("outbox_has_work", "drain_cards"), ("cards_need_backfill", "rebuild_cards")]
)
def test_a_job_that_keeps_failing_rests_between_runs(dagster, db, monkeypatch, sensor, job):
    save_many(db, 2)
    fall_behind(db, 1)
    db.execute("DELETE FROM card_projections")
    dagster.add_run(job, DagsterRunStatus.FAILURE)
    assert dagster.tick(sensor).run_requests
    dagster.add_run(job, DagsterRunStatus.FAILURE)
    assert "The last 2 runs failed" in dagster.tick(sensor).skip_message
    monkeypatch.setattr(runs, "FIRST_REST_SECONDS", -1)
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
