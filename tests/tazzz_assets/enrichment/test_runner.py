"""The machinery that all enrichers share, tried with one that guesses the number of seats."""

from dataclasses import replace

import pytest

from resources.errors import OperatorError
from resources.settings import Settings
from tazzz_assets.cards.store.outbox import drain_outbox
from tazzz_assets.enrichment import queue
from tazzz_assets.enrichment.enricher import Enricher
from tazzz_assets.enrichment.runner import run_enricher
from tazzz_assets.listings.storage import decode_cars
from tests.fixtures.cars import car, listing, queued, save, save_many, stored_card, unthrottled, value

SETTINGS = Settings(_env_file=None)


def five_seats(cars):
    for each in cars:
        each.seats_count = 5


SEATS = Enricher(
    name="seats",
    description="Five.",
    columns=("seats_count",),
    needed_where="seats_count IS NULL AND source_id NOT LIKE 'skip%'",
    start=lambda conn, settings: five_seats,
)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setattr(queue, "ENRICHERS", (SEATS,))


def run(db, enrich=five_seats, **changes):
    return run_enricher(unthrottled(db), replace(SEATS, start=lambda *_: enrich, **changes), SETTINGS)


def test_only_needy_cars_are_written_through_the_outbox_and_a_second_run_does_nothing(db):
    save(db, listing(1), listing(2, seats_count=7), listing("skip"))
    assert queue.has_work(db, SEATS, SETTINGS)
    assert run(db) == {"checked": 1, "changed": 1, "postponed": 0}
    assert queued(db) == [1]
    drain_outbox(db)
    assert stored_card(db)["seats_count"] == 5
    assert not queue.has_work(db, SEATS, SETTINGS)
    assert run(db)["checked"] == 0


def test_an_emptied_queue_gives_its_room_back_but_stays_whole_for_a_backup(db, other_db, monkeypatch):
    size = "SELECT pg_relation_size('enrichment_queue') + pg_indexes_size('enrichment_queue')"
    monkeypatch.setattr(queue, "MIN_BYTES_TO_SHRINK", 0)
    save(db, listing(1))
    run(db)
    save(db, listing(2))
    with other_db.transaction():
        other_db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT")
        run(db)
        assert value(other_db, "SELECT count(*) FROM enrichment_queue") == 1
    queue.shrink_if_empty(db)
    shrunk_bytes = value(db, size)
    db.execute("TRUNCATE enrichment_queue")
    assert shrunk_bytes == value(db, size)


def test_a_saved_car_and_one_changed_by_hand_are_queued(db):
    save(db, listing(1))
    run(db)
    save(db, listing(2))
    db.execute("UPDATE parsed_cars SET seats_count = NULL WHERE id = 1")
    drain_outbox(db)
    assert run(db)["changed"] == 2


def test_a_car_that_it_cannot_help_is_tried_again_only_when_the_inputs_change(db):
    save(db, listing())
    assert [run(db, lambda cars: None)["checked"] for _ in range(2)] == [1, 0]
    assert run(db, inputs=lambda *_: "new")["changed"] == 1


def test_a_result_is_dropped_if_the_car_changed_meanwhile_and_the_car_stays_queued(db, other_db):
    save_many(db, 2)

    def slow(cars):
        other_db.execute("UPDATE parsed_cars SET seats_count = CASE id WHEN 1 THEN 7 END, mileage_km = 1")
        five_seats(cars)

    assert run(db, slow)["changed"] == 0
    run(db)
    assert [car(db, car_id).seats_count for car_id in (1, 2)] == [7, 5]


def test_a_car_that_breaks_the_enricher_is_postponed_and_the_others_go_through(db):
    save_many(db, 3)
    assert run(db, lambda cars: five_seats(each for each in cars if 1 / (each.id - 2))) == {
        "checked": 3,
        "changed": 2,
        "postponed": 1,
    }
    assert not queue.has_work(db, SEATS, SETTINGS)
    db.execute("UPDATE enrichment_queue SET not_before = now()")
    assert run(db)["changed"] == 1


def test_an_outage_blames_no_car_and_starts_a_backoff(db):
    save(db, listing())

    def down(cars):
        raise OperatorError("The model is not answering.")

    with pytest.raises(OperatorError):
        run(db, down)
    assert value(db, "SELECT failed_attempts FROM enrichment_queue") == 0
    assert not queue.has_work(db, SEATS, SETTINGS)
    db.execute("UPDATE enrichers SET resting_until = now()")
    assert queue.has_work(db, SEATS, SETTINGS)


def test_a_correction_wins(db):
    save(db, listing())
    db.execute("""UPDATE parsed_cars SET corrections = '{"seats_count": {"value": null}}'""")
    assert run(db)["changed"] == 0


def test_an_enricher_that_is_off_keeps_no_queue(db, monkeypatch):
    queue.follow_settings(db, SETTINGS)
    save(db, listing(1))
    assert value(db, "SELECT count(*) FROM enrichment_queue") == 1
    monkeypatch.setattr(queue, "ENRICHERS", (replace(SEATS, is_enabled=lambda settings: False),))
    queue.follow_settings(db, SETTINGS)
    save(db, listing(2))
    assert value(db, "SELECT count(*) FROM enrichment_queue") == 0


def test_a_running_enricher_is_not_turned_off_by_a_process_with_other_settings(db, other_db, monkeypatch):
    save_many(db, 3)
    monkeypatch.setattr(queue, "ENRICHERS", (replace(SEATS, is_enabled=lambda settings: False),))

    def under_a_sensor(cars):
        queue.follow_settings(other_db, SETTINGS)
        five_seats(cars)

    assert run(db, under_a_sensor, batch_rows=1)["changed"] == 3
    queue.follow_settings(other_db, SETTINGS)
    assert value(db, "SELECT count(*) FROM enrichers") == 0


def test_a_car_that_stops_being_needy_while_its_batch_is_read_is_not_worked_on(db, other_db, monkeypatch):
    def decode_late(conn, car_ids):
        other_db.execute("UPDATE parsed_cars SET status = 'draft'")
        return decode_cars(conn, car_ids)

    save(db, listing())
    monkeypatch.setattr("tazzz_assets.enrichment.runner.decode_cars", decode_late)
    seen = []
    run(db, seen.extend, needed_where="status = 'active'")
    assert seen == []
