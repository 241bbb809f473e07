from concurrent.futures import ThreadPoolExecutor

import pytest

from resources.db.connections import connect
from tazzz_assets.listings.codes import RecordKind
from tazzz_assets.search.sessions.creation import QueueFull, TooManySearches
from tazzz_assets.search.sessions.model import Origin, PlatformState
from tazzz_assets.search.sessions.results import DetailOutcome, end_platform, record_page
from tazzz_assets.search.sessions.store import cancel_session, expire_sessions, read_session, read_sessions
from tests.fixtures.cars import value
from tests.fixtures.searches import answer, cars, events, make_overdue, outline, queue, running, settle, start


def last_manifest(db, session_id):
    return [data["ids"] for kind, data in events(db, session_id) if kind == "manifest"][-1]


def test_a_search_tells_its_story_once_however_often_each_step_is_retried(db):
    cars(db, "stored")
    session_id = running(db)
    found = cars(db, "a", "b")
    assert answer(db, session_id, found, page=1, has_more=True) == (found, True)
    assert answer(db, session_id, found, page=1, has_more=True) == ([], True)
    for _ in range(2):
        settle(db, [2])
        settle(db, [3], DetailOutcome.GONE)
    assert answer(db, session_id, [2, 1, 1]) == ([1], False)
    for _ in range(2):
        settle(db, [1], DetailOutcome.FRESH)

    assert outline(events(db, session_id)) == [
        *("card 1 stored", "manifest [1]", "platform encar paging"),
        *("manifest [1, 2, 3]", "card 2 basic", "card 3 basic", "platform encar paging"),
        *("card 2 full", "manifest [1, 2]", "card 3 withdrawn"),
        *("manifest [1, 2]", "card 1 basic", "platform encar details"),
        *("card 1 full", "platform encar done", "done done"),
    ]
    session = read_session(db, session_id)
    assert 0 <= session.first_card_ms <= session.first_live_card_ms <= session.all_details_ms


def test_the_order_and_the_limit_do_not_depend_on_which_platform_answers_first(db):
    first, second = (running(db, "che168", "encar", max_results=4) for _ in range(2))
    pages = {"encar": cars(db, 1, 2, 3), "che168": cars(db, 1, 2, 3, platform="che168")}
    for session_id, platforms in ((first, list(pages)), (second, reversed(pages))):
        for platform in platforms:
            assert not answer(db, session_id, pages[platform], platform=platform, has_more=True).wants_more
    assert last_manifest(db, first) == last_manifest(db, second) == [1, 4, 2, 5]


@pytest.mark.parametrize(
    "filters", [{"power_hp_min": 150}, {"q": "белый"}, {"year_min": 2023}, {"has_photos": True}]
)
def test_a_car_that_only_its_details_can_judge_is_not_shown_before(db, filters):
    session_id = running(db, filters=filters)
    wrong = {"power_hp": 90, "color": "검정색", "year": 2022, "photos": None}
    unregistered = {"year": None, "month": None, "year_basis": None, "model_year": 2022}
    thin = cars(db, "a", "b", "c", kind=RecordKind.SEARCH, color=None, photos=None, **unregistered)
    assert answer(db, session_id, thin + cars(db, "d", **wrong)).car_ids == thin
    assert read_session(db, session_id).first_live_card_ms is None
    settle(db, cars(db, "b", **wrong) + cars(db, "a", power_hp=200))
    settle(db, thin[2:], DetailOutcome.FAILED)
    assert outline(events(db, session_id))[3:-2] == ["manifest [1]", "card 1 full"]
    assert read_session(db, session_id).first_live_card_ms is not None


def test_details_that_all_fail_read_as_a_failure_and_not_as_no_match(db):
    session_id = running(db, filters={"power_hp_min": 150})
    settle(db, answer(db, session_id, cars(db, 1, 2, kind=RecordKind.SEARCH)).car_ids, DetailOutcome.FAILED)
    progress = read_session(db, session_id).progress["encar"]
    assert (progress.state, progress.failed_count, progress.withdrawn_count) == ("failed", 2, 0)
    assert last_manifest(db, session_id) == []


