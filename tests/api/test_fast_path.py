from itertools import product

from tests.fixtures.api import serving
from tests.fixtures.cars import save_many
from tests.fixtures.visitors import ANNA, bearer

SHOP = "https://shop.example"
QUERIES = (
    "",
    "make=Kia",
    "limit=2&sort=price_asc&_=1",
    "ids=1,2&delivery_city=Omsk",
    "cursor=x",
    "limit=0",
    "q=kia+zzz",
)


def test_the_fast_path_and_the_handler_give_the_same_replies(db, database_url, monkeypatch):
    save_many(db, 5)
    with serving(database_url, cors_origins=SHOP) as api:
        api.put("/me/favorites/1", headers=ANNA)
        headers = [
            {},
            ANNA,
            bearer("anna", exp=1),
            {"Authorization": "Basic eDp5"},
            [*ANNA.items(), *bearer("boris").items()],
            {"Accept-Encoding": "identity"},
            {"If-None-Match": api.get("/cars").headers["etag"], "Origin": SHOP},
        ]

        def replies():
            sent = (api.get(f"/cars?{query}", headers=each) for query, each in product(QUERIES, headers))
            # The packed length may differ for the same bytes.
            varying = {"date": "", "content-length": ""}
            return [(each.status_code, dict(each.headers) | varying, each.content) for each in sent]

        fast = replies()
        monkeypatch.setattr("api.fast_path._read_request", lambda *_: None)
        assert fast == replies()
    assert {status for status, _, _ in fast} == {200, 304, 400, 401}


def test_a_good_request_does_not_reach_the_handler(api, monkeypatch):
    monkeypatch.delattr("api.routes.cars.json_reply")
    assert [api.get("/cars?make=Kia", headers=each).status_code for each in ({}, ANNA)] == [200, 200]
