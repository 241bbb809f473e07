import json
from decimal import Decimal

import pytest

from tazzz_assets.cards.store import repricing
from tazzz_assets.cards.store.outbox import drain_outbox
from tazzz_assets.cards.store.repricing import needs_repricing, reprice_all
from tazzz_assets.cards.verify.reconcile import verify_cards
from tazzz_assets.money import rates
from tazzz_assets.money.tariffs import load_tariffs
from tests.fixtures.cars import (
    car,
    listing,
    page,
    queued,
    save,
    set_rate,
    set_today,
    stored_card,
    unthrottled,
)

RUSSIAN = {"country": "RU", "price_currency": "RUB", "price_amount": Decimal(900_000)}
LANDED_RUB = 1_530_339 + 66_315 + 661_325 + 13_541 + 3_501_600 + 75_000


@pytest.fixture(autouse=True)
def _summer_of_2026(db):
    set_today(db, "2026-07-15")


def shown(db, car_id=1):
    return json.loads(json.dumps(stored_card(db, car_id), ensure_ascii=False).replace("\u00a0", " "))


def reprice(db):
    """Also holds that the check and the work agree, and that one pass is enough."""
    is_needed = needs_repricing(db)
    repriced = reprice_all(unthrottled(db, batch_rows=2))
    assert (is_needed, needs_repricing(db), queued(db)) == (repriced > 0, False, [])
    return repriced


def test_the_full_card_shows_each_line_the_rates_date_and_the_next_change(db):
    save(db, listing(power_hp=198))
    card = shown(db)
    section = card["landed_price"]
    assert card["landed_price_rub"] == sum(line["amount_rub"] for line in section["lines"]) == LANDED_RUB
    assert card["landed_price_text"] == "5 848 120 ₽ под ключ"
    assert section["lines"][4] == {
        "code": "recycling",
        "label": "Утилизационный сбор",
        "amount_rub": 3_501_600,
    }
    assert section["assumptions"][0] == "В расчёте: возраст от 3 до 5 лет, объём 2 497 см³, мощность 198 л.с."
    assert (section["rate_date"], section["valid_until"]) == ("2026-04-25", "2026-12-31")
    assert section["next_change"]["text"] == (
        "С 01.01.2027 цена составит 6 198 320 ₽ по тому же курсу: вступят в силу новые тарифы"
    )
    assert not verify_cards(unthrottled(db)).has_faults, "the row gives the card that saving built"


def test_lists_filter_and_sort_by_it_across_platforms(db):
    dear = RUSSIAN | {"price_amount": Decimal(3_000_000)}
    save(
        db,
        listing(1, power_hp=198),
        listing(2),
        listing(3, platform="drom", **dear),
        listing(4, power_hp=150),
    )

    def prices(**parameters):
        return [card["landed_price_rub"] for card in page(db, sort="landed_price_asc", **parameters)["items"]]

    assert prices() == [2_351_720, 3_000_000, LANDED_RUB, None]
    assert prices(landed_price_rub_min=3_000_000, landed_price_rub_max=LANDED_RUB - 1) == [3_000_000]


@pytest.mark.parametrize(
    "change",
    [
        "price_amount = 1", "price_currency = 'CNY'", "year = 2019", "month = 12", "power_hp = 150",
        "displacement_cc = 1999", "fuel = 'electric'", "hybrid_kind = 'mild'", "country = 'CN'",
        "estimated_power_hp = 100", "year_basis = NULL", "model_year = 2020", "body_class = 'van'",
        "is_displacement_nominal = true", "landed_price_rub = 1", "price_rub = NULL", "landing = NULL",
        "estimated_displacement_cc = 2000",
    ],
)  # fmt: skip
def test_an_input_changed_by_sql_hides_the_figure_until_the_drain(db, change):
    save(db, listing(power_hp=198))
    db.execute(f"UPDATE parsed_cars SET {change}")
    (card,) = page(db)["items"]
    assert (card["landed_price_rub"], card["landed_price_text"]) == (None, "Цена под ключ пересчитывается")
    assert not needs_repricing(db), "a queued change is the drain's"
    drain_outbox(db)
    assert stored_card(db)["landed_price_rub"] > stored_card(db)["price_rub"]
    assert queued(db) == []


