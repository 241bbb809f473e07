"""What lists and cards say of a car against its market, and that the index and SQL say the same."""

import json
import random
import threading
from decimal import Decimal

import pytest

from tazzz_assets.audience.market.refresh import refresh_market
from tazzz_assets.cards.build import warnings
from tazzz_assets.catalog.index import ColumnIndex
from tazzz_assets.listings.codes import Fuel, HybridKind
from tests.fixtures.cars import listing, save, value
from tests.fixtures.market import add_car, set_status
from tests.fixtures.processes import eventually
from tests.fixtures.visitors import ids


def verdicts(api, path="/cars", **parameters):
    cards = api.get(path, params={"limit": 100} | parameters).json()["items"]
    return {card["id"]: (card["market_difference_pct"], card["is_suspicious"]) for card in cards}


def set_price(db, car_id, price_rub):
    statement = (
        "UPDATE parsed_cars SET saved_at = clock_timestamp(), price_amount = %s, price_rub = %s WHERE id = %s"
    )
    db.execute(statement, [price_rub, price_rub, car_id])


@pytest.fixture
def rios(db):
    """Nine cars set the market at 1,000,000."""
    return [add_car(db, first_seen_at="2026-01-01") for _ in range(9)]


def test_deals_come_first_and_junk_is_flagged_and_unranked(api, db, rios):
    cheap, dear = add_car(db, 600_000), add_car(db, 1_500_000)
    junk = [
        add_car(db, 50_000),
        add_car(db, 9_000_000),
        add_car(db, mileage_km=109, first_seen_at="2026-01-01"),
    ]
    alone = add_car(db, model="Soul")
    refresh_market(db)
    found = verdicts(api, sort="deal")
    assert list(found) == [cheap, *rios, dear, alone]
    found |= verdicts(api, sort="deal", is_suspicious=True)
    assert [found[each] for each in (cheap, dear, *junk, alone)] == [
        *((-40, False), (50, False)),
        *[(None, True)] * 3,
        (None, False),
    ]
    assert sorted(ids(api, "/cars", is_suspicious=True)) == junk
    assert not set(junk) & set(ids(api, "/feeds/showcase"))
    assert value(db, "SELECT cars_count FROM market_prices WHERE model = 'Rio'") == 11
    assert api.get(f"/cars/{cheap}").json()["market_price"]["cars_count"] == 11


@pytest.mark.parametrize(("families", "verdict"), [(10, (0, False)), (9, (None, True))])
def test_a_platform_that_is_cheaper_throughout_has_its_own_level(api, db, families, verdict):
    for number in range(families):
        usual = [add_car(db, model=f"M{number}", platform="avito") for _ in range(4)]
        cheap = add_car(db, 400_000, model=f"M{number}", platform="drom")
    refresh_market(db)
    for found in (verdicts(api), verdicts(api, ids=f"{cheap},{usual[0]}")):
        assert (found[cheap], found[usual[0]]) == (verdict, (0, False))
    assert (api.get(f"/cars/{cheap}").json()["market_price"]["median_rub"] == 400_000) == (families == 10)


def test_a_car_with_a_critical_warning_of_its_own_is_no_deal_and_in_no_figure(api, db, rios):
    findings = [{"item": "state", "result": each} for each in warnings._BY_RESULT]
    findings += [{"item": each, "result": "yes"} for each in warnings._BY_ITEM]
    findings = [each | {"section": None, "is_defect": flag} for each in findings for flag in (True, False)]
    reports = [{"findings": [each]} for each in findings]
    reports += [{"has_flood_damage": True}, {"has_accident": True}]
    given = [{column: report} for column in ("inspection", "diagnosis") for report in reports]
    given += [{"accident_record": {name: 1}} for name in ("total_loss_count", "flood_count", "damage_count")]
    for columns in given:
        add_car(db, 900_000, **{column: json.dumps(each) for column, each in columns.items()})
    refresh_market(db)
    pages = [api.get("/cars", params={"sort": "deal", "limit": 100, "offset": at}).json() for at in (0, 100)]
    cards = [card for page in pages for card in page["items"]]
    unsound = [card for card in cards if any(each["severity"] == "critical" for each in card["warnings"])]
    assert len(unsound) > 20
    assert unsound == cards[-len(unsound) :] == [it for it in cards if it["market_difference_pct"] is None]
    full = api.get(f"/cars/{unsound[0]['id']}").json()
    assert (full["market_price"], full["market_difference_pct"]) == (None, None)
    for table in ("market_prices", "market_estimates"):
        assert value(db, f"SELECT max(cars_count) FROM {table}") == len(cards) - len(unsound)
    assert {card["id"] for card in unsound}.isdisjoint(ids(api, "/feeds/showcase", limit=100))


