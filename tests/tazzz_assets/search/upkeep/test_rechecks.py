from datetime import timedelta

import pytest

from resources.settings import Settings
from tazzz_assets.ingest.saving.save import save_listings
from tazzz_assets.platforms.adapter import SearchTerms
from tazzz_assets.search.fetching.gateway import Gateway
from tazzz_assets.search.fetching.listings import fetch_page
from tazzz_assets.search.fetching.state import (
    disable_platform,
    enable_platform,
    platform_state,
    suspend_platform,
)
from tazzz_assets.search.upkeep import missing, rechecks
from tazzz_assets.search.upkeep.rechecks import forget_scans, next_cars, platforms_to_recheck
from tazzz_assets.search.work.tasks import count_rechecks
from tests.fixtures.cars import listing, save, value
from tests.fixtures.servers import Answer
from tests.fixtures.standins import enable_standins

SETTINGS = Settings(_env_file=None)


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(rechecks, "POLL_SECONDS", 0.01)


def age(db):
    """The lower its id, the longer a car is unseen."""
    db.execute("UPDATE parsed_cars SET last_seen_at = now() - interval '100 days' + id * interval '1 hour'")


@pytest.fixture
def gateway(database_url):
    with Gateway(database_url, SETTINGS) as opened:
        yield opened


@pytest.fixture
def stored(db, standins, gateway):
    """Stores Che168's first page as long unseen, and gives the adverts' ids."""

    def store(count=6):
        enable_standins(db, SETTINGS, standins, "che168")
        standins.stock("che168", count=count, seed=1)
        with db.transaction():
            save_listings(db, fetch_page(gateway, "che168", SearchTerms(), 1).listings)
        age(db)
        return value(db, "SELECT array_agg(source_id ORDER BY id) FROM parsed_cars")

    return store


def active(db):
    return value(db, "SELECT count(*) FROM parsed_cars WHERE status = 'active'")


def missing_ids(db):
    return [car_id for (car_id,) in db.execute("SELECT car_id FROM missing_adverts ORDER BY 1")]


def pass_time(db, hours):
    db.execute(
        "UPDATE missing_adverts"
        " SET missing_since = missing_since - %(time)s, waiting_since = waiting_since - %(time)s",
        {"time": timedelta(hours=hours)},
    )


def queued(db, platform="encar"):
    platforms_to_recheck(db, SETTINGS)
    return next_cars(db, SETTINGS, platform_state(db, platform), 10)


def test_the_schedule_retires_sold_cars_past_one_that_fails_and_then_skips(
    engine, stored, standins, db, dagster
):
    adverts = stored()
    standins.set_advert("che168", adverts[2], "gone")
    standins.set_advert("che168", adverts[3], "sold")
    db.execute("UPDATE parsed_cars SET source_id = 'no advert id' WHERE id = 1")
    assert len(dagster.scheduled_runs("regular_rechecks")) == 1
    with engine():
        assert dagster.run("recheck_cars").success
    outcomes = value(db, "SELECT array_agg(outcome ORDER BY car_id) FROM car_checks")
    assert outcomes == ["failed", "fetched", "failed", "failed", "fetched", "fetched"]
    assert (missing_ids(db), active(db)) == ([3, 4], 6)
    forget_scans(db)
    assert not dagster.scheduled_runs("regular_rechecks")

    for hours, retired_ids in ((1, [4]), (24, [3, 4])):  # The third car is still on the search page.
        pass_time(db, hours)
        assert len(dagster.scheduled_runs("regular_rechecks")) == 1
        assert dagster.run("recheck_cars").success
        assert value(db, "SELECT array_agg(id ORDER BY id) FROM parsed_cars WHERE status = 'removed'") == (
            retired_ids
        )
        assert not dagster.scheduled_runs("regular_rechecks")


def test_an_address_that_answers_404_is_suspended_before_any_car_is_asked_for(
    stored, db, database_url, server
):
    stored()
    server.answer_in_turn(Answer(status=404))
    enable_platform(db, SETTINGS, "che168", base_url=server.url)
    with Gateway(database_url, SETTINGS) as moved:
        rechecks.recheck_cars(db, SETTINGS, moved)
    assert platform_state(db, "che168").reason == "its search page answers 404"
    assert (active(db), len(server.received)) == (6, 1)


@pytest.mark.parametrize(("share", "status"), [(0.7, "on"), (1, "suspended")])
def test_a_site_that_starts_to_throttle_stops_the_run_and_loses_no_car(
    engine, stored, standins, db, gateway, monkeypatch, share, status
):
    def throttle(conn, car_ids, queue=rechecks.queue_rechecks):
        standins.behave("che168", fault="404", fault_on="detail", fault_share=share)
        return queue(conn, car_ids)

    monkeypatch.setattr(rechecks, "queue_rechecks", throttle)
    with engine():
        stored(20)
        result = rechecks.recheck_cars(db, SETTINGS, gateway)["che168"]
    assert "as gone" in result.stopped_because
    assert (result.missing, active(db), platform_state(db, "che168").status) == (
        len(missing_ids(db)),
        20,
        status,
    )
    assert result.missing > 10


