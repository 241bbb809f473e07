import pytest

from tazzz_assets.ingest.importing.importer import import_paths
from tazzz_assets.ingest.reparse import outdated_platforms, reparse_outdated
from tazzz_assets.platforms.mobile_de import parsing
from tazzz_assets.platforms.mobile_de.adapter import MobileDeAdapter
from tests.fixtures.cars import car, stored_card, unthrottled, value
from tests.tazzz_assets.platforms.mobile_de.test_adapter import RESULT, page


@pytest.fixture(autouse=True)
def _stored_by_the_first_adapter(db, tmp_path, monkeypatch):
    (tmp_path / "page.html").write_text(page([RESULT]))
    with monkeypatch.context() as first:
        first.setattr(MobileDeAdapter, "version", 1)
        first.setattr(parsing, "_set_net_price", lambda *_: None)
        import_paths(db, [tmp_path / "page.html"])


def test_a_stored_car_gains_its_net_price_and_no_price_history(db):
    before, noted = car(db), value(db, "SELECT count(*) FROM price_history")
    assert outdated_platforms(db) == ["mobile_de"]
    reparse_outdated(unthrottled(db))
    after, line = car(db), stored_card(db)["landed_price"]["lines"][0]
    assert (after.price_rub, after.previous_price_amount) == (before.price_rub, None)
    assert after.landed_price_rub < before.landed_price_rub
    assert line["label"].replace("\u00a0", " ") == "Автомобиль, цена без НДС (10 000 €)"
    assert line["amount_rub"] == round(10_000 * after.rate_rub)
    assert value(db, "SELECT count(*) FROM price_history") == noted


def test_the_net_price_of_an_earlier_price_is_not_taken(db):
    db.execute("UPDATE parsed_cars SET price_amount = 11000")
    reparse_outdated(unthrottled(db))
    assert (car(db).price_amount, car(db).net_price_amount) == (11_000, None)
