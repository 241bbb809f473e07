import json
from datetime import UTC, datetime

import msgspec

from api.schemas import CarInFull
from tazzz_assets.audience.visitors.own_listings import approve, reject
from tazzz_assets.ingest.saving.corrections import correct_car
from tazzz_assets.listings.codes import BodyClass
from tests.fixtures.api import serving
from tests.fixtures.cars import queued, stored_card, value
from tests.fixtures.visitors import ANNA, BORIS, VESTA, draft, ids, published, submitted

JSON = {"Content-Type": "application/json"}


def step(api, car_id, name):
    reply = api.post(f"/me/listings/{car_id}/{name}", headers=ANNA)
    return reply.json()["owner"]["state"] if reply.status_code == 200 else reply.status_code


def edit(api, car_id, **changes):
    reply = api.patch(f"/me/listings/{car_id}", json=changes, headers=ANNA)
    assert reply.status_code == 200, reply.text
    return reply.json()


def test_a_new_listing_answers_with_its_owners_card(api):
    reply = api.post("/me/listings", json=VESTA | {"photos": ["https://photos.example/1.jpg"]}, headers=ANNA)
    card = reply.json()
    assert (reply.status_code, reply.headers["location"]) == (201, f"/me/listings/{card['id']}")
    assert msgspec.to_builtins(msgspec.json.decode(reply.content, type=CarInFull)).keys() == card.keys()
    assert (card["platform"], card["status"], card["title"]) == ("tazzz", "draft", "Lada Vesta, 2021")
    assert (
        card["price_rub"] == card["landed_price_rub"] == card["owner"]["facts"]["price_amount"] == 1_100_000
    )
    for path in (reply.headers["location"], f"/cars/{card['id']}"):
        assert api.get(path, headers=ANNA).json() == card
    assert api.put(reply.headers["location"], json=card["owner"]["facts"], headers=ANNA).json() == card


def test_each_step_stores_its_card_and_only_approval_makes_it_public(db, api):
    def is_public():
        assert queued(db) == []
        assert value(
            db, "SELECT car.rev = card.rev FROM parsed_cars car JOIN card_projections card ON id = car_id"
        )
        is_active = stored_card(db)["status"] == "active"
        assert ids(api, "/cars") == ids(api, "/cars", ANNA) == ([1] if is_active else [])
        assert api.get("/cars/1").status_code == (200 if is_active else 404)
        assert ids(api, "/me/listings", ANNA) == [1]
        return is_active

    draft(api)
    assert (is_public(), step(api, 1, "publish"), step(api, 1, "unpublish")) == (False, 409, "draft")
    assert (step(api, 1, "submit"), step(api, 1, "submit"), is_public()) == ("pending", "pending", False)
    assert (step(api, 1, "publish"), step(api, 1, "unpublish"), step(api, 1, "publish")) == (
        409,
        "draft",
        409,
    )
    step(api, 1, "submit")
    approve(db, 1)
    assert (is_public(), step(api, 1, "submit"), step(api, 1, "publish")) == (True, 409, "published")
    assert (step(api, 1, "unpublish"), is_public()) == ("unpublished", False)
    assert (step(api, 1, "publish"), is_public()) == ("published", True)
    assert (edit(api, 1, mileage_km=40_000)["owner"]["state"], is_public()) == ("published", True)
    assert (edit(api, 1, mileage_km=5)["owner"]["state"], is_public()) == ("pending", False)
    assert (stored_card(db)["mileage_km"], step(api, 1, "publish")) == (5, 409)
    reject(db, 1)
    assert (step(api, 1, "publish"), is_public()) == (409, False)
    assert api.delete("/me/listings/1", headers=ANNA).status_code == 204
    assert value(db, "SELECT (SELECT count(*) FROM parsed_cars) + count(*) FROM card_projections") == 0


def test_an_edit_while_unpublished_loses_the_approval(db, api):
    car_id = published(api, db)
    step(api, car_id, "unpublish")
    assert edit(api, car_id, price_rub=1)["owner"]["state"] == "draft"
    assert step(api, car_id, "publish") == 409


