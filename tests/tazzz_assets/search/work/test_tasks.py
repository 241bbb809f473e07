from resources.settings import Settings
from tazzz_assets.search.sessions.store import cancel_session
from tazzz_assets.search.work.details import DetailAnswer, save_details
from tazzz_assets.search.work.pool import tidy_up
from tazzz_assets.search.work.tasks import (
    DETAILS,
    DetailTask,
    count_rechecks,
    lost_claims,
    queue_awaited_details,
    queue_rechecks,
)
from tests.fixtures.cars import value
from tests.fixtures.searches import answer, cars, running

SETTINGS = Settings(_env_file=None)


def wanting(conn, car_ids, settings=SETTINGS, **options):
    session_id = running(conn, settings={"search_stored_results": 0}, **options)
    answer(conn, session_id, car_ids)
    queue_awaited_details(conn, settings, [session_id])
    return session_id


def claimed(conn, limit=100):
    return [claim.id for claim in DETAILS.claim(conn, limit)]


def test_a_late_search_alternates_with_an_early_one_and_neither_starves(db):
    early, late = cars(db, *range(1, 7)), cars(db, 11, 12, 13)
    wanting(db, early)
    assert claimed(db, 3) == early[:3]
    wanting(db, late)
    assert claimed(db) == [early[3], late[0], early[4], late[1], early[5], late[2]]


def test_rechecks_wait_for_visitors_unless_a_visitor_wants_the_same_car(db):
    old, both, new, generated = cars(db, 1, 2, 3, "synthetic-1")
    assert queue_rechecks(db, [old, both, generated]) == 2
    wanting(db, [new, both])
    tidy_up(db, SETTINGS)
    assert (claimed(db), count_rechecks(db)) == ([new, both, old], 2)


def test_without_the_global_pool_a_search_has_only_its_share_in_the_queue(db, monkeypatch):
    monkeypatch.setattr("tazzz_assets.search.work.tasks.DETAILS_PER_SEARCH", 2)
    settings = Settings(_env_file=None, global_detail_pool=False)
    car_ids = cars(db, 1, 2, 3, 4)
    wanting(db, car_ids, settings)
    first, second = DETAILS.claim(db, 100)
    assert [first.id, second.id] == car_ids[:2]
    with db.transaction():
        save_details(db, settings, [DetailAnswer(DetailTask.of(first.id, first.row), claim=first)])
    assert claimed(db) == car_ids[2:3]


def test_a_legacy_search_puts_nothing_into_the_queue(db):
    wanting(db, cars(db, 1), mode="legacy")
    assert claimed(db) == []


def test_cancelling_drops_only_the_tasks_that_no_other_search_wants(db):
    own, shared = cars(db, 1, 2)
    session_id = wanting(db, [own, shared])
    wanting(db, [shared])
    claims = DETAILS.claim(db, 100)
    with db.transaction():
        cancel_session(db, session_id)
    tidy_up(db, SETTINGS)
    assert [claim.id for claim in lost_claims(db, claims)] == [own]


def test_a_worker_that_wakes_after_its_lease_writes_nothing(db):
    wanting(db, cars(db, 1))
    (stale,) = DETAILS.claim(db, 1)
    db.execute("UPDATE search_detail_tasks SET due_at = now()")
    assert claimed(db) == [stale.id]
    with db.transaction():
        save_details(db, SETTINGS, [DetailAnswer(DetailTask.of(stale.id, stale.row), claim=stale)])
    assert value(db, "SELECT status FROM parsed_cars") == "active"
    assert value(db, "SELECT awaits_details FROM search_results")


def test_a_task_that_keeps_killing_its_worker_is_given_up_and_the_search_ends(db):
    wanting(db, cars(db, 1))
    while claimed(db):
        db.execute("UPDATE search_detail_tasks SET due_at = now()")
    tidy_up(db, SETTINGS)
    assert value(db, "SELECT status FROM search_sessions") == "done"
    assert value(db, "SELECT (stage, status)::text FROM search_results, parsed_cars") == "(basic,active)"


def test_a_task_that_was_dropped_while_wanted_comes_back(db):
    car_ids = cars(db, 1)
    wanting(db, car_ids)
    db.execute("DELETE FROM search_detail_tasks")
    tidy_up(db, SETTINGS)
    assert claimed(db) == car_ids
