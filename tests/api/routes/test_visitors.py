import re
from concurrent.futures import ThreadPoolExecutor

from tests.fixtures.api import serving
from tests.fixtures.cars import save_many, value
from tests.fixtures.visitors import ANNA, BORIS, VESTA, draft, ids, published


def favor(api, *car_ids, visitor=ANNA):
    return [api.put(f"/me/favorites/{car_id}", headers=visitor).status_code for car_id in car_ids]


def test_adding_and_removing_a_favourite_can_be_repeated(db, api):
    save_many(db, 3)
    assert favor(api, 1, 2, 1) == [204, 204, 204]
    assert ids(api, "/me/favorites", ANNA) == [2, 1]
    for car_id in (1, 1, 99, 10**30):
        assert api.delete(f"/me/favorites/{car_id}", headers=ANNA).status_code == 204
    assert ids(api, "/me/favorites", ANNA) == [2]
    assert favor(api, 99, 10**30, "x", draft(api)) == [404, 404, 400, 404]


def test_a_sold_favourite_stays_and_a_hidden_or_deleted_one_goes(db, api):
    save_many(db, 3)
    favor(api, 1, 2, 3)
    for car_id in (1, 2, 3):
        api.get(f"/cars/{car_id}", headers=ANNA)
    assert ids(api, "/me/history", ANNA) == [3, 2, 1]
    db.execute("UPDATE parsed_cars SET status = CASE id WHEN 1 THEN 'sold' ELSE 'draft' END")
    db.execute("DELETE FROM parsed_cars WHERE id = 3")
    for path in ("/me/favorites", "/me/history"):
        (card,) = api.get(path, headers=ANNA).json()["items"]
        assert (card["id"], card["status"], card["is_favorite"]) == (1, "sold", True)


def test_pages_give_each_car_once_through_ties(db, api):
    save_many(db, 7)
    favor(api, *range(1, 8))
    db.execute("UPDATE visitor_favorites SET added_at = '2020-01-01' WHERE car_id IN (2, 3, 4, 6)")
    seen, cursor = [], ""
    while cursor is not None:
        page = api.get("/me/favorites", params={"limit": 2, "cursor": cursor}, headers=ANNA).json()
        seen, cursor = seen + [card["id"] for card in page["items"]], page["next_cursor"]
    assert seen == [7, 5, 1, 2, 3, 4, 6]
    for query in ("make=Kia", "sort=newest", "limit=0", "cursor=x"):
        assert api.get(f"/me/favorites?{query}", headers=ANNA).json()["parameter"] == query.partition("=")[0]


def test_parallel_requests_cannot_pass_the_limit_of_favourites(db, api, monkeypatch):
    monkeypatch.setattr("api.routes.visitors.MAX_FAVORITES", 2)
    save_many(db, 12)
    db.execute("""
        CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_sleep(0.1); RETURN NEW; END';
        CREATE TRIGGER linger BEFORE INSERT ON visitor_favorites FOR EACH ROW EXECUTE FUNCTION linger()
    """)
    with ThreadPoolExecutor(6) as threads:
        favor(api, 1)
        replies = [status for (status,) in threads.map(lambda car_id: favor(api, car_id), range(2, 13))]
        assert sorted(replies) == [204] + [409] * 10
        assert favor(api, 1) == favor(api, 5, visitor=BORIS) == [204]


def test_history_keeps_the_latest_views_once_each_until_cleared(db, database_url, monkeypatch):
    monkeypatch.setattr("api.services.MAX_VIEWED_CARS", 3)
    save_many(db, 4)
    with serving(database_url) as api:
        for car_id in (1, 2, 3, 4, 2, 99, draft(api)):
            api.get(f"/cars/{car_id}", headers=ANNA)
        api.get("/cars/1")
        api.get("/cars", headers=ANNA)
        assert ids(api, "/me/history", ANNA) == [2, 4, 3]
        assert value(db, "SELECT count(*) FROM visitor_views") == 3
        api.get("/cars/1", headers=ANNA)
        assert api.delete("/me/history", headers=ANNA).status_code == 204
        assert ids(api, "/me/history", ANNA) == []


