from decimal import Decimal

import pytest

from tazzz_assets.audience.visitors import own_listings
from tazzz_assets.ingest.importing.importer import import_paths
from tazzz_assets.ingest.reparse import reparse_cars
from tazzz_assets.listings.codes import Fuel, HybridKind, PriceKind, RecordKind, Status
from tests.fixtures.cars import bare, car, listing, queued, save, stored_card, unthrottled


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


def test_a_reset_brings_back_what_the_platform_said_last(tazzz, db):
    save(db, listing(price_amount=Decimal(2_000_000)))
    tazzz("cars", "edit", 1, "price_amount=1500000", "model=RAV4")
    latest = listing(price_amount=Decimal(1_800_000), model_original="쏘나타")
    assert (save(db, latest), save(db, latest)) == ({"updated": 1}, {"unchanged": 1})
    assert (car(db).price_amount, car(db).model) == (1_500_000, "RAV4")
    tazzz("cars", "edit", 1, "--reset", "price_amount", "--reset", "model")
    assert (car(db).price_amount, car(db).model, car(db).corrections) == (1_800_000, "Sonata", None)


def test_merging_sees_the_platforms_values(tazzz, db):
    save(db, listing())
    tazzz("cars", "edit", 1, "color=", "year=2020")
    assert save(db, bare(RecordKind.SEARCH, color="검정색", year=2020, month=1)) == {"unchanged": 1}


def test_a_reset_brings_back_what_a_reparse_has_read(tazzz, db, tmp_path):
    (tmp_path / "cars.csv").write_text("id,make,model,year,color\n4,Kia,Rio,2020,Белый\n")
    import_paths(db, [tmp_path / "cars.csv"])
    db.execute("UPDATE parsed_cars SET color = NULL")
    tazzz("cars", "edit", 1, "color=Красный")
    assert [reparse_cars(unthrottled(db)).updated for _ in range(2)] == [1, 0]
    tazzz("cars", "edit", 1, "--reset", "color")
    assert car(db).color == "Белый"


def test_a_corrected_model_decides_the_body_until_it_is_reset(tazzz, db):
    camry = {"make_original": "Toyota", "model_original": "Camry"}
    save(db, listing(**camry))
    tazzz("cars", "edit", 1, "model=RAV4")
    assert stored_card(db)["body_class"] == "suv"
    save(db, listing(**camry, mileage_km=1))
    assert stored_card(db)["body_class"] == "suv"
    tazzz("cars", "edit", 1, "--reset", "model")
    assert (car(db).model, stored_card(db)["body_class"]) == ("Camry", "sedan")


@pytest.mark.parametrize(
    ("make", "model", "names"), [("기아", "쏘렌토", "Kia Sorento"), ("тойота", "камри", "Toyota Camry")]
)
def test_names_in_another_script_become_the_catalogues(tazzz, db, make, model, names):
    save(db, listing())
    tazzz("cars", "edit", 1, f"make={make}", f"model={model}")
    assert (stored_card(db)["title"], car(db).generation_ru) == (f"{names}, 2023", None)


def test_a_corrected_fuel_takes_the_hybrids_details_with_it(tazzz, db):
    hybrid = listing(fuel=Fuel.HYBRID, hybrid_kind=HybridKind.PLUG_IN, hybrid_fuel=Fuel.PETROL)
    save(db, hybrid)
    tazzz("cars", "edit", 1, "fuel=petrol")
    assert save(db, hybrid) == {"unchanged": 1}
    assert (car(db).hybrid_kind, car(db).hybrid_fuel) == (None, None)
    tazzz("cars", "edit", 1, "fuel=hybrid")
    assert car(db).hybrid_kind is HybridKind.PLUG_IN


def test_a_correction_cannot_publish_a_visitors_listing(tazzz, db):
    with db.transaction():
        own_listings.create(db, "ann", {"make": "Kia", "model": "Rio", "year": 2020}, 5)
    assert "unpublished listing" in tazzz("cars", "edit", 1, "status=active").err
    assert car(db).status is Status.DRAFT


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
        ("status=draft", "only for visitors' listings"),
        ("model=뷁뷁", "the glossary does not know"),
        ("rev=1", "'rev' cannot be corrected"),
        ("year", "COLUMN=VALUE"),
    ],
)
def test_a_wrong_correction_is_refused_whole(tazzz, db, assignment, cause):
    save(db, listing())
    outcome = tazzz("cars", "edit", 1, "mileage_km=1", assignment)
    assert (outcome.status, cause in outcome.err) == (2, True), outcome.err
    assert car(db).mileage_km == 52_000


def test_a_correction_that_makes_an_impossible_car_is_refused(tazzz, db):
    save(db, listing(fuel=Fuel.PETROL, displacement_cc=1600))
    for wrong in ("fuel=electric", "country=QO", "price_currency=XYZ"):
        status, _, err = tazzz("cars", "edit", 1, wrong)
        assert (status, wrong.partition("=")[0] in err, car(db).corrections) == (2, True, None)
    assert tazzz("cars", "edit", 1, "fuel=electric", "displacement_cc=").status == 0
