"""However a page is picked, the pages together are the plain query's answer."""

import msgspec
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from resources.database import connect
from tazzz_assets.cards import selection
from tazzz_assets.cards.query import PageQuery, Sort
from tazzz_assets.cards.selection import ORDERS, filter_conditions, next_cursor, select_page
from tazzz_assets.cards.text_search import names_in

# Long ties and many nulls. Some cars have a make's, a model's or a year's word without being that.
FILL = """
INSERT INTO parsed_cars (
    platform, source_id, status, first_seen_at, make, model, "trim", year, fuel,
    price_rub, landed_price_rub, mileage_km
)
SELECT (ARRAY['encar', 'drom', 'avito'])[n % 3 + 1], n, CASE WHEN n % 17 = 0 THEN 'sold' ELSE 'active' END,
       now() - n / 9 * interval '1 day',
       (ARRAY['BMW', 'bmw', 'Alpina', 'Kia', NULL])[n % 5 + 1], (ARRAY['X5', 'X5 M', 'Rio', NULL])[n % 4 + 1],
       (ARRAY['BMW X5', '2020'])[n % 11], 2019 + nullif(n % 7 / 2, 0),
       (ARRAY['petrol', 'diesel'])[n % 13 / 5],
       nullif(n % 6, 0) * 1000, nullif(n % 8 / 3, 0), nullif(n * 37 % 10, 0)
FROM generate_series(1, 150) AS n
"""


@pytest.fixture(scope="module")
def lot(clone_database):
    with connect(clone_database()) as conn:
        conn.execute(FILL)
        yield conn


def some_of(*values):
    return st.just(()) | st.lists(st.sampled_from(values), unique=True).map(tuple)


QUERIES = st.builds(
    PageQuery,
    q=st.sampled_from(
        [None, None, "bmw", "бмв x5", "x5", "2020", "kia 2021", "kia x5", "x5 rio", "alp", "bmw none", "!"]
    ),
    make=some_of("BMW", "бмв", "kia", "Alpina"),
    platform=some_of("encar", "drom"),
    fuel=some_of("petrol", "diesel"),
    price_rub_max=st.sampled_from([None, None, 3000]),
    sort=st.sampled_from(Sort),
    limit=st.sampled_from([3, 10]),
)


@settings(max_examples=120)
@given(query=QUERIES, cars_walked=st.sampled_from([1, 5, 12, 3000]))
@example(query=PageQuery(q="bmw", sort=Sort.PRICE_DESC, limit=3), cars_walked=4)
@example(query=PageQuery(q="бмв x5", sort=Sort.MILEAGE_ASC, limit=3), cars_walked=5)
def test_pages_hold_each_matching_car_once_and_in_order(lot, query, cars_walked):
    where, parameters = filter_conditions(query)
    column, direction = ORDERS[query.sort]
    plain = f"SELECT id FROM parsed_cars WHERE {where} ORDER BY {column} {direction} NULLS LAST, id"
    shown = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(selection, "MAX_CARS_WALKED_FOR_WORDS", cars_walked)
        while len(shown) <= 150:
            page = select_page(query)
            statement = f"SELECT sort_key, id FROM ({page.sql}) AS picked ORDER BY {page.order}"
            rows = lot.execute(statement, page.parameters).fetchall()
            shown += [car_id for _, car_id in rows[: query.limit]]
            if len(rows) <= query.limit:
                break
            query = msgspec.structs.replace(query, cursor=next_cursor(query, rows[query.limit - 1]))
    assert shown == [car_id for (car_id,) in lot.execute(plain, parameters)]


def test_the_names_in_a_query_are_found_in_any_script():
    assert names_in("белая тойота камри 2020г").values == {"make": "toyota", "model": "camry", "year": "2020"}
    assert names_in("Hyu").values == {"make": "hyundai"}
    assert names_in("hyundai solaris").values == {"make": "hyundai", "model": "solaris"}
    assert names_in("белый седан").values == {}
