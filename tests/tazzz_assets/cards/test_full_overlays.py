import json
from decimal import Decimal

import pytest

from tazzz_assets.audience.market.refresh import refresh_market
from tazzz_assets.cards.read.full_overlays import MAX_PRICES, FullOverlays
from tazzz_assets.listings.scripts import has_foreign
from tests.fixtures.cars import listing, page, save, stored_card
from tests.fixtures.market import add_car, full_card, set_status

VIN = "KMHL341ABLA012345"


def history(conn, car_id=1):
    return [(each["amount"], each["currency"]) for each in full_card(conn, car_id)["price_history"]]


def test_the_history_follows_the_sellers_price_and_not_the_rate(db):
    for amount in (30_000_000, 30_000_000, 29_000_000):
        save(db, listing(price_amount=Decimal(amount)))
    db.execute("UPDATE parsed_cars SET price_rub = price_rub * 2, rate_rub = rate_rub * 2")
    db.execute("UPDATE parsed_cars SET price_amount = 20000.5, price_currency = 'USD'")
    set_status(db, "sold", 1)
    assert history(db) == [(30_000_000, "KRW"), (29_000_000, "KRW"), (20_000.5, "USD")]


def test_dates_are_in_utc_whatever_the_sessions_zone(db):
    add_car(db)
    db.execute("UPDATE price_history SET noted_at = '2026-05-01 12:00+03'; SET timezone = 'Asia/Seoul'")
    assert full_card(db, 1)["price_history"][0]["since"] == "2026-05-01T09:00:00Z"


@pytest.mark.parametrize("kind", ["lease", "placeholder", "on_request"])
def test_only_a_sale_price_enters_the_history(db, kind):
    add_car(db, None, price_kind=kind, price_amount=1)
    assert history(db) == []
    for change in ("'sale', 500", f"'{kind}', 2", "'sale', 0", "'sale', 500"):
        db.execute(f"UPDATE parsed_cars SET (price_kind, price_amount) = ({change})")
    assert history(db) == [(500, "RUB")]


def test_a_drafts_prices_stay_out(db):
    add_car(db, 100, status="draft")
    for change in ("'draft', 200", "'active', 200", "'draft', 300", "'draft', 400", "'active', 400"):
        db.execute(f"UPDATE parsed_cars SET (status, price_amount) = ({change})")
    assert history(db) == [(200, "RUB"), (400, "RUB")]


def test_a_long_history_keeps_its_first_and_latest_prices(db):
    add_car(db, 1)
    db.execute("UPDATE parsed_cars SET price_amount = price_amount + 1;" * 109)
    assert [amount for amount, _ in history(db)] == [1, *range(112 - MAX_PRICES, 111)]


def test_a_price_is_compared_only_with_enough_cars_like_it(db):
    car_id, _ = add_car(db, 900), add_car(db, 1000)
    for unlike in (
        {"is_synthetic": True},
        {"country": "KR"},
        {"country": "KR", "platform": "encar"},
        {"model": "Ceed"},
    ):
        for _ in range(5):
            add_car(db, 10, **unlike)
    refresh_market(db)
    assert full_card(db, car_id)["market_price"] is None
    add_car(db, 1111, make="KIA")
    unpriced = add_car(db, None)
    refresh_market(db)
    assert full_card(db, unpriced)["market_price"] is None
    assert full_card(db, car_id)["market_price"] == {
        "platform": "avito",
        "cars_count": 3,
        "lower_quartile_rub": 907,
        "median_rub": 1000,
        "upper_quartile_rub": 1102,
        "median_mileage_km": 50_000,
        "difference_pct": -10,
        "difference_rub": -100,
    }


def test_the_largest_platform_of_the_country_stands_in_for_one_with_too_few_cars(db):
    counts = {"avito": 6, "drom": 5, "tazzz": 1}
    cars = {platform: add_car(db, platform=platform) for platform in counts for _ in range(counts[platform])}
    refresh_market(db)
    compared = [full_card(db, car_id)["market_price"]["platform"] for car_id in cars.values()]
    assert compared == ["avito", "drom", "avito"]


def test_the_same_vin_shows_active_real_cars_of_other_platforms(db):
    car_id = add_car(db, vin=VIN)
    other = add_car(db, 950_000, vin=VIN, platform="drom", site_url="https://adverts.example/2")
    lease = add_car(db, None, vin=VIN, platform="encar", price_kind="lease", price_amount=700)
    add_car(db, vin=VIN)
    add_car(db, vin=VIN[:-1] + "6", platform="drom")
    for hidden in ({"status": "draft"}, {"status": "sold"}, {"is_synthetic": True}):
        add_car(db, vin=VIN, platform="drom", **hidden)
    found = full_card(db, car_id)["same_vin"]
    assert [(each["id"], each["price"]) for each in found] == [
        (other, {"amount": 950_000, "currency": "RUB"}),
        (lease, None),
    ]
    assert "example" not in json.dumps(found)


def test_a_partial_or_masked_vin_matches_nothing(db):
    for vin in (None, VIN[:11], VIN[:11] + "******", VIN[:11] + "XXXXXX", "0" * 17, "12345678901234567"):
        add_car(db, vin=vin, platform="drom")
        assert full_card(db, add_car(db, vin=vin))["same_vin"] == [], vin


def test_no_foreign_script_enters_through_an_overlay(db):
    car_id = add_car(db, vin=VIN, price_currency="원", country="KR")
    for _ in range(3):
        add_car(db, platform="엔카", country="KR")
    for _ in range(5):
        add_car(db, vin=VIN, platform="엔카", price_currency="元")
    refresh_market(db)
    card = full_card(db, car_id)
    assert all(card[name] for name in FullOverlays.__struct_fields__)
    assert not has_foreign(json.dumps(card, ensure_ascii=False))


def test_they_are_in_no_stored_card_and_no_feed_card(db):
    save(db, listing())
    assert not (stored_card(db) | page(db)["items"][0]).keys() & set(FullOverlays.__struct_fields__)
