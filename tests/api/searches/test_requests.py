import pytest

from resources.settings import Settings
from tazzz_assets.operations.monitoring.metrics import read_metrics
from tazzz_assets.operations.monitoring.pruning import has_old_history, prune_history
from tazzz_assets.search.fetching.state import enable_platform, suspend_platform
from tazzz_assets.search.sessions.results import DetailOutcome
from tests.fixtures.api import serving
from tests.fixtures.cars import unthrottled, value
from tests.fixtures.searches import answer, cars, following, make_overdue, outline, post, settle, start
from tests.fixtures.visitors import ANNA

SETTINGS = Settings(_env_file=None)


def test_the_state_has_the_cards_of_get_cars_and_then_the_live_ones(api, db):
    cars(db, 1, 2)
    cars(db, 3, year=2001)
    api.put("/me/favorites/2", headers=ANNA)
    key, session_id = post(api, db, make="hyundai", year_min=2020)
    state = api.get(f"/searches/{key}", headers=ANNA).json()
    assert (state["status"], state["queue_place"]) == ("queued", 1)
    assert state["items"] == api.get("/cars?make=hyundai&year_min=2020", headers=ANNA).json()["items"]

    start(db, session_id)
    answer(db, session_id, cars(db, 4, 5, 6)[::-1])
    settle(db, [5], DetailOutcome.GONE)
    settle(db, [4, 6])
    db.execute("UPDATE parsed_cars SET status = 'draft' WHERE id = 1")
    state = api.get(f"/searches/{key}").json()
    assert (state["status"], [card["id"] for card in state["items"]]) == ("done", [2, 6, 4])
    assert [(each["found_count"], each["full_count"]) for each in state["platforms"]] == [(3, 2)]
    assert read_metrics(db)["search_details_per_second"] == round(2 / 60, 3)


def test_platforms_that_cannot_be_asked_are_reported_and_their_stored_cars_still_come(api, db):
    cars(db, 1, platform="drom")
    enable_platform(db, SETTINGS, "avito", base_url="http://127.0.0.1:9/avito")
    suspend_platform(db, "avito", "it answered 403", None)
    key, _ = post(api, db, platforms=["drom", "avito", "tazzz"])
    with following(api, key) as read:
        story = read()
    assert outline(story) == [
        *("card 1 stored", "manifest [1]"),
        *("platform avito suspended", "platform drom off", "platform tazzz off", "done done"),
    ]
    assert "403" in story[2][1]["reason"]
    state = api.get(f"/searches/{post(api, db)[0]}").json()
    assert {each["platform"]: each["state"] for each in state["platforms"]} == {
        "encar": "waiting",
        "avito": "suspended",
    }


def test_a_wrong_filter_gets_the_answer_of_get_cars_and_starts_nothing(api, db):
    for body in ({"fuel": "coal"}, {"year_min": 3, "year_max": 2}, {"year_min": "soon"}, {"q": "a\0"}):
        assert api.post("/searches", json=body).json() == api.get("/cars", params=body).json()
    for name, given in (
        ("platforms", ["ebay"]),
        ("colour", "red"),
        ("make", {"a": 1}),
        ("limit", 5),
        ("q", 1),
    ):
        problem = api.post("/searches", json={name: given}).json()
        assert (problem["status"], problem["parameter"]) == (400, name)
    for content in ("", "[]", '{"q": "\\ud800"}', '{"q":' + "[" * 30_000, '{"year_min":1e999}'):
        reply = api.post("/searches", content=content, headers={"content-type": "application/json"})
        assert reply.status_code == 400, content[:20]
    assert value(db, "SELECT count(*) FROM search_sessions") == 0


def test_only_the_secret_id_opens_a_search_and_no_table_holds_it(api, db):
    key, session_id = post(api, db)
    for guess in (session_id, key[:-1], key.swapcase(), "%00"):
        replies = [
            api.get(f"/searches/{guess}"),
            api.get(f"/searches/{guess}/events"),
            api.delete(f"/searches/{guess}"),
        ]
        assert [reply.status_code for reply in replies] == [404] * 3
    assert "127.0.0.1" not in value(db, "SELECT search_sessions::text FROM search_sessions")
    assert key not in value(db, "SELECT (a, b)::text FROM search_sessions AS a, search_keys AS b")


@pytest.mark.parametrize(
    ("first", "same", "other"),
    [("192.0.2.1", "::ffff:192.0.2.1", "192.0.2.2"), ("2001:db8::1", "2001:db8::2:3", "2001:db8:0:1::1")],
)
def test_a_client_at_its_limit_waits_or_cancels(database_url, first, same, other):
    with serving(database_url, searches_per_client=1, search_max_queued=2) as api:

        def search(address):
            return api.post("/searches", json={}, headers={"X-Forwarded-For": address})

        key = search(first).json()["id"]
        refusal = search(same)
        assert (refusal.status_code, refusal.headers["retry-after"]) == (429, "5")
        assert [search(address).status_code for address in (other, "192.0.2.9")] == [202, 503]
        assert [api.delete(f"/searches/{key}").status_code for _ in range(2)] == [204, 204]
        assert api.get(f"/searches/{key}").json()["status"] == "cancelled"
        assert search(same).status_code == 202


def test_a_search_that_no_worker_takes_ends_and_is_pruned_in_two_steps(api, db):
    cars(db, 1)
    key, _ = post(api, db)
    assert read_metrics(db)["searches_queued"] == 1
    make_overdue(db)
    assert api.get(f"/searches/{key}").json()["status"] == "failed"
    recent, _ = post(api, db)
    api.delete(f"/searches/{recent}")
    assert not has_old_history(db, SETTINGS)

    for days, status in ((2, 410), (91, 404)):
        db.execute(
            "UPDATE search_sessions SET ended_at = now() - make_interval(days => %s) WHERE id = 1", [days]
        )
        assert has_old_history(db, SETTINGS)
        prune_history(unthrottled(db), SETTINGS)
        assert [api.get(f"/searches/{key}{end}").status_code for end in ("", "/events")] == [status] * 2
        for table in ("search_events", "search_results"):
            assert value(db, f"SELECT array_agg(DISTINCT session_id) FROM {table}") == [2]
