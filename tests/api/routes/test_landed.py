from decimal import Decimal

import pytest

from tazzz_assets.listings.codes import Fuel, PriceKind
from tests.fixtures.cars import car, listing, save, set_rate, set_today
from tests.fixtures.visitors import ANNA, BORIS, draft
from tests.tazzz_assets.money.priced import R1, R2, R3

STATE_CHARGES = ("duty", "excise", "vat", "clearance", "recycling")
AUDI = "country=KR&price_amount=47100000&price_currency=KRW&year=2022&displacement_cc=1984&power_hp=265"
PRIUS = (
    "country=JP&price_amount=2300000&price_currency=JPY&year=2021&fuel=hybrid&displacement_cc=1797"
    "&power_hp=98&power_30min_hp=32.43"
)
CARNIVAL = "country=KR&price_amount=33300000&price_currency=KRW&year=2022&displacement_cc=2151&power_hp=202"
CHINESE = "country=cn&price_currency=cny&year=2025&price_amount="
GENESIS = "country=KR&price_amount=2e7&price_currency=KRW&year=2018&displacement_cc=3342&power_hp=370"
VECTORS = [
    ("2026-07-15", R1, AUDI, 2326157),
    ("2026-10-13", R2, f"{PRIUS}&month=11", 441195),
    ("2026-10-13", R2, f"{PRIUS}&month=6", 610177),
    ("2026-10-13", R2, CARNIVAL, 4061271),
    ("2026-10-13", R2, f"{CHINESE}242000&fuel=electric&power_30min_hp=189.67", 3230898),
    ("2026-04-25", R3, f"{CHINESE}130000&displacement_cc=1498&power_hp=150", 705026),
    ("2026-04-25", R3, f"{CHINESE}60000&displacement_cc=1998&power_hp=160", 449296),
    ("2026-04-25", R3, f"{CHINESE}60000&displacement_cc=1998&power_hp=161", 1345896),
    ("2026-04-25", R3, GENESIS, 6172255),
    ("2027-01-15", R1, AUDI, 2509957),
]


@pytest.fixture(autouse=True)
def _summer_of_2026(db):
    set_today(db, "2026-07-15")


def asked(api, query, headers=None):
    reply = api.get(f"/landed-price?{query}", headers=headers)
    assert reply.status_code == 200, reply.text
    return reply.json()


def lines(answer):
    return {line["code"]: line["amount_rub"] for line in answer["lines"]}


def test_the_ten_reference_calculations_hold(api, db):
    db.execute("DELETE FROM market_costs; INSERT INTO market_costs VALUES (true, 0, 0, 0, 0, 0)")
    for day, rates, query, total in VECTORS:
        set_today(db, day)
        db.execute("DELETE FROM exchange_rates")
        for currency, rate in rates.items():
            set_rate(db, currency, rate, day)
        answer = asked(api, query)
        assert sum(lines(answer).get(code, 0) for code in STATE_CHARGES) == total, query
        assert answer["landed_price_rub"] == sum(lines(answer).values()) == answer["price_rub"] + total


def test_a_car_alone_gives_what_its_card_shows_and_a_trial_stores_nothing(api, db):
    save(db, listing())
    before, card, answer = car(db), api.get("/cars/1").json(), asked(api, "car_id=1")
    assert answer["is_export_restricted"] is True
    assert answer == {name: (card | card["landed_price"] | {"car_id": 1})[name] for name in answer}
    assert lines(asked(api, "car_id=1&power_hp=150"))["recycling"] == 5200
    assert lines(asked(api, "car_id=1&price_amount=1000000&price_currency=RUB"))["car"] == 1_000_000
    assert lines(asked(api, "car_id=1&year=2015"))["duty"] > lines(answer)["duty"]
    assert asked(api, "car_id=1&country=RU")["landed_price_rub"] == card["price_rub"]
    assert car(db) == before


def test_a_known_power_settles_the_engine_and_closes_the_range(api, db):
    unstated = {"trim": None, "displacement_cc": None, "year": 2022, "month": 6}
    save(db, listing(make_original="Kia", model_original="K5", **unstated))
    assert asked(api, "car_id=1")["landed_price_range_rub"]
    answer = asked(api, "car_id=1&power_hp=180")
    assert answer["landed_price_range_rub"] is None
    assert "1\u00a0598" in answer["assumptions"][0]


def test_a_given_30_minute_power_wins_over_the_documented_one(api, db):
    electric = {"trim": None, "displacement_cc": None, "fuel": Fuel.ELECTRIC, "year": 2021}
    save(db, listing(make_original="Kia", model_original="Niro", **electric))
    assert lines(asked(api, "car_id=1"))["recycling"] == 5200
    assert lines(asked(api, "car_id=1&power_30min_hp=90"))["recycling"] == 1_641_600
    assert lines(asked(api, "car_id=1&power_hp=300"))["recycling"] == 2_227_200


def test_another_price_replaces_a_net_price_or_a_lease(api, db):
    lease = {"price_kind": PriceKind.LEASE, "price_amount": None, "lease_monthly_amount": Decimal(500_000)}
    save(db, listing(1, net_price_amount=Decimal(27_000_000)), listing(2, **lease))
    assert lines(asked(api, "car_id=1"))["car"] < car(db).price_rub
    assert asked(api, "car_id=2")["missing"] == ["no_price"]
    for car_id in (1, 2):
        answer = asked(api, f"car_id={car_id}&price_amount=29000000")
        assert lines(answer)["car"] == answer["price_rub"] == 1_479_328


def test_only_its_owner_can_price_a_draft(api):
    draft(api)
    assert asked(api, "car_id=1", ANNA)["landed_price_rub"] == 1_100_000
    statuses = [api.get("/landed-price?car_id=1", headers=each).status_code for each in (BORIS, None)]
    assert statuses == [404, 404]


def test_an_error_names_its_parameter(api):
    whole = dict(pair.split("=") for pair in AUDI.split("&"))
    wrong = [(name, None) for name in whole]
    wrong += [("country", "XX"), ("country", "Korea"), ("price_currency", "ZZZ"), ("price_amount", "nan")]
    wrong += [("price_amount", "0"), ("month", "13"), ("year", "2028"), ("fuel", "coal"), ("power", "1")]
    wrong += [("power_hp", "-1"), ("power_30min_hp", "20"), ("car_id", "x")]
    for name, value in wrong:
        given = {key: each for key, each in (whole | {name: value}).items() if each}
        reply = api.get("/landed-price", params=given)
        assert (reply.status_code, reply.json().get("parameter")) == (400, name), (value, reply.text)
    assert [api.get(f"/landed-price?car_id={each}").status_code for each in (7, 10**30)] == [404, 404]
