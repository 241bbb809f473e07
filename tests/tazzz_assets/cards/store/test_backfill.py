"""Free disk, interruptions, giving way to the drain, and replaying parked cars."""

import shutil

import pytest

from infra.database import build_runner
from resources.db.batches import BatchRunner, Throttle
from resources.embedded.server import EmbeddedPostgres
from resources.errors import OperatorError
from resources.settings import Settings
from tazzz_assets.cards.store import outbox, planning
from tazzz_assets.cards.store.outbox import drain_outbox
from tazzz_assets.cards.store.planning import IdRange
from tazzz_assets.cards.store.projections import activate_builder
from tazzz_assets.cards.verify.reconcile import rebuild_cards, verify_cards
from tests.fixtures.cars import (
    car,
    fall_behind,
    install_builder,
    queued,
    save_many,
    stored_card,
    unthrottled,
    value,
)

CARDS = "SELECT count(*) FROM card_projections"


def interrupt(progress):
    raise KeyboardInterrupt


@pytest.mark.parametrize("command", ["rebuild", "verify"])
def test_a_backfill_without_room_refuses_before_it_writes(tazzz, db, tmp_path, monkeypatch, command):
    save_many(db, 2)
    db.execute("DELETE FROM card_projections")
    monkeypatch.setenv("TAZZZ_DATABASE_VOLUME", str(tmp_path))
    monkeypatch.setenv("TAZZZ_MIN_FREE_DISK_MB", str(10**12))
    outcome = tazzz("cards", command)
    assert (outcome.status, value(db, CARDS)) == (1, 0)
    assert "MB free, but rebuilding 2 cards" in outcome.err


def test_an_outside_database_is_not_measured_and_the_command_says_so(tazzz, db, monkeypatch):
    save_many(db, 2)
    db.execute("DELETE FROM card_projections")
    monkeypatch.setenv("TAZZZ_MIN_FREE_DISK_MB", str(10**12))
    outcome = tazzz("cards", "rebuild")
    assert (outcome.status, value(db, CARDS)) == (0, 2)
    assert "not checked on an outside database" in outcome.err


def test_the_embedded_volume_is_measured_also_when_up_names_the_server(tmp_path):
    server = EmbeddedPostgres(tmp_path)
    server.data.mkdir(parents=True)
    for name in ("port", "password"):
        (server.data.parent / name).write_text("1")
    urls = (None, server.url, "postgresql://127.0.0.1/other")
    found = [
        planning.database_volume(Settings(_env_file=None, home=tmp_path, database_url=url)) for url in urls
    ]
    assert found == [server.data, server.data, None]


def test_the_room_needed_follows_the_cards_of_the_range_that_are_outdated(db, tmp_path, monkeypatch):
    save_many(db, 4)
    db.execute("DELETE FROM card_projections WHERE car_id > 1")
    usage = shutil.disk_usage(tmp_path)._replace(free=3 * planning.CARD_BYTES)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    settings = Settings(_env_file=None, database_volume=tmp_path, min_free_disk_mb=0)
    planning.require_free_disk(db, settings, pytest.fail, IdRange(1, 2))
    with pytest.raises(OperatorError, match="rebuilding 2 cards"):
        planning.require_free_disk(db, settings, pytest.fail, IdRange(1, 3))


def test_an_interrupted_backfill_resumes_unless_the_builder_was_switched_meanwhile(db, monkeypatch):
    save_many(db, 5)
    for versions, checked in (([], 3), ([91, 90], 5)):
        install_builder(monkeypatch, 90)
        activate_builder(db)
        with pytest.raises(KeyboardInterrupt):
            rebuild_cards(unthrottled(db, batch_rows=2, on_progress=interrupt))
        for version in versions:
            install_builder(monkeypatch, version)
            activate_builder(db)
        assert rebuild_cards(unthrottled(db)).checked == checked
        assert value(db, f"{CARDS} WHERE builder_version = 90") == 5


def test_a_backfill_stops_when_another_builder_takes_over(db):
    save_many(db, 4)
    switch = "UPDATE card_builder SET version = 0"
    with pytest.raises(OperatorError, match="active card builder is version 0"):
        rebuild_cards(unthrottled(db, batch_rows=2, on_progress=lambda _: db.execute(switch)))


def test_a_backfill_pauses_for_a_drain_that_is_behind_and_holds_no_lock_meanwhile(db, other_db):
    save_many(db, 4)
    db.execute("DELETE FROM card_projections")
    db.execute("INSERT INTO work_leases VALUES ('run', 'drain', now() + interval '1 hour')")
    fall_behind(db, 60)
    drained = []

    def drain_in_pause(progress):
        if progress.pause_reason:
            drained.append(
                (progress.pause_reason.startswith("the outbox"), drain_outbox(other_db)["entries"])
            )

    yield_to = build_runner(db, Settings(_env_file=None), drain_in_pause).yield_to
    throttle = Throttle(10**9, max_load_per_core=10**9, batch_rows=2)
    assert rebuild_cards(BatchRunner(db, throttle, drain_in_pause, yield_to)).checked == 4
    assert drained == [(True, 1)]


def test_retry_builds_and_prices_what_it_can_and_parks_the_rest_again(tazzz, db, monkeypatch):
    save_many(db, 3)
    db.execute("UPDATE parsed_cars SET price_amount = 10000000")
    db.execute("DELETE FROM card_rebuild_outbox")
    for car_id in (1, 2):
        outbox.park(db, car_id, "an older error")
    install_builder(monkeypatch, 90, failing_ids=[2])
    activate_builder(db)
    outcome = tazzz("cards", "retry", "--json")
    assert (outcome.status, outcome.json["replayed"], outcome.json["parked_again"]) == (1, 2, 1)
    assert outcome.err == "Car 2: ValueError: too odd for version 90\n"
    assert (stored_card(db)["price_rub"], queued(db)) == (510_113, [])
    install_builder(monkeypatch, 90)
    assert [tazzz("cards", "retry", "--json").json["replayed"] for _ in range(2)] == [1, 0]
    assert tazzz("cards", "retry").status == 0


def test_a_parked_car_whose_card_is_right_is_unparked(db):
    save_many(db, 1)
    outbox.park(db, 1, "no longer so")
    assert not verify_cards(unthrottled(db)).has_faults
    assert outbox.list_parked(db, 1) == []


def test_a_car_that_was_mended_since_its_build_failed_is_not_parked(db):
    save_many(db, 1)
    failed_rev = car(db).rev
    db.execute("UPDATE parsed_cars SET mileage_km = 1")
    outbox.park(db, 1, "too late", failed_rev)
    assert outbox.list_parked(db, 1) == []
