from decimal import Decimal

import pytest

from tazzz_assets.listings.codes import PriceKind
from tests.fixtures.cars import car, listing, queued, save, stored_card


def test_a_correction_reaches_the_card_and_survives_imports(tazzz, db):
    save(db, listing())
    assert tazzz("cars", "edit", 1, "mileage_km=152 000", "model=Azera", "city=Омск", "color=").status == 0
    assert save(db, listing(year=2022)) == {"updated": 1}
    assert save(db, listing(year=2022)) == {"unchanged": 1}
    card = stored_card(db)
    assert [card[name] for name in ("title", "mileage_km", "city", "color")] == [
        "Hyundai Azera, 2022",
        152_000,
        "Омск",
        None,
    ]


def test_a_corrected_price_is_a_sale_price_in_rubles_whatever_the_platform_says_next(tazzz, db):
    placeholder = listing(price_kind=PriceKind.PLACEHOLDER, price_amount=None, price_currency=None)
    save(db, placeholder)
    tazzz("cars", "edit", 1, "price_amount=10000000")
    assert (stored_card(db)["price_rub"], queued(db)) == (510_113, [])
    assert save(db, placeholder) == {"unchanged": 1}


def test_a_reset_brings_back_the_platforms_value_and_frees_the_column(tazzz, db):
    save(db, listing())
    for amount in (1, 2):
        tazzz("cars", "edit", 1, f"price_amount={amount}", "status=sold")
    assert list(tazzz("cars", "edit", 1, "--reset", "price_amount", "--json").json["corrections"]) == [
        "status"
    ]
    assert stored_card(db)["price_rub"] == 1_530_339
    save(db, listing(price_amount=Decimal(20_000_000)))
    assert (car(db).price_amount, car(db).status) == (20_000_000, "sold")


def test_the_same_correction_again_changes_nothing(tazzz, db):
    save(db, listing())
    revs = [(tazzz("cars", "edit", 1, "price_amount=5.50"), car(db).rev)[1] for _ in range(2)]
    assert revs[0] == revs[1]


@pytest.mark.parametrize(
    ("assignment", "cause"),
    [
        ("year=19999", "year: '19999' is not a whole number from 1,886"),
        ("price_amount=NaN", "price_amount: 'NaN' is not a number"),
        ("fuel=coal", "not one of petrol, diesel"),
        ("vin=123", "not a full VIN"),
        ("status=", "cannot be empty"),
        ("rev=1", "'rev' cannot be corrected"),
        ("year", "COLUMN=VALUE"),
    ],
)
def test_a_wrong_correction_is_refused_whole(tazzz, db, assignment, cause):
    save(db, listing())
    outcome = tazzz("cars", "edit", 1, "mileage_km=1", assignment)
    assert (outcome.status, cause in outcome.err) == (2, True), outcome.err
    assert car(db).mileage_km == 52_000
