import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tazzz_assets.cards.query import Sort
from tazzz_assets.cards.text_search import search_words
from tazzz_assets.listings.codes import Fuel, PriceKind
from tests.fixtures.cars import RECORD, REPORT, listing, page, page_bytes, queued, save, save_many, value

FILL = """
INSERT INTO parsed_cars (platform, source_id, first_seen_at, price_rub, year, mileage_km)
SELECT 'tazzz', position, '2026-01-01'::timestamptz + coalesce(key, 0) * interval '1 microsecond',
       key, key, key
FROM unnest(%s::integer[]) WITH ORDINALITY AS given (key, position)
RETURNING id, year
"""


def ids(conn, **parameters):
    return [card["id"] for card in page(conn, **parameters)["items"]]


@settings(max_examples=40)
@given(keys=st.lists(st.sampled_from([None, 1, 2, 3]), max_size=12), limit=st.integers(1, 4))
def test_paging_neither_skips_nor_repeats_on_ties_and_nulls(db, keys, limit):
    with db.transaction(force_rollback=True):
        cars = db.execute(FILL, [keys]).fetchall()
        for sort in Sort:
            sign = 1 if sort.endswith("asc") else -1
            expected = sorted(cars, key=lambda car, sign=sign: (car[1] is None, sign * (car[1] or 0), car[0]))
            pages = [page(db, sort=sort, limit=limit)]
            while (cursor := pages[-1]["next_cursor"]) and len(pages) <= len(keys):
                pages.append(page(db, sort=sort, limit=limit, cursor=cursor))
            assert [card["id"] for each in pages for card in each["items"]] == [
                car_id for car_id, _ in expected
            ]
            assert pages[-1]["items"] or not keys


def test_stored_and_live_cards_are_the_same_bytes_and_a_read_queues_nothing(db):
    save_many(db, 3, inspection=REPORT, accident_record=RECORD, battery_kwh=77.4)
    stored = page_bytes(db)
    db.execute("DELETE FROM card_projections WHERE car_id = 1")
    db.execute("UPDATE card_projections SET builder_version = 0, card_feed = '{}' WHERE car_id = 2")
    assert page_bytes(db) == stored
    assert queued(db) == []


def test_a_current_card_is_served_as_stored(db):
    save(db, listing())
    db.execute("""UPDATE card_projections SET card_feed = '{"b": 1,  "a": 2}'""")
    assert b'{"b": 1,  "a": 2,"is_favorite":false,"is_new":true}' in page_bytes(db)


def test_a_car_is_new_for_24_hours(db):
    save_many(db, 2)
    db.execute("UPDATE parsed_cars SET first_seen_at = now() - (22 + id * 1.5) * interval '1 hour'")
    assert [card["is_new"] for card in page(db)["items"]] == [True, False]


@pytest.fixture
def lot(db):
    mercedes = {
        "make_original": "Mercedes-Benz",
        "model_original": "E-Class",
        "trim": "E 220 d",
        "city": "München",
    }
    honda = {"make_original": "Honda", "model_original": "CR-V", "trim": None, "city": "Орёл"}
    save(
        db,
        listing(1),
        listing(
            2,
            platform="mobile_de",
            year=2019,
            fuel=Fuel.DIESEL,
            power_hp=194,
            price_currency="RUB",
            **mercedes,
        ),
        listing(
            3,
            platform="drom",
            year=None,
            mileage_km=10,
            price_kind=PriceKind.LEASE,
            price_amount=None,
            **honda,
        ),
        listing(4, make_original="Land Rover", model_original="Defender", trim=None, year=2021),
        listing(5),
    )
    db.execute("UPDATE parsed_cars SET status = 'sold' WHERE id = 5")
    return db


def test_each_filter(lot):
    cases = [
        ({}, [1, 2, 3, 4]),
        ({"platform": "drom,mobile_de"}, [2, 3]),
        ({"make": "hyundai"}, [1]),
        ({"make": "Мерседес", "model": "e-class"}, [2]),
        ({"make": "' OR 1=1 --"}, []),
        ({"make": "%"}, []),
        ({"fuel": "diesel"}, [2]),
        ({"body_class": "suv"}, [3, 4]),
        ({"year_min": 2019, "year_max": 2021}, [2, 4]),
        ({"year_max": 10**15}, [1, 2, 4]),
        ({"price_rub_max": 1_530_339}, [1, 4]),
        ({"price_rub_min": 1_530_340}, [2]),
        ({"mileage_km_min": 0, "mileage_km_max": 10}, [3]),
        ({"power_hp_min": 194, "power_hp_max": 194}, [2]),
        ({"sort": "price_asc"}, [1, 4, 2, 3]),
        ({"sort": "price_desc"}, [2, 1, 4, 3]),
    ]
    assert [(parameters, ids(lot, **parameters)) for parameters, _ in cases] == cases


def test_q_in_latin_or_cyrillic(lot):
    cases = {
        "hyundai GRANDEUR": [1],
        "хендай": [1],
        "Хёндэ грандер": [1],
        "grand": [1],
        "현대": [1],
        "2.5 бензин": [1],
        "мерседес е класс": [2],
        "mercedes-benz 220": [2],
        "МЮНХЕН": [2],
        "munchen": [2],
        "2019": [2],
        "crv": [3],
        "хонда cr-v": [3],
        "орел": [3],
        "ленд ровер": [4],
        "сеул": [1, 4],
        "hyundai honda": [],
        "20": [],
        "'&|!:*\\": [],
        " ": [1, 2, 3, 4],
    }
    assert {q: ids(lot, q=q) for q in cases} == cases


@given(text=st.text(st.sampled_from("aZяЁЖёÜš09.-, '车\\"), max_size=20))
def test_python_and_postgres_cut_words_alike_and_any_q_is_valid(db, text):
    assert search_words(text) == value(db, "SELECT search_words_v1(%s)", text)
    assert ids(db, q=text) == []
