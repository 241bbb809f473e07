from threading import Event

import pytest

from tazzz_assets.listings.platforms.fetching import Advert
from tazzz_assets.search.platforms.gateway import Gateway
from tazzz_assets.search.platforms.state import platform_state
from tazzz_assets.search.work import gone
from tazzz_assets.search.work.legacy import fetch_own_details
from tazzz_assets.search.work.tasks import DetailTask
from tests.fixtures.cars import value


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(gone, "WAIT_SECONDS", 0)
    monkeypatch.setattr(gone, "TRUST_SECONDS", 600)


@pytest.fixture
def outcomes(engine, database_url):
    """Asks for these adverts of Che168 in turn, as a search would."""
    with engine() as searches, Gateway(database_url, searches.settings) as gateway:
        guard = gone.GoneGuard(gateway)
        yield lambda *advert_ids: [
            guard.fetch_car(DetailTask(1, "che168", 0, Advert(each)), Event()).outcome for each in advert_ids
        ]


def take_down(standins, advert_ids):
    for advert_id in advert_ids:
        standins.set_advert("che168", advert_id, "gone")


@pytest.mark.parametrize("mode", ["fanout", "legacy"])
def test_a_platform_that_answers_404_for_every_advert_is_suspended_and_loses_no_car(
    engine, standins, db, database_url, mode
):
    take_down(standins, standins.advert_ids("che168"))
    with engine(detail_dispatch_mode=mode) as searches:
        session_id = searches.open("che168")
        fetch_own_details(database_url, searches.settings, session_id)
        session = searches.ended(session_id)
    assert value(db, "SELECT count(*) FROM parsed_cars WHERE status = 'active'") == 6
    assert len(searches.results(session_id, "basic")) == 6
    assert session.progress["che168"].state == "suspended"
    assert platform_state(db, "che168").reason == "the adverts on its own search page answer as gone"
    assert len(standins.requests("che168", "search")) == 2  # The search's, and one test for all six.


def test_gone_is_believed_if_a_listed_advert_opens(outcomes, standins):
    *_, one, another = standins.advert_ids("che168")
    take_down(standins, [one, another])
    assert outcomes(one, another) == ["gone", "gone"]
    assert len(standins.requests("che168", "search")) == 1


def test_a_platform_that_breaks_in_the_middle_of_a_search_costs_three_cars(outcomes, standins):
    first, *others = standins.advert_ids("che168")
    assert outcomes(first) == ["fetched"]
    take_down(standins, [first, *others])
    assert outcomes(*others) == ["gone", "gone", "gone", "failed", "failed"]


def test_a_test_that_fails_keeps_the_car_and_suspends_nothing(outcomes, standins, db):
    advert_id = standins.advert_ids("che168")[0]
    standins.stock("che168", count=0)
    assert outcomes(advert_id) == ["failed"]
    assert platform_state(db, "che168").status == "on"
