from tazzz_assets.audience.market.refresh import refresh_market
from tests.fixtures.market import add_car, add_marks, set_status
from tests.fixtures.visitors import bearer, ids

FEEDS = ("/feeds/showcase", "/feeds/popular")


def test_neighbours_are_cards_with_overlays_and_an_unseen_car_has_none(api, db):
    car_id, twin, analog = add_car(db), add_car(db), add_car(db, make="Lada")
    lonely, draft = add_car(db, make="Audi", body_class="suv"), add_car(db, status="draft")
    for route, neighbour in (("similar", twin), ("analogs", analog)):
        add_marks(db, "visitor_favorites", neighbour, visitors=1)
        (card,) = api.get(f"/cars/{car_id}/{route}", headers=bearer("1")).json()["items"]
        assert (card["id"], card["is_favorite"]) == (neighbour, True)
        assert api.get(f"/cars/{lonely}/{route}").json() == {"items": [], "next_cursor": None}
        for unseen in (draft, 99, 10**30):
            reply = api.get(f"/cars/{unseen}/{route}")
            assert (reply.status_code, reply.json()["detail"]) == (404, f"There is no car {unseen}.")
        assert api.get(f"/cars/x/{route}").json()["parameter"] == "id"
    for path in (*FEEDS, "/cars/1/similar", "/cars/1/analogs"):
        for name, text in (("limit", "101"), ("limit", "\0"), ("make", "Kia")):
            reply = api.get(path, params={name: text})
            assert (reply.status_code, reply.json()["parameter"]) == (400, name)


def test_feeds_answer_before_a_snapshot_and_lose_a_sold_car_at_once(api, db):
    def feeds(**parameters):
        showcase, popular = (ids(api, path, **parameters) for path in FEEDS)
        assert showcase == popular
        return showcase

    assert feeds() == []
    first, second, third = (add_car(db) for _ in range(3))
    assert feeds() == [first, second, third]
    refresh_market(db)
    later = add_car(db)
    set_status(db, "sold", first)
    assert (feeds(), feeds(limit=1)) == ([second, third], [second])
    set_status(db, "draft", second)
    db.execute("DELETE FROM parsed_cars WHERE id = %s", [third])
    assert feeds() == [later]


def test_openapi_describes_every_field_of_the_full_card(api, db):
    described = api.get("/schema/openapi.json").json()["components"]["schemas"]["CarInFull"]["properties"]
    assert described.keys() == api.get(f"/cars/{add_car(db)}").json().keys()