def test_an_estimate_of_power_brings_a_range_and_takes_it_away_when_it_dies(db):
    save(db, listing())
    assert shown(db)["landed_price_text"] == "Цена под ключ не рассчитана: неизвестна мощность"
    db.execute("UPDATE parsed_cars SET estimated_power_hp = 155")
    drain_outbox(db)
    assert shown(db)["landed_price_text"] == "≈2 351 720 ₽ под ключ (от 2 351 720 до 5 802 520 ₽)"
    assert page(db)["items"][0]["landed_price_range_rub"] == [2_351_720, 5_802_520]
    db.execute("UPDATE parsed_cars SET mileage_km = 1")
    assert car(db).landed_price_rub == 2_351_720
    db.execute("UPDATE parsed_cars SET trim = 'GT'")
    assert car(db).landed_price_rub is None


def test_the_next_age_band_and_the_next_table_take_over_by_the_date(db):
    save(db, listing(1, power_hp=198), listing(2, power_hp=198, year=2021, month=8), listing(3, **RUSSIAN))
    set_today(db, "2026-08-15")
    assert reprice(db) == 0
    set_today(db, "2026-08-16")
    assert reprice(db) == 1
    assert shown(db, 2)["landed_price"]["lines"][2]["amount_rub"] == 1_102_208
    set_today(db, "2026-12-31")
    assert reprice(db) == 0
    set_today(db, "2027-01-01")
    assert reprice(db) == 2
    assert shown(db)["landed_price_rub"] == 6_198_320


def test_past_the_last_table_both_cards_say_so(db):
    save(db, listing(power_hp=198, year=2015))
    set_today(db, "2028-01-01")
    assert reprice(db) == 1
    assert "истёкшим 31.12.2027" in page(db)["items"][0]["landed_price_text"]
    section = shown(db)["landed_price"]
    assert (section["is_past_known_tariffs"], section["valid_until"]) == (True, None)
    assert any("после 31.12.2027 неизвестны" in line for line in section["assumptions"])


def test_the_euro_moves_every_imported_car_and_no_other(db):
    save(db, listing(1, power_hp=198), listing(2), listing(3, **RUSSIAN))
    set_rate(db, "EUR", "89")
    assert reprice(db) == 0
    set_rate(db, "EUR", "90", "2026-07-16")
    assert reprice(db) == 0
    set_today(db, "2026-07-16")
    assert reprice(db) == 1
    assert shown(db)["landed_price"]["lines"][2]["amount_rub"] == 2497 * 3 * 90


def test_other_tariffs_reprice_the_imported_cars(db, monkeypatch):
    save(db, listing(1, power_hp=198), listing(2, **RUSSIAN))
    monkeypatch.setattr(rates, "load_tariffs", lambda: load_tariffs()[:1])
    assert reprice(db) == 1
    assert shown(db)["landed_price"]["next_change"]["landed_price_rub"] is None


def test_only_repricing_adopts_other_market_costs(db, tazzz, monkeypatch):
    monkeypatch.setenv("TAZZZ_COMMISSION_RUB", "10")
    tazzz("db", "url")
    save(db, listing(1, power_hp=198), listing(2, **RUSSIAN))
    assert car(db).landed_price_rub == LANDED_RUB + 10, "the first process names the costs"
    monkeypatch.setenv("TAZZZ_COMMISSION_RUB", "20")
    tazzz("db", "url")
    assert not needs_repricing(db)
    assert tazzz("rates", "reprice", "--json").json == {"repriced": 1}
    assert shown(db)["landed_price_rub"] == LANDED_RUB + 20


def test_a_car_that_was_never_priced_is_found_and_a_parked_one_is_left(db):
    db.execute("INSERT INTO parsed_cars (platform, source_id) VALUES ('drom', 'x')")
    db.execute("DELETE FROM card_rebuild_outbox")
    assert reprice(db) == 1
    db.execute("UPDATE parsed_cars SET year = 2020")
    db.execute("DELETE FROM card_rebuild_outbox; INSERT INTO card_dead_letters VALUES (1, 'malformed')")
    assert not needs_repricing(db)


def test_the_idle_check_reads_a_row_for_each_basis_and_not_for_each_car(db):
    db.execute(
        "INSERT INTO parsed_cars (platform, source_id, price_basis, price_valid_until)"
        " SELECT 'encar', n, n % 3, '2027-01-01'::date + n % 300 FROM generate_series(1, 5000) AS n; ANALYZE"
    )
    explained = db.execute(f"EXPLAIN (ANALYZE, FORMAT json) {repricing.QUERIES['bases_in_use'].as_string()}")
    nodes = [explained.fetchone()[0][0]["Plan"]]
    for node in nodes:
        nodes += node.get("Plans", [])
    assert max(node["Actual Rows"] * node["Actual Loops"] for node in nodes) <= 4