def test_a_shown_car_whose_details_contradict_the_filters_is_withdrawn(db):
    session_id = running(db, filters={"year_min": 2020})
    answer(db, session_id, cars(db, 1))
    settle(db, cars(db, 1, year=2019))
    assert events(db, session_id)[-3] == (
        "card",
        {"id": 1, "position": 0, "stage": "withdrawn", "reason": "mismatch"},
    )


def test_the_first_cars_of_a_page_can_go_ahead_of_the_rest(db):
    session_id = running(db)
    found = cars(db, 1, 2, 3)
    with db.transaction():
        assert record_page(
            db, session_id, "encar", 1, found[:2], has_more=False, is_partial=True
        ).car_ids == [1, 2]
    settle(db, found[:2])
    assert answer(db, session_id, found, page=1) == ([3], False)
    assert last_manifest(db, session_id) == found


def test_a_failed_platform_still_owes_its_details_and_fails_the_search_only_if_none_answered(db):
    partly, wholly = running(db), running(db)
    found = answer(db, partly, cars(db, 1), has_more=True).car_ids
    for session_id in (partly, wholly):
        with db.transaction():
            end_platform(db, session_id, "encar", PlatformState.FAILED, "It sent \0 and \ud800.")
    assert [each.status for each in read_sessions(db, [partly, wholly])] == ["running", "failed"]
    settle(db, found, DetailOutcome.FAILED)
    assert outline(events(db, partly))[-2:] == ["platform encar failed", "done done"]


def test_nothing_is_recorded_after_a_cancel_and_the_clients_address_is_forgotten(db):
    session_id = running(db, client="192.0.2.1")
    found = answer(db, session_id, cars(db, 1), has_more=True).car_ids
    with db.transaction():
        assert [cancel_session(db, session_id) for _ in range(2)] == [True, False]
    assert answer(db, session_id, cars(db, 2)) == ([], False)
    assert settle(db, found) == []
    assert outline(events(db, session_id))[-2:] == ["platform encar cancelled", "done cancelled"]
    assert value(db, "SELECT client FROM search_keys") is None


def test_a_deadline_ends_a_search_wherever_it_stands(db):
    waiting, silent, answered = queue(db).id, running(db), running(db)
    answer(db, answered, cars(db, 1))
    make_overdue(db)
    in_time = queue(db).id
    assert not start(db, waiting)
    with db.transaction():
        expire_sessions(db)
    sessions = read_sessions(db, [waiting, silent, answered, in_time])
    assert [each.status for each in sessions] == ["failed", "failed", "done", "queued"]
    assert sessions[2].all_details_ms is None


def test_visitors_go_before_background_searches_and_only_they_fill_the_queue(db):
    settings = {"search_max_queued": 2}
    ids = [
        queue(db, origin=origin, settings=settings).id
        for origin in (Origin.BACKGROUND, *[Origin.VISITOR] * 2)
    ]
    assert [each.queue_place for each in read_sessions(db, ids)] == [3, 1, 2]
    with pytest.raises(QueueFull):
        queue(db, settings=settings)


def race(database_url, work, arguments):
    def attempt(argument):
        with connect(database_url) as conn:
            return work(conn, argument)

    with ThreadPoolExecutor(len(arguments)) as threads:
        return list(threads.map(attempt, arguments))


def test_a_client_cannot_race_past_its_limit(database_url):
    def attempt(conn, _):
        try:
            with conn.transaction():
                queue(conn, client="192.0.2.1")
                return bool(conn.execute("SELECT pg_sleep(0.1)"))
        except TooManySearches:
            return False

    assert sum(race(database_url, attempt, range(8))) == 3


def test_racing_writers_leave_no_gap_and_no_double(db, database_url):
    session_ids = [running(db), running(db)]
    found = cars(db, *range(12))
    for session_id in session_ids:
        answer(db, session_id, found)
    race(database_url, lambda conn, ids: [settle(conn, [each]) for each in ids], [found, found[::-1]] * 2)
    for session in read_sessions(db, session_ids):
        story = outline(events(db, session.id))
        assert len(story) == session.last_event
        assert sorted(line for line in story if line.endswith("full")) == sorted(
            f"card {n} full" for n in found
        )
        assert story[-1] == "done done"