def test_a_step_whose_card_cannot_be_stored_changes_nothing(db, api):
    car_id = draft(api)
    db.execute("ALTER TABLE card_projections ADD CHECK (false) NOT VALID")
    assert api.patch(f"/me/listings/{car_id}", json={"year": 2000}, headers=ANNA).status_code == 500
    assert api.post("/me/listings", json=VESTA, headers=ANNA).status_code == 500
    (card,) = api.get("/me/listings", headers=ANNA).json()["items"]
    assert card["year"] == card["owner"]["facts"]["year"] == 2021


def test_a_listing_is_new_from_its_first_publication_only(db, api):
    car_id = submitted(api)
    age = "UPDATE parsed_cars SET first_seen_at = now() - interval '9 days'"
    db.execute(age)
    approve(db, car_id)
    assert api.get(f"/cars/{car_id}").json()["is_new"]
    db.execute(age)
    assert (step(api, car_id, "unpublish"), step(api, car_id, "publish")) == ("unpublished", "published")
    assert not api.get(f"/cars/{car_id}").json()["is_new"]


def test_an_edit_clears_what_it_nulls_and_a_replacement_what_it_omits(api):
    car_id = draft(api, color="белый", city="Казань", options=["Люк"], fuel="petrol")
    card = edit(api, car_id, color=None, options=[], price_rub=None)
    assert [card[name] for name in ("color", "options", "price", "price_rub")] == [None, [], None, None]
    assert (card["city"], card["fuel"]) == ("Казань", "petrol")
    card = api.put(f"/me/listings/{car_id}", json=VESTA, headers=ANNA).json()
    assert (card["city"], card["price_rub"]) == (None, 1_100_000)
    assert "fuel" in card["derived_fields"], "the stated fuel is gone, and the model implies one"
    assert edit(api, car_id, price_amount=9000.5, price_currency="eur")["price"] == {
        "amount": 9000.5,
        "currency": "EUR",
    }
    for body in BodyClass:
        assert edit(api, car_id, body_class=body)["body_class"] == body


def test_an_operators_correction_outlasts_edits_but_never_moderation(db, api):
    car_id = published(api, db)
    correct_car(db, car_id, {"mileage_km": "140000", "status": "active"})
    card = edit(api, car_id, mileage_km=1)
    assert (card["mileage_km"], card["status"]) == (140_000, "draft")
    approve(db, car_id)
    correct_car(db, car_id, {"status": "removed"})
    assert [step(api, car_id, name) for name in ("publish", "unpublish", "publish")] == [409, "draft", 409]


def test_text_stays_text(api):
    text = (
        'Продаю \'); DROP TABLE parsed_cars; -- <b>%(car_id)s {0}</b> "ёлка" \\ 🚗\nвторая строка объявления'
    )
    card = api.get(f"/cars/{draft(api, description=text)}", headers=ANNA).json()
    assert card["description"] == card["owner"]["facts"]["description"] == text


def test_a_wrong_field_is_named_and_nothing_is_written(db, api):
    car_id = draft(api)
    rev = value(db, "SELECT rev FROM parsed_cars")
    wrong = {
        "make": [None, " ", "a" * 201, "a\0b", 7],
        "year": [None, 1800, 10**30, "2020", True],
        "mileage_km": [-1, 1.5],
        "price_rub": [0, 1e300],
        "price_currency": ["rubles", "EUR"],
        "country": ["QO", "ZZ", "EU"],
        "price_amount": [5],
        "fuel": ["coal"],
        "vin": ["1", "0" * 17],
        "description": ["a" * 50_001],
        "photos": [
            ["javascript:alert(1)"],
            ["ftp://a.example/1"],
            ["https://a.example/\u2003x"],
            "https://a.example",
            ["https://a.example"] * 51,
        ],
        **{name: ["active"] for name in ("status", "platform", "source_id", "id", "owner")},
    }
    for name, values in wrong.items():
        for given in values:
            for method, path in (("POST", ""), ("PUT", f"/{car_id}"), ("PATCH", f"/{car_id}")):
                reply = api.request(method, f"/me/listings{path}", json=VESTA | {name: given}, headers=ANNA)
                assert (reply.status_code, name in reply.json()["detail"]) == (400, True), (name, given)
    assert api.post("/me/listings?delivery_city=%00", json=VESTA, headers=ANNA).status_code == 400
    assert api.post(f"/me/listings/{car_id}/submit?delivery_city=%00", headers=ANNA).status_code == 400
    assert db.execute("SELECT rev, state FROM parsed_cars, visitor_listings").fetchall() == [(rev, "draft")]


