"""The plans of the market's statements, on a table large enough for a bad one to show."""

import pytest

from resources.db.connections import connect
from resources.settings.rollout import ProjectionMode
from tazzz_assets.audience.market.rankings import Feed, select_ranked_live, select_similar, select_snapshot
from tazzz_assets.audience.market.refresh import refresh_market
from tazzz_assets.cards.read.reading import CardRead, Form
from tazzz_assets.cards.read.selection import select_car
from tazzz_assets.cards.store.versions import BUILDER_VERSION
from tests.fixtures.cars import value
from tests.fixtures.plans import TOAST_READS, scans

# Nine cars in ten are one model in one budget. Hashes do not compress, so descriptions go to TOAST.
FILL = f"""
INSERT INTO parsed_cars (
    platform, source_id, country, make, model, year, mileage_km, body_class,
    price_amount, price_currency, price_rub, landed_price_rub, vin, description
)
SELECT CASE WHEN n % 2 = 0 THEN 'drom' ELSE 'avito' END, n, 'RU',
       CASE WHEN n % 10 = 0 THEN 'Make' || n % 700 ELSE 'Kia' END, 'Rio', 2017 + n % 7,
       nullif(n % 11, 0) * n, 'sedan', 1000000 + n, 'RUB', 1000000 + n,
       CASE WHEN n % 3 > 0 THEN 1000000 + n END, 'KMHAB' || 100000000000 + n / 2,
       CASE WHEN n BETWEEN 4900 AND 5100
            THEN (SELECT string_agg(md5(n || '/' || part), '') FROM generate_series(1, 80) part) END
FROM generate_series(1, 10000) n;
INSERT INTO card_projections (car_id, rev, builder_version, card_feed, card_full)
SELECT id, rev, {BUILDER_VERSION}, '{{"title": ""}}', '' FROM parsed_cars
"""
CAR_ID = 5002
LIMIT = 30
SELECTIONS = {
    "similar": (select_similar(CAR_ID, LIMIT), 7 * (LIMIT + 1)),
    "snapshot": (select_snapshot(Feed.SHOWCASE, LIMIT), 400),
    **{f"live {feed}": (select_ranked_live(feed, LIMIT), 800) for feed in Feed},
}


@pytest.fixture(scope="module")
def large(clone_database):
    with connect(clone_database()) as conn:
        conn.execute(FILL)
        refresh_market(conn)
        conn.execute("VACUUM ANALYZE")
        yield conn


@pytest.mark.parametrize("name", SELECTIONS)
def test_a_list_reads_a_bounded_number_of_rows_and_no_toast(large, name):
    selection, max_rows = SELECTIONS[name]
    statement = CardRead(selection, Form.FEED, ProjectionMode.ON).statement()
    found = scans(large, statement)
    assert max(rows for _, _, rows in found) <= max_rows, found
    with large.transaction():
        before = value(large, TOAST_READS, "parsed_cars")
        assert len(large.execute(*statement).fetchall()) == LIMIT
        assert value(large, TOAST_READS, "parsed_cars") == before


def test_the_overlays_of_a_full_card_read_a_few_rows_by_index(large):
    found = scans(large, CardRead(select_car(CAR_ID), Form.FULL, ProjectionMode.ON).statement())
    assert {"price_history_pkey", "market_prices_by_model", "cars_by_vin"} <= {name for _, name, _ in found}
    assert max(rows for _, _, rows in found) <= 2, found
