import pytest

from resources.settings import Settings
from tazzz_assets.ingest.save import save_listings
from tazzz_assets.listings.platforms.fetching import SearchTerms
from tazzz_assets.search.platforms.fetching import fetch_page
from tazzz_assets.search.platforms.gateway import Gateway
from tazzz_assets.search.platforms.state import (
    disable_platform,
    enable_platform,
    platform_state,
    suspend_platform,
)
from tazzz_assets.search.upkeep import rechecks
from tazzz_assets.search.upkeep.line import forget_line, next_cars, platforms_to_recheck
from tazzz_assets.search.work.tasks import count_rechecks
from tests.fixtures.cars import listing, save, value
from tests.fixtures.servers import Answer
from tests.fixtures.standins import enable_standins

SETTINGS = Settings(_env_file=None)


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


def line(db, platform="encar"):
    platforms_to_recheck(db, SETTINGS)
    return next_cars(db, SETTINGS, platform_state(db, platform), 10)


def test_the_schedule_retires_sold_cars_past_one_that_fails_and_then_rests(
    engine, stored, standins, db, dagster
):
    adverts = stored()
    standins.set_advert("che168", adverts[2], "gone")
    standins.set_advert("che168", adverts[3], "sold")
    db.execute("UPDATE parsed_cars SET source_id = 'no advert id' WHERE id = 1")
    assert len(dagster.scheduled_runs("regular_rechecks")) == 1
    with engine():
        assert dagster.run("recheck_cars").success
    assert value(db, "SELECT array_agg(id ORDER BY id) FROM parsed_cars WHERE status <> 'active'") == [3, 4]
    outcomes = value(db, "SELECT array_agg(outcome ORDER BY car_id) FROM car_checks")
    assert outcomes == ["failed", "fetched", "gone", "gone", "fetched", "fetched"]
    forget_line(db)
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


@pytest.mark.parametrize("is_broken", [True, False])
def test_a_run_of_gone_is_believed_only_if_a_listed_advert_opens(
    engine, stored, standins, db, gateway, monkeypatch, is_broken
):
    adverts = stored()

    def break_the_site(conn, car_ids, queue=rechecks.queue_rechecks):
        standins.set_advert("che168", new, "gone" if is_broken else "active")
        return queue(conn, car_ids)

    monkeypatch.setattr(rechecks, "queue_rechecks", break_the_site)
    monkeypatch.setattr(rechecks, "ROUND_CARS", 4)
    with engine():
        (new,) = standins.add_adverts("che168", 1)
        for advert in adverts:
            standins.set_advert("che168", advert, "gone")
        result = rechecks.recheck_cars(db, SETTINGS, gateway)["che168"]
    found = (result.gone, result.restored, active(db), platform_state(db, "che168").status)
    assert found == ((0, 4, 6, "suspended") if is_broken else (6, 0, 0, "on"))


def test_a_run_is_bounded_and_takes_the_longest_unseen(engine, stored, db, gateway):
    stored()
    with engine():
        rechecks.recheck_cars(db, Settings(_env_file=None, recheck_cars_per_run=2), gateway)
    assert value(db, "SELECT array_agg(car_id ORDER BY car_id) FROM car_checks") == [1, 2]
    assert line(db, "che168") == [3, 4, 5, 6]


def test_without_a_worker_nothing_stays_queued_or_loses_its_place(stored, db, gateway, monkeypatch):
    stored()
    monkeypatch.setattr(rechecks, "STALL_SECONDS", 0)
    assert "no search worker" in rechecks.recheck_cars(db, SETTINGS, gateway)["che168"].stopped_because
    assert (count_rechecks(db), line(db, "che168")) == (0, [1, 2, 3, 4, 5, 6])


def test_a_stand_in_gets_only_its_own_cars_and_a_real_site_only_real_ones(db, standins):
    generated = [listing(each, is_synthetic=True) for each in ("990000000001", "synthetic-1-1")]
    for each in (listing("41"), *generated, listing("row-1"), listing("42"), listing("43")):
        save(db, each)
    age(db)
    db.execute("UPDATE parsed_cars SET last_seen_at = now() - interval '200 days' WHERE id = 5")
    assert platforms_to_recheck(db, SETTINGS) == []
    enable_platform(db, SETTINGS, "encar")
    assert line(db) == [5, 1, 6]
    db.execute("UPDATE parsed_cars SET last_seen_at = now() WHERE id = 1")
    assert line(db) == [5, 6]
    enable_standins(db, SETTINGS, standins, "encar")
    assert line(db) == []
    forget_line(db)
    assert line(db) == [2]
    suspend_platform(db, "encar", "403", None)
    assert platforms_to_recheck(db, SETTINGS) == []
    disable_platform(db, "encar")
    assert platforms_to_recheck(db, SETTINGS) == []


def test_the_cars_are_scanned_once_an_hour_at_most(db):
    enable_platform(db, SETTINGS, "encar")
    assert line(db) == []
    save(db, listing("41"))
    age(db)
    assert line(db) == []
    db.execute("UPDATE recheck_scans SET scanned_at = now() - interval '61 minutes'")
    assert line(db) == [1]
