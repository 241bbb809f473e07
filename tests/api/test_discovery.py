import asyncio
import json
from types import SimpleNamespace

import pytest

from api import discovery_filters
from api.discovery_filters import MAX_AGE_SECONDS, FilterCache
from resources.write_pool import WritePool
from tazzz_assets.market.refresh import refresh_market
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


def test_each_filter_value_counts_what_its_list_shows(api, db):
    assert api.get("/filters").json()["year"] == {"min": None, "max": None}
    for facts in (
        {"fuel": "petrol", "power_hp": 123},
        {"fuel": "petrol", "estimated_power_hp": 100},
        {"make": "KIA", "model": "rio", "year": 2015},
        {"model": "Ceed", "platform": "drom", "body_class": None},
        {"make": "Lada", "model": None, "price_rub": 300_000},
        {"make": "현대", "platform": "typed by hand"},
        {"make": "Audi", "status": "draft", "year": 2025},
        {"make": "BMW", "status": "sold"},
    ):
        add_car(db, **facts)
    filters = api.get("/filters").json()
    assert filters["total"] == 6
    assert filters["make"] == [
        {"value": "Kia", "count": 4, "models": [{"value": "Rio", "count": 3}, {"value": "Ceed", "count": 1}]},
        {"value": "Lada", "count": 1, "models": []},
    ]
    assert filters["fuel"] == [{"value": "petrol", "count": 2, "label": "бензин"}]
    assert [filters[name] for name in ("year", "price_rub", "power_hp")] == [
        {"min": 2015, "max": 2020},
        {"min": 300_000, "max": 1_000_000},
        {"min": 100, "max": 123},
    ]
    for name in ("platform", "body_class", "make"):
        counts = {each["value"]: each["count"] for each in filters[name]}
        assert counts
        assert counts == {value: len(ids(api, "/cars", **{name: value})) for value in counts}
    db.execute("DELETE FROM parsed_cars WHERE make = 'Lada'")
    assert api.get("/filters").json()["total"] == 5


@pytest.fixture
def write_pool(database_url):
    pool = WritePool(database_url)
    pool.open()
    yield pool
    pool.close()


def test_counts_of_a_large_table_are_renewed_apart_from_requests_unless_too_old(db, write_pool, monkeypatch):
    clock = SimpleNamespace(seconds=0)
    monkeypatch.setattr(discovery_filters, "time", SimpleNamespace(monotonic=lambda: clock.seconds))
    monkeypatch.setattr(discovery_filters, "MAX_CARS_COUNTED_LIVE", 0)

    async def totals():
        cache, found = FilterCache(write_pool), []
        for seconds in (0, 0, 1, 0, MAX_AGE_SECONDS + 1):
            add_car(db)
            clock.seconds += seconds
            found.append(json.loads(await cache.read())["total"])
            await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})
        return found

    assert asyncio.run(totals()) == [1, 1, 1, 3, 5]


def test_openapi_describes_every_field_of_the_full_card(api, db):
    described = api.get("/schema/openapi.json").json()["components"]["schemas"]["CarInFull"]["properties"]
    assert described.keys() == api.get(f"/cars/{add_car(db)}").json().keys()
