import re

from tests.fixtures.cars import save_many
from tests.fixtures.visitors import ANNA, BORIS, VESTA, draft, ids, published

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
    assert len(routes) == 14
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