def test_a_card_does_not_wait_for_its_view_and_the_history_does(db, other_db, api):
    save_many(db, 2)
    with ThreadPoolExecutor(1) as thread:
        with other_db.transaction():
            other_db.execute("LOCK visitor_views IN EXCLUSIVE MODE")
            assert [api.get(f"/cars/{car_id}", headers=ANNA).status_code for car_id in (1, 2)] == [200, 200]
            history = thread.submit(ids, api, "/me/history", ANNA)
            assert ids(api, "/me/history", BORIS) == []
        assert history.result() == [2, 1]


def test_views_that_wait_behind_a_slow_write_are_written_at_shutdown(db, database_url):
    save_many(db, 2)
    db.execute("""
        CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN PERFORM pg_sleep(0.5); RETURN NEW; END';
        CREATE TRIGGER linger BEFORE INSERT ON visitor_views FOR EACH ROW EXECUTE FUNCTION linger()
    """)
    with serving(database_url) as api:
        for car_id in (1, 2):
            api.get(f"/cars/{car_id}", headers=ANNA)
    assert value(db, "SELECT count(*) FROM visitor_views") == 2


def test_a_view_that_cannot_be_written_fails_no_request(db, api):
    save_many(db, 2)
    db.execute("ALTER TABLE visitor_views ADD CHECK (car_id <> 1)")
    for car_id, history in ((1, []), (2, [2])):
        assert api.get(f"/cars/{car_id}", headers=ANNA).status_code == 200
        assert ids(api, "/me/history", ANNA) == history


TABLES = ("parsed_cars", "card_projections", "visitor_listings", "visitor_favorites", "visitor_views")
MISSING_ID = 999


def operations(api):
    """From OpenAPI, so that a new route is covered."""
    paths = api.get("/schema/openapi.json").json()["paths"]
    own = {path: item for path, item in paths.items() if re.match("/me/(favorites|history|listings)", path)}
    return [(method, path) for path, item in own.items() for method in item]


def ask(api, method, path, car_id, headers):
    reply = api.request(
        method, re.sub("{.*}", str(car_id), path), json=VESTA | {"year": 1999}, headers=headers
    )
    return reply.status_code, reply.text.replace(str(car_id), "ID")


def test_every_route_needs_a_token(api):
    routes = operations(api)
    assert len(routes) == 15
    assert {ask(api, *route, 1, {})[0] for route in routes} == {401}


def test_neither_of_two_visitors_can_read_or_change_the_others_data(db, api):
    def rows():
        return [sorted(db.execute(f"SELECT each::text FROM {table} AS each").fetchall()) for table in TABLES]

    db.execute("ALTER TABLE parsed_cars ALTER id RESTART 701")
    save_many(db, 1)
    for owner, stranger in ((ANNA, BORIS), (BORIS, ANNA)):
        hidden, public = draft(api, owner), published(api, db, owner)
        api.put("/me/favorites/701", headers=owner)
        api.get("/cars/701", headers=owner)
        assert ids(api, "/me/history", owner) == ids(api, "/me/favorites", owner) == [701]
        before = rows()

        for path in ("/me/favorites", "/me/history", "/me/listings"):
            assert ids(api, path, stranger) == []
        cards = api.get("/cars", headers=stranger).json()["items"]
        assert [(card["id"], card["is_favorite"], card["owner"]) for card in cards] == [
            (public, False, None),
            (701, False, None),
        ]
        for method, path in [*operations(api), ("get", "/cars/{id}")]:
            if "{" in path:
                missing = ask(api, method, path, MISSING_ID, stranger)
                for car_id in (hidden, public, 701) if "listings" in path else (hidden,):
                    assert ask(api, method, path, car_id, stranger) == missing, (method, path)
        api.delete("/me/favorites/701", headers=stranger)
        api.delete("/me/history", headers=stranger)
        assert rows() == before

        for path in (f"listings/{hidden}", f"listings/{public}", "favorites/701", "history"):
            api.delete(f"/me/{path}", headers=owner)