def test_an_impossible_car_is_refused_on_every_route_and_nothing_is_written(db, api):
    car = {"make": "Nissan", "model": "Leaf", "year": 2020, "price_amount": 9000}
    impossible = [
        ({}, {"price_currency": "XYZ"}),
        ({}, {"price_currency": "xxx"}),
        ({"fuel": "electric"}, {"displacement_cc": 1600}),
        ({"displacement_cc": 1600}, {"fuel": "electric"}),
        ({"fuel": "hydrogen"}, {"is_turbo": True}),
        ({"fuel": "hybrid", "hybrid_kind": "full"}, {"fuel": "diesel"}),
        ({"fuel": "petrol"}, {"battery_kwh": 60}),
        ({"fuel": "petrol"}, {"gearbox": "single_speed"}),
        ({"power_hp": 150}, {"displacement_cc": 160}),
        ({}, {"year": datetime.now(UTC).year + 2}),
        ({}, {"model_year": 2023}),
    ]
    path = f"/me/listings/{draft(api)}"
    for stored, change in impossible:
        assert api.put(path, json=car | stored, headers=ANNA).status_code == 200
        rev, whole, (name,) = value(db, "SELECT rev FROM parsed_cars"), car | stored | change, change
        for method, url, body in (
            ("POST", "/me/listings", whole),
            ("PUT", path, whole),
            ("PATCH", path, change),
        ):
            reply = api.request(method, url, json=body, headers=ANNA)
            assert (reply.status_code, name in reply.json()["detail"]) == (400, True), (method, change)
        assert db.execute("SELECT rev FROM parsed_cars").fetchall() == [(rev,)]


def test_unusual_cars_are_taken_and_a_stored_contradiction_can_be_mended(db, api):
    draft(api, fuel="hybrid", hybrid_kind="range_extender", displacement_cc=647, battery_kwh=33, power_hp=600)
    car_id = draft(api, fuel="electric", is_turbo=False, battery_kwh=60, country="kg", model_year=2022)
    assert edit(api, car_id, price_amount=900_000, price_currency="kgs")["price"]["currency"] == "KGS"
    db.execute(
        """UPDATE visitor_listings SET facts = facts || '{"displacement_cc": 1600, "country": "QO"}'"""
    )
    assert edit(api, car_id, mileage_km=5)["displacement_cc"] == 1600
    assert edit(api, car_id, displacement_cc=None, country="RU")["displacement_cc"] is None


def test_a_wrong_body_gets_its_own_status(api):
    def status(content, headers=JSON):
        return api.post("/me/listings", content=content, headers=ANNA | headers).status_code

    good = json.dumps(VESTA).encode()
    for content in (
        b"",
        b"{",
        b"[]",
        b"{}",
        b'{"make":"\xff"}',
        b'{"\xff":1}',
        b'{"make":"\\ud800"}',
        b'{"year":1e999}',
        b'{"photos":' + b"[" * 100_000,
    ):
        assert status(content) == 400, content[:20]
    assert status(good, {"Content-Type": "text/plain"}) == status(good, {}) == 415
    assert status(good + b" " * 600_000) == 413
    assert status(b"\xef\xbb\xbf" + good, {"Content-Type": "Application/JSON; charset=utf-8"}) == 201


def test_listings_are_limited_for_each_visitor(database_url):
    with serving(database_url, max_own_listings=1) as api:
        car_id = draft(api)
        assert api.post("/me/listings", json=VESTA, headers=ANNA).status_code == 409
        draft(api, BORIS)
        api.delete(f"/me/listings/{car_id}", headers=ANNA)
        draft(api)
