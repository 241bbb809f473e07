import inspect
import json
import re
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import infra
from infra.demo.generator.population import synthetic_listings
from tazzz_assets.cards.build import prices
from tazzz_assets.cards.build.builder import build_card, reprice_card
from tazzz_assets.cards.build.warnings import export_warning
from tazzz_assets.cards.store import projections, repricing
from tazzz_assets.cards.store.outbox import drain_outbox
from tazzz_assets.cards.store.repricing import needs_repricing, reprice_all
from tazzz_assets.cards.verify.reconcile import verify_cards
from tazzz_assets.enrichment.glossary.vocabulary import shipped_glossary
from tazzz_assets.ingest.saving.merge import merge_facts
from tazzz_assets.ingest.saving.save import derive
from tazzz_assets.listings.model import Car
from tazzz_assets.money import drivetrains, estimates, export_rules, pricing, rates
from tazzz_assets.money.pricing import MONEY_COLUMNS, PRICED_FROM, price_car
from tazzz_assets.money.tariffs import load_tariffs
from tazzz_assets.vehicles.lookup import is_unregistered
from tests.fixtures import cars
from tests.fixtures.cars import car, page, queued, save, set_rate, set_today, stored_card, unthrottled
from tests.tazzz_assets.money.priced import rates_on

RUSSIAN = {"country": "RU", "price_currency": "RUB", "price_amount": Decimal(900_000)}
LANDED_RUB = 1_530_339 + 127_528 + 661_325 + 13_541 + 3_501_600 + 100_000 + 100_000
ANY_RATES = st.builds(
    rates_on,
    st.dates(date(2025, 6, 1), date(2028, 6, 1)).map(str),
    st.fixed_dictionaries(
        {"EUR": st.integers(50, 200)},
        optional={"KRW": st.decimals("0.01", "0.2", places=5), "CNY": st.integers(5, 20), "USD": st.just(75)},
    ),
)


@pytest.fixture(autouse=True)
def _summer_of_2026(db):
    set_today(db, "2026-07-15")