@pytest.fixture
def confirm(stored, standins, db, gateway):
    """Stores 20 cars that answered 404 an hour ago and have left the first page. A call runs a recheck."""

    def run(**settings):
        given = Settings(_env_file=None, recheck_cars_per_run=0, **settings)
        return rechecks.recheck_cars(db, given, gateway).get("che168")

    run.adverts = stored(20)
    standins.add_adverts("che168", 20)
    db.execute("INSERT INTO missing_adverts (car_id) SELECT id FROM parsed_cars")
    pass_time(db, 1)
    return run


def test_cars_that_open_again_stay_and_a_run_retires_no_more_than_its_cap(confirm, standins, db):
    for advert in confirm.adverts[2:]:
        standins.set_advert("che168", advert, "gone")
    first = confirm()
    assert (first.restored, first.gone, active(db), missing_ids(db)) == (2, 4, 16, list(range(7, 21)))
    assert (confirm(recheck_max_retired_per_run=2).gone, confirm(max_retired_share=0).gone) == (2, 5)
    db.execute("UPDATE parsed_cars SET last_seen_at = now()")  # As a page that lists them does.
    assert confirm() is None


@pytest.mark.parametrize(
    "throttling",
    [
        {"fault_share": 0.7},
        {"fault_share": 0.7, "fault_after": 8},
        {"fault_share": 0.3, "fault_after": 8},
        {"fault_after": 8},
        {"fault_after": 8, "fault_times": 8},
    ],
    ids=["all along", "after the test", "lightly", "wholly", "for a while"],
)
def test_a_404_is_not_confirmed_while_the_site_throttles(confirm, standins, db, throttling):
    standins.behave("che168", fault="404", fault_on="detail", **throttling)
    assert (confirm(max_retired_share=1).stopped_because, active(db)) == (missing.THROTTLING, 20)


def test_a_car_whose_advert_comes_and_goes_is_not_retired(confirm, standins, db, monkeypatch):
    states = iter(["gone", "gone", "gone", "active"])

    def flicker(prober, task, fetch=missing.Prober.fetch_car):
        standins.set_advert("che168", task.advert.source_id, next(states))
        return fetch(prober, task)

    monkeypatch.setattr(missing.Prober, "fetch_car", flicker)
    assert (confirm(recheck_max_retired_per_run=1).stopped_because, active(db)) == (missing.THROTTLING, 20)


def test_a_car_that_a_search_opens_during_its_confirmation_stays(confirm, standins, db, monkeypatch):
    def open_meanwhile(conn, *arguments, save=missing.save_confirmed):
        conn.execute("DELETE FROM missing_adverts")
        return save(conn, *arguments)

    standins.set_advert("che168", confirm.adverts[0], "gone")
    monkeypatch.setattr(missing, "save_confirmed", open_meanwhile)
    assert (confirm(recheck_max_retired_per_run=1).gone, active(db)) == (0, 20)


def test_a_run_is_bounded_and_takes_the_longest_unseen(engine, stored, db, gateway):
    stored()
    with engine():
        rechecks.recheck_cars(db, Settings(_env_file=None, recheck_cars_per_run=2), gateway)
    assert value(db, "SELECT array_agg(car_id ORDER BY car_id) FROM car_checks") == [1, 2]
    assert queued(db, "che168") == [3, 4, 5, 6]


def test_without_a_worker_nothing_stays_queued_or_loses_its_place(stored, db, gateway, monkeypatch):
    stored()
    monkeypatch.setattr(rechecks, "STALL_SECONDS", 0)
    assert "no search worker" in rechecks.recheck_cars(db, SETTINGS, gateway)["che168"].stopped_because
    assert (count_rechecks(db), queued(db, "che168")) == (0, [1, 2, 3, 4, 5, 6])


def test_a_stand_in_gets_only_its_own_cars_and_a_real_site_only_real_ones(db, standins):
    generated = [listing(each, is_synthetic=True) for each in ("990000000001", "synthetic-1-1")]
    for each in (listing("41"), *generated, listing("row-1"), listing("42"), listing("43")):
        save(db, each)
    age(db)
    db.execute("UPDATE parsed_cars SET last_seen_at = now() - interval '200 days' WHERE id = 5")
    assert platforms_to_recheck(db, SETTINGS) == []
    enable_platform(db, SETTINGS, "encar")
    assert queued(db) == [5, 1, 6]
    db.execute("UPDATE parsed_cars SET last_seen_at = now() WHERE id = 1")
    assert queued(db) == [5, 6]
    enable_standins(db, SETTINGS, standins, "encar")
    assert queued(db) == []
    forget_scans(db)
    assert queued(db) == [2]
    suspend_platform(db, "encar", "403", None)
    assert platforms_to_recheck(db, SETTINGS) == []
    disable_platform(db, "encar")
    assert platforms_to_recheck(db, SETTINGS) == []


def test_the_cars_are_scanned_once_an_hour_at_most(db):
    enable_platform(db, SETTINGS, "encar")
    assert queued(db) == []
    save(db, listing("41"))
    age(db)
    assert queued(db) == []
    db.execute("UPDATE recheck_scans SET scanned_at = now() - interval '61 minutes'")
    assert queued(db) == [1]
