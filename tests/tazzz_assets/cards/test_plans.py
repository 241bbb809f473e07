"""The plans of the hot statement, on a table large enough for a bad one to show."""

import pytest

from resources.database import connect
from resources.settings.rollout import ProjectionMode
from tazzz_assets.cards.cursors import Position, encode_cursor
from tazzz_assets.cards.query import PageQuery, Sort
from tazzz_assets.cards.reading import CardRead, Form
from tazzz_assets.cards.selection import ORDERS, select_car, select_page
from tazzz_assets.cards.versions import BUILDER_VERSION
from tests.fixtures.cars import value
from tests.fixtures.plans import TOAST_READS, scans

CARS = 20_000
# Hashes do not compress, so long descriptions go to TOAST. Sort keys have long ties and many nulls.
FILL = f"""
INSERT INTO parsed_cars
    (platform, source_id, first_seen_at, make, model, year, price_rub, landed_price_rub, mileage_km,
     description)
SELECT CASE WHEN n % 200 = 0 THEN 'drom' ELSE 'encar' END, n, now() - n / 5000 * interval '1 day',
       'Make' || n % 150, 'Model' || n % 400, 2000 + nullif(n % 3, 0), nullif(n % 3, 0) * (n % 1000),
       nullif(n % 3, 0) * (n % 900), nullif(n % 3, 0) * n,
       CASE WHEN n % 10 <> 1 THEN repeat('x', 600)
            ELSE (SELECT string_agg(md5(n || '/' || part), '') FROM generate_series(1, 80) part) END
FROM generate_series(1, {CARS}) n;
INSERT INTO card_projections (car_id, rev, builder_version, card_feed, card_full)
SELECT id, rev, {BUILDER_VERSION}, json_build_object('title', repeat('x', 1400)),
       convert_to(description, 'UTF8')
FROM parsed_cars;
ANALYZE
"""


@pytest.fixture(scope="module")
def large(clone_database):
    with connect(clone_database()) as conn:
        conn.execute(FILL)
        yield conn


def page_statement(query, mode=ProjectionMode.ON):
    return CardRead(select_page(query), Form.FEED, mode).statement()


def cursor_at(conn, sort, offset):
    column, direction = ORDERS[sort]
    statement = (
        f"SELECT {column}, id FROM parsed_cars ORDER BY 1 {direction} NULLS LAST, id OFFSET {offset} LIMIT 1"
    )
    return encode_cursor(Position(sort, *conn.execute(statement).fetchone()))


@pytest.mark.parametrize("sort", Sort)
@pytest.mark.parametrize("mode", ProjectionMode)
def test_a_page_reads_as_many_rows_as_it_shows_at_any_depth(large, sort, mode):
    for cursor in (None, *(cursor_at(large, sort, offset) for offset in (3000, 13_320, 17_000))):
        found = scans(large, page_statement(PageQuery(sort=sort, cursor=cursor), mode))
        assert "Seq Scan" not in [kind for kind, _, _ in found], found
        assert max(rows for _, _, rows in found) <= 150, found


@pytest.mark.parametrize(
    ("wanted", "index"),
    [
        ({}, "cars_by_newest"),
        ({"platform": ("drom",)}, "cars_by_platform"),
        ({"make": ("make7",)}, "cars_by_newest"),
        ({"model": ("model7",), "year_min": 2002, "sort": Sort.MILEAGE_ASC}, None),
        ({"make": ("make7", "make8"), "sort": Sort.PRICE_DESC}, None),
        ({"year_max": 2001, "mileage_km_min": 17_000, "sort": Sort.PRICE_DESC}, "cars_by_price_desc"),
        ({"price_rub_min": 1900, "sort": Sort.PRICE_ASC}, "cars_by_price_asc"),
        ({"landed_price_rub_min": 1700, "sort": Sort.LANDED_PRICE_ASC}, "cars_by_landed_price_asc"),
    ],
)
def test_a_narrow_filter_is_checked_in_an_index(large, wanted, index):
    found = scans(large, page_statement(PageQuery(**wanted)))
    assert {index, "card_projections_pkey"} <= {None, *(name for _, name, _ in found)}, found
    assert max(rows for _, _, rows in found) <= 150, found


@pytest.mark.parametrize("q", ["model399", "porsche"])
def test_words_whose_cars_come_last_cost_a_short_walk_and_their_index(large, monkeypatch, q):
    monkeypatch.setattr("tazzz_assets.cards.selection.MAX_CARS_WALKED_FOR_WORDS", 100)
    with large.transaction(force_rollback=True):
        large.execute("UPDATE parsed_cars SET make = 'Porsche' WHERE id > 16000 AND id % 3 = 2")
        large.execute("ANALYZE parsed_cars")
        found = scans(large, page_statement(PageQuery(q=q, sort=Sort.MILEAGE_ASC), ProjectionMode.OFF))
    assert "cars_by_words" in {name for _, name, _ in found}, found
    assert max(rows for _, _, rows in found) <= 150, found


@pytest.mark.parametrize("mode", ProjectionMode)
def test_a_full_card_reads_one_row_of_each_table(large, mode):
    found = scans(large, CardRead(select_car(7), Form.FULL, mode).statement())
    assert max(rows for _, _, rows in found) == 1, found


def test_a_page_of_fresh_cards_reads_no_toast(large):
    def toast_reads(query):
        before = [value(large, TOAST_READS, table) for table in ("parsed_cars", "card_projections")]
        assert large.execute(*page_statement(query)).fetchall()
        return [value(large, TOAST_READS, table) for table in ("parsed_cars", "card_projections")] != before

    with large.transaction(force_rollback=True):
        queries = [PageQuery(sort=sort) for sort in Sort] + [PageQuery(q="make1"), PageQuery(make=("make1",))]
        assert not any(map(toast_reads, queries))
        large.execute("UPDATE parsed_cars SET power_hp = 1 WHERE id = 1")
        assert toast_reads(PageQuery()), "the probe must notice the live build of a stale card"