def listing(*source_id, **facts):
    """Returns a car of a model that the table of vehicles lacks, so that only its own facts count."""
    return cars.listing(*source_id, model_original="Unlisted", **facts)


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
    assert card["landed_price_text"] == "6 034 333 ₽ под ключ"
    assert section["lines"][4] == {
        "code": "recycling",
        "label": "Утилизационный сбор",
        "amount_rub": 3_501_600,
    }
    assert section["assumptions"][0] == "В расчёте: возраст от 3 до 5 лет, объём 2 497 см³, мощность 198 л.с."
    assert (section["rate_date"], section["valid_until"]) == ("2026-04-25", "2026-12-31")
    assert section["next_change"]["text"] == (
        "С 01.01.2027 цена составит 6 384 533 ₽ по тому же курсу: вступят в силу новые тарифы"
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

    def landed(**parameters):
        return [card["landed_price_rub"] for card in page(db, sort="landed_price_asc", **parameters)["items"]]

    assert landed() == [2_537_933, 3_000_000, LANDED_RUB, None]
    assert landed(landed_price_rub_min=3_000_000, landed_price_rub_max=LANDED_RUB - 1) == [3_000_000]


@pytest.mark.parametrize(
    "change",
    [
        "price_amount = 1", "price_currency = 'CNY'", "year = 2019", "month = 12", "power_hp = 150",
        "displacement_cc = 1999", "fuel = 'electric'", "hybrid_kind = 'mild'", "country = 'CN'",
        "estimated_power_hp = 100", "year_basis = NULL", "model_year = 2020", "body_class = 'van'",
        "is_displacement_nominal = true", "landed_price_rub = 1", "price_rub = NULL", "landing = NULL",
        "estimated_displacement_cc = 2000", "power_30min_hp = 20", "net_price_amount = 28e6",
        """engines = '[{"fuel": "petrol"}]'""",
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
    assert shown(db)["landed_price_text"] == "≈2 537 933 ₽ под ключ (от 2 537 933 до 5 988 733 ₽)"
    assert page(db)["items"][0]["landed_price_range_rub"] == [2_537_933, 5_988_733]
    db.execute("UPDATE parsed_cars SET mileage_km = 1")
    assert car(db).landed_price_rub == 2_537_933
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
    assert shown(db)["landed_price_rub"] == 6_384_533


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
    monkeypatch.setenv("TAZZZ_COMMISSION_RUB", "100010")
    tazzz("db", "url")
    save(db, listing(1, power_hp=198), listing(2, **RUSSIAN))
    assert car(db).landed_price_rub == LANDED_RUB + 10, "the first process names the costs"
    monkeypatch.setenv("TAZZZ_COMMISSION_RUB", "100020")
    tazzz("db", "url")
    assert not needs_repricing(db)
    assert tazzz("rates", "reprice", "--json").json == {"repriced": 1}
    assert shown(db)["landed_price_rub"] == LANDED_RUB + 20


@pytest.mark.parametrize(("own_commission_rub", "commission_rub"), [(0, 100_000), (7, 7)])
def test_the_upgrade_replaces_the_earlier_default_costs_and_no_others(db, own_commission_rub, commission_rub):
    db.execute(
        "INSERT INTO market_costs VALUES (true, 1300000, 12000, 2500, 75000, %s)", [own_commission_rub]
    )
    save(db, listing(power_hp=198))
    (migration,) = (Path(infra.__file__).parent / "migrations").glob("*_typical_costs.sql")
    db.execute(migration.read_text())
    assert reprice(db) == (own_commission_rub != commission_rub)
    assert car(db).landing.charges_rub["commission"] == commission_rub


def test_chinas_restriction_shows_on_both_cards_until_it_expires(db):
    chinese = {"country": "CN", "price_currency": "CNY", "price_amount": Decimal(90_000)}
    save(db, listing(year=2026, month=3, **chinese))
    assert page(db)["items"][0]["is_export_restricted"] is True
    assert shown(db)["export_restrictions"] == [
        {
            "code": "recent_registration",
            "is_certain": True,
            "text": "Страна продавца разрешает вывоз в первые 180 дн. после регистрации "
            "только с письмом производителя; срок истечёт примерно 10.09.2026",
        }
    ]
    set_today(db, "2026-09-10")
    assert reprice(db) == 0
    set_today(db, "2026-09-11")
    assert reprice(db) == 1
    assert (shown(db)["is_export_restricted"], shown(db)["export_restrictions"]) == (False, [])


def test_the_dollar_can_take_a_korean_car_over_the_limit(db):
    save(db, listing(displacement_cc=1999))
    assert car(db).is_export_restricted is False
    set_rate(db, "USD", "30")
    assert (reprice(db), car(db).is_export_restricted) == (1, True)


def test_cards_whose_figures_were_changed_in_place_equal_fresh_builds(db, monkeypatch):
    save(db, *(record for number in range(100) for record in synthetic_listings(1, number)))
    db.execute("UPDATE card_projections SET card_full = 'damaged' WHERE car_id = 1")
    db.execute(
        "UPDATE card_projections SET card_feed = (card_feed::text || ' ')::json"
        " WHERE car_id = (SELECT max(id) FROM parsed_cars WHERE price_currency = 'KRW' AND price_rub > 0)"
    )
    db.execute("UPDATE parsed_cars SET color_ru = 'Синий' WHERE id = 2; DELETE FROM card_rebuild_outbox")
    for currency, rub_per_unit in {"EUR": "120", "KRW": "0.09", "CNY": "9", "USD": "30"}.items():
        set_rate(db, currency, rub_per_unit)
    built_ids = []
    monkeypatch.setattr(projections, "build_card", lambda car: built_ids.append(car.id) or build_card(car))
    assert reprice_all(unthrottled(db)) > 2 * len(built_ids) > 4
    assert not verify_cards(unthrottled(db)).has_faults


@settings(max_examples=150)
@given(
    st.integers(0, 10_000),
    st.fixed_dictionaries({}, optional={name: st.none() for name in PRICED_FROM if name != "platform"}),
    st.lists(ANY_RATES, min_size=2, max_size=2),
)
def test_repricing_a_card_from_the_few_columns_gives_the_bytes_of_a_fresh_build(number, unknown, both_rates):
    record = synthetic_listings(1, number)[0]
    whole = Car(id=1, platform=record.platform, source_id=record.source_id)
    merge_facts(whole, record, is_thinner=False)
    derive(whole, None, shipped_glossary(), both_rates[0])
    whole = replace(whole, **unknown)
    price_car(whole, both_rates[0])
    before, warning = build_card(whole), export_warning(whole)
    narrow = Car(id=1, source_id=whole.source_id, **{name: getattr(whole, name) for name in PRICED_FROM})
    for each in (whole, narrow):
        price_car(each, both_rates[1])
    assert all(getattr(narrow, name) == getattr(whole, name) for name in MONEY_COLUMNS)
    if export_warning(narrow) is warning:
        assert reprice_card(narrow, before.full) == build_card(whole)


def test_pricing_names_no_column_that_repricing_leaves_unread():
    modules = (drivetrains, estimates, export_rules, pricing, prices, is_unregistered, Car.sale_amount.fget)
    named = {
        name for each in modules for name in re.findall(r"\b(?:car|self)\.(\w+)", inspect.getsource(each))
    }
    assert named & set(Car.__struct_fields__) <= {*PRICED_FROM, *MONEY_COLUMNS}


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


def test_an_absurd_power_set_by_sql_does_not_stop_the_drain(db):
    save(db, listing(1), listing(2))
    db.execute("UPDATE parsed_cars SET fuel = 'electric', power_30min_hp = 1e300")
    drain_outbox(db)
    assert queued(db) == []