def test_doubts_come_first_among_the_warnings_of_both_cards(api, db, rios):
    both = add_car(db, 50_000, mileage_km=109, first_seen_at="2026-01-01", steering_side="right")
    dear = add_car(db, 9_000_000, trim='"warnings":[')
    refresh_market(db)
    expected = {
        both: ["implausible_price", "implausible_mileage", "right_hand_drive"],
        dear: ["implausible_price"],
    }
    listed = api.get("/cars", params={"is_suspicious": True}).json()["items"]
    assert len(listed) == len(expected)
    for card in (*listed, *(api.get(f"/cars/{car_id}").json() for car_id in expected)):
        assert [each["code"] for each in card["warnings"]] == expected[card["id"]]
        assert card["badges"] == [each["text"] for each in card["warnings"]]
    assert api.get("/cars/1").json()["warnings"] == []


@pytest.mark.parametrize(
    ("year", "mileage_km", "is_odd"),
    [
        *((2022, 999, True), (2022, 1000, False), (2023, 10, False), (2014, 2999, True), (2015, 2999, False)),
        *((2000, 999_999, True), (2000, 700_000, False), (2025, 300_001, True), (2027, 10, False)),
        *((None, 10, False), (None, 400_000, False), (2010, None, False)),
    ],
)
def test_a_mileage_is_judged_by_the_cars_age_and_needs_no_market(api, db, year, mileage_km, is_odd):
    add_car(db, year=year, mileage_km=mileage_km, first_seen_at="2026-06-01")
    assert verdicts(api) == {1: (None, is_odd)}


def test_new_market_prices_show_at_once_and_rewrite_no_car(api, db, rios):
    car_id = add_car(db, 700_000)
    assert verdicts(api)[car_id] == (None, False)
    revs = value(db, "SELECT sum(rev) FROM parsed_cars")
    refresh_market(db)
    assert verdicts(api, sort="deal", limit=1) == {car_id: (-30, False)}
    assert car_id in ids(api, "/feeds/showcase")
    db.execute("UPDATE market_estimates SET price_rub = 2000000")
    assert api.get("/filters", params={"is_suspicious": True}).json()["total"] == 1
    assert car_id not in ids(api, "/feeds/showcase")
    db.execute("TRUNCATE market_estimates")
    assert set(verdicts(api).values()) == {(None, False)}
    assert value(db, "SELECT sum(rev) FROM parsed_cars") == revs
    assert "tazzz_catalog_index_reloads 0\n" in api.get("/metrics").text


def test_market_prices_that_change_during_a_fold_outlast_it(api, db, rios, monkeypatch):
    started, may_end, prepare_fold = threading.Event(), threading.Event(), ColumnIndex.prepare_fold

    def prepare_slow_fold(index):
        fold = prepare_fold(index)
        started.set()
        return lambda: may_end.wait(20) and fold()

    verdicts(api)
    follower = api.services.catalog.follower
    unfolded = follower.loaded.index
    monkeypatch.setattr(ColumnIndex, "prepare_fold", prepare_slow_fold)
    monkeypatch.setattr("tazzz_assets.catalog.follower.FOLD_FROM_ROWS", 1)
    assert started.wait(20)
    refresh_market(db)
    assert verdicts(api)[1] == (0, False)
    may_end.set()
    eventually(lambda: follower.loaded and follower.loaded.index is not unfolded)
    assert verdicts(api)[1] == (0, False)


def test_a_changed_price_is_judged_before_the_next_refresh(api, db, rios):
    refresh_market(db)
    for price_rub, verdict in ((500_000, (-50, False)), (499_999, (None, True)), (3_000_000, (200, False))):
        set_price(db, 1, price_rub)
        assert verdicts(api)[1] == verdicts(api, ids=1)[1] == verdicts(api, "/cars/2/similar")[1] == verdict


