import psycopg
import pytest

from resources.settings.rollout import ProjectionMode
from tazzz_assets.cards.read.overlays import Overlays, Reader
from tazzz_assets.cards.read.reading import CardRead, Form
from tazzz_assets.cards.read.selection import select_car
from tests.fixtures.api import serving
from tests.fixtures.cars import save_many, stored_card
from tests.fixtures.visitors import ANNA, BORIS, published

LISTS = ("/cars", "/me/favorites", "/me/history", "/me/listings")
PRICES = (
    "INSERT INTO delivery_prices (city, carrier, price_rub) VALUES ('Орёл', 'a', 90000), ('Орёл', 'b', 80000)"
)


def personal(card):
    return card["is_favorite"], card["owner"] and card["owner"]["state"], card["carrier_package_rub"]


@pytest.mark.parametrize("mode", ProjectionMode)
@pytest.mark.usefixtures("no_polling")
def test_every_route_gives_the_readers_overlays_in_one_statement(db, database_url, monkeypatch, mode):
    db.execute(PRICES)
    monkeypatch.setattr("tazzz_assets.cards.read.read_statistics.FLUSH_SECONDS", 3600)
    statements = []
    execute = psycopg.AsyncCursor.execute

    async def counting(self, query, *arguments, **options):
        statements.extend([] if query.startswith("SET ") else [query])
        return await execute(self, query, *arguments, **options)

    monkeypatch.setattr(psycopg.AsyncCursor, "execute", counting)
    with serving(database_url, card_projection=mode) as api:
        published(api, db)
        api.put("/me/favorites/1", headers=ANNA)
        api.get("/filters")  # The index applies the changes above.
        for path in ("/cars/1", "/me/listings/1", *LISTS):
            statements.clear()
            reply = api.get(path, params={"delivery_city": "г. ОРЕЛ"}, headers=ANNA).json()
            assert personal(reply.get("items", [reply])[0]) == (True, "published", 80_000), path
            assert len(statements) == 1
        for headers in (BORIS, {}):
            assert personal(api.get("/cars/1", headers=headers).json()) == (False, None, None)
    assert not stored_card(db).keys() & set(Overlays.__struct_fields__)


def test_a_city_without_a_price_gives_null_and_a_wrong_one_a_400(db, api):
    save_many(db, 1)
    db.execute(PRICES)
    for city, price in (("орел", 80_000), ("Тула", None), ("", None), ("'%", None)):
        assert api.get("/cars/1", params={"delivery_city": city}).json()["carrier_package_rub"] == price
    for city in ("\0", "я" * 201, ["Орёл", "Тула"]):
        assert api.get("/cars", params={"delivery_city": city}).json()["parameter"] == "delivery_city"


def test_an_anonymous_read_touches_no_table_of_the_overlays(db):
    def plan(reader):
        sql, parameters = CardRead(select_car(1), Form.FEED, ProjectionMode.ON, reader).statement()
        return str(db.execute(f"EXPLAIN VERBOSE {sql}", parameters).fetchall())

    for word in ("visitor_favorites", "visitor_listings", "delivery_price"):
        assert word in plan(Reader("anna", "Орёл"))
        assert word not in plan(Reader())