def test_the_index_the_scan_and_the_full_card_agree_on_every_car(api, db):
    dice = random.Random(1)
    for _ in range(100):
        add_car(
            db,
            round(1_000_000 * dice.lognormvariate(0, 0.4)),
            model=dice.choice(["Rio", "Ceed"]),
            year=dice.randint(2015, 2022),
            mileage_km=dice.choice([None, 5, *(dice.randrange(300_000) for _ in range(8))]),
            power_hp=dice.choice([None, 1, 100, 123, 204]),
        )
    refresh_market(db)
    indexed = verdicts(api, sort="deal")
    scanned = verdicts(api, sort="deal", ids=",".join(map(str, indexed)))
    assert list(indexed.items()) == list(scanned.items())
    assert len(set(indexed.values())) > 50
    for car_id, (difference_pct, _) in list(indexed.items())[:50:5]:
        card = api.get(f"/cars/{car_id}").json()
        assert card["market_difference_pct"] == card["market_price"]["difference_pct"] == difference_pct


def test_drops_sort_by_their_share_and_a_rise_is_none(api, db, rios):
    refresh_market(db)
    for car_id, price_rub in enumerate((999_999, 800_000, 1_100_000, 1000, 900_000), 1):
        set_price(db, car_id, price_rub)
    db.execute("UPDATE parsed_cars SET saved_at = clock_timestamp(), price_rub = 700000 WHERE id = 6")
    assert ids(api, "/cars", sort="price_drop") == [2, 5, 1, 3, 4, 6, 7, 8, 9]
    assert sorted(ids(api, "/cars", has_price_drop=True)) == [1, 2, 4, 5]


def test_a_landed_price_is_compared_with_the_family_in_russia(api, db):
    family = {"make": "Hyundai", "model_family": "Hyundai Elantra"}
    local, *_ = [add_car(db, 2_000_000, model="Elantra", **family) for _ in range(4)]
    abroad = {"model": "Avante", "country": "KR", "platform": "encar", **family}
    avante, unpriced = (add_car(db, landed_price_rub=landed, **abroad) for landed in (1_700_000, None))
    refresh_market(db)
    compared = api.get(f"/cars/{avante}").json()["price_in_russia"]
    expected = {
        "platform": "avito",
        "median_rub": 2_000_000,
        "difference_pct": -15,
        "difference_rub": -300_000,
    }
    assert compared.items() >= expected.items()
    assert [api.get(f"/cars/{each}").json()["price_in_russia"] for each in (local, unpriced)] == [None, None]
    set_status(db, "sold", unpriced)
    assert ids(api, f"/cars/{avante}/similar") == [1, 2, 3, 4]


def test_a_model_finds_its_family_under_the_right_make_and_counts_what_it_finds(api, db):
    for make, model in (
        ("Hyundai", "Elantra"),
        ("Hyundai", "Avante"),
        ("Other", "Avante"),
        ("Hyundai", "i40"),
    ):
        add_car(db, make=make, model=model)
    for scan in ({}, {"ids": "1,2,3,4"}):
        assert sorted(ids(api, "/cars", model="элантра", **scan)) == [1, 2]
        assert sorted(ids(api, "/cars", model="Avante", make="Hyundai", **scan)) == [1, 2]
    for filters in ({}, {"make": "Other"}):
        counts = api.get("/filters", params=filters).json()
        for each in counts["model"]:
            assert each["count"] == len(ids(api, "/cars", model=each["value"], **filters))
        assert [(each["value"], each["count"]) for each in counts["make"][0]["models"]] == [
            *(("Avante", 2), ("Elantra", 2), ("i40", 1))
        ]


def test_a_saved_car_is_found_by_its_real_generation_and_the_fuel_that_it_burns(api, db):
    mild = {"fuel": Fuel.HYBRID, "hybrid_kind": HybridKind.MILD, "hybrid_fuel": Fuel.DIESEL}
    unknown = {"make_original": "Acme", "model_original": "One", "price_amount": Decimal(10_000_000)}
    save(db, listing(1, model_original="아반떼", trim=None, year=2022), listing(2, **mild, **unknown))
    assert ids(api, "/cars", generation="cn7") == [1]
    assert (ids(api, "/cars", fuel="diesel"), ids(api, "/cars", fuel="hybrid")) == ([2], [])
