"""What each filter means, on cars that were saved as a platform's are."""

from decimal import Decimal

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tazzz_assets.catalog.filters import filter_key
from tazzz_assets.catalog.query import CarFilter
from tazzz_assets.listings.codes import Gearbox
from tazzz_assets.listings.model import AccidentRecord, InspectionReport
from tazzz_assets.money.rates import moscow_today
from tests.fixtures.cars import RECORD, listing, save, value
from tests.fixtures.market import add_car
from tests.fixtures.visitors import ids

WANTED = {
    "country": "KR",
    "body_class": "suv",
    "customs_age": "3_to_5",
    "gearbox": "automatic",
    "has_low_recycling_fee": True,
    "has_accidents": False,
    "landed_price_rub_max": 2_500_000,
}


@pytest.fixture
def crossovers(db):
    """The first is what the buyer wants. Each of the others fails one condition."""
    year = moscow_today(db).year - 4
    fits = {"make_original": "기아", "model_original": "셀토스", "trim": None, "year": year, "month": 7}
    fits |= {"displacement_cc": 1598, "power_hp": 136, "price_amount": Decimal(15_000_000)}
    fits |= {"accident_record": AccidentRecord(damage_count=0)}
    flaws = [
        {},
        {"country": "CN"},
        {"model_original": "K3"},
        {"year": year - 3},
        {"gearbox": Gearbox.MANUAL},
        {"power_hp": 177, "price_amount": Decimal(1_500_000), "displacement_cc": 998},
        {"accident_record": RECORD},
        {"accident_record": None},
        {"price_amount": Decimal(45_000_000)},
    ]
    save(db, *(listing(number, **fits | flaw) for number, flaw in enumerate(flaws, 1)))


def test_a_buyers_whole_request_is_one_call_and_each_list_shows_what_dropping_it_would_give(crossovers, api):
    page, counts = (api.get(path, params=WANTED).json() for path in ("/cars", "/filters"))
    assert ([card["id"] for card in page["items"]], page["total"], counts["total"]) == ([1], 1, 1)
    assert {name: {each["label"]: each["count"] for each in counts[name]} for name in list(WANTED)[:-1]} == {
        "country": {"Южная Корея": 1, "Китай": 1},
        "body_class": {"кроссовер или внедорожник": 1, "седан": 1},
        "customs_age": {"от 3 до 5 лет": 1, "старше 5 лет": 1},
        "gearbox": {"автомат": 1, "механика": 1},
        "has_low_recycling_fee": {"льготный утильсбор": 1, "полный утильсбор": 1},
        "has_accidents": {"без ДТП": 1, "были ДТП или страховые случаи": 1},
    }
    assert counts["missing"]["has_accidents"] == 1
    assert counts["landed_price_rub"]["max"] > 2_500_000


def test_the_same_request_reaches_export_and_saved_and_live_searches(crossovers, api, tazzz):
    flags = [f"--{name.replace('_', '-')}={str(given).lower()}" for name, given in WANTED.items()]
    assert tazzz("export", "cars.parquet", *flags).status == 0
    assert pl.read_parquet("cars.parquet")["id"].to_list() == [1]
    assert "--has-accidents false" in tazzz("search", "save", "crossovers", *flags, "--ids=1,2").out
    (saved,) = tazzz("search", "list", "--json").json["searches"]
    assert saved["filters"].keys() == {*WANTED, "ids"}
    for body in (WANTED, WANTED | {"ids": [1, 2]}):
        search = api.get(f"/searches/{api.post('/searches', json=body).json()['id']}").json()
        assert [card["id"] for card in search["items"]] == [1]
    paths = api.get("/schema/openapi.json").json()["paths"]
    assert [each["name"] for each in paths["/filters"]["get"]["parameters"]] == [*CarFilter.__struct_fields__]


def test_a_car_is_found_and_sorted_by_the_year_in_its_title(api, db):
    k5 = {"platform": "dongchedi", "make_original": "Kia", "model_original": "K5", "year_basis": None}
    years = [(None, 2020), (2021, 2020), (2019, None), (None, None)]
    save(db, *(listing(n, year=year, model_year=of, month=None, **k5) for n, (year, of) in enumerate(years)))
    assert api.get("/cars/1").json()["title"] == "Kia K5, 2020"
    assert ids(api, "/cars", year_min=2020, year_max=2020) == ids(api, "/cars", q="киа к5 2020") == [1]
    assert ids(api, "/cars", sort="year_asc") == [3, 1, 2, 4]
    assert ids(api, "/cars/2/similar") == [1, 3]


def test_a_car_abroad_has_a_customs_age_even_without_a_landed_price_and_it_expires(api, db):
    year = moscow_today(db).year - 1
    save(
        db,
        listing(1, year=year, displacement_cc=None, model_original="Unlisted"),
        listing(2, year=year, country="RU"),
    )
    assert api.get("/cars/1").json()["landed_price_rub"] is None
    assert ids(api, "/cars", customs_age="under_3") == [1]
    assert (
        ids(api, "/cars", has_low_recycling_fee=True) == ids(api, "/cars", has_low_recycling_fee=False) == []
    )
    assert str(value(db, "SELECT price_valid_until FROM parsed_cars WHERE id = 1")) == f"{year + 3}-05-15"
    db.execute("UPDATE parsed_cars SET year = 2001")
    assert ids(api, "/cars", customs_age="under_3") == []


def test_any_word_of_damage_makes_has_accidents_true_and_silence_leaves_it_unknown(api, db):
    clean, sound = AccidentRecord(damage_count=0), InspectionReport(has_accident=False)
    cases = [
        (False, {"accident_record": clean}),
        (False, {"diagnosis": sound}),
        (True, {"accident_record": RECORD, "inspection": sound}),
        (True, {"accident_record": AccidentRecord(damage_count=0, caused_damage_count=1)}),
        (True, {"accident_record": AccidentRecord(damage_count=0, total_loss_count=1)}),
        (True, {"accident_record": clean, "inspection": InspectionReport(has_accident=True)}),
        (True, {"diagnosis": InspectionReport(has_accident=False, has_flood_damage=True)}),
        (None, {"accident_record": AccidentRecord(damage_count=0, has_insurance_gaps=True)}),
        (None, {"inspection": InspectionReport(has_minor_repair=True)}),
    ]
    save(db, *(listing(number, **facts) for number, (_, facts) in enumerate(cases, 1)))
    for flag in (True, False):
        expected = [number for number, (own, _) in enumerate(cases, 1) if own is flag]
        assert ids(api, "/cars", has_accidents=flag) == expected
    db.execute("UPDATE parsed_cars SET has_accidents = false, photos = '{ftp://x}' WHERE id = 3")
    assert (ids(api, "/cars", has_accidents=False), ids(api, "/cars", has_photos=False)) == ([1, 2], [3])


def test_ids_give_sold_and_removed_cars_but_no_draft(api, db):
    for status in ("active", "sold", "removed", "draft", "active"):
        add_car(db, status=status)
    assert ids(api, "/cars", ids="4,3,2,1,99", sort="price_asc") == [1, 2, 3]
    assert [api.get(path, params={"ids": "1,2,4"}).json()["total"] for path in ("/cars", "/filters")] == [
        2,
        2,
    ]


def test_each_listed_value_finds_as_many_cars_as_it_counts(api, db):
    assert api.get("/filters").json()["year"] == {"min": None, "max": None, "histogram": []}
    for facts in (
        {"fuel": "petrol", "power_hp": 123, "color_ru": "чёрный, металлик"},
        {"fuel": "petrol", "estimated_power_hp": 100},
        {"make": "KIA", "model": "rio", "year": 2018},
        {"model": "Ceed", "platform": "drom", "body_class": None},
        {"make": "Lada", "model": None, "city": "звоните +7 999 123-45-67"},
        {"make": "현대", "platform": "typed by hand"},
        {"make": "Audi", "status": "draft", "year": 2025},
        {"make": "BMW", "status": "sold"},
    ):
        add_car(db, **facts)
    counts = api.get("/filters?sort=price_asc&limit=5").json()
    rio, ceed = ({"value": name, "count": count, "label": name} for name, count in (("Rio", 3), ("Ceed", 1)))
    assert counts["make"] == [
        {"value": "Kia", "count": 4, "label": "Kia", "models": [rio, ceed]},
        {"value": "Lada", "count": 1, "label": "Lada", "models": []},
    ]
    assert counts["fuel"] == [{"value": "petrol", "count": 2, "label": "бензин"}]
    assert (counts["total"], counts["city"], counts["missing"]["make"]) == (6, [], 1)
    assert [tuple(bar.values()) for bar in counts["year"]["histogram"]] == [
        (2018, 2018, 1),
        (2019, 2019, 0),
        (2020, 2020, 5),
    ]
    for name in ("platform", "body_class", "make", "color", "has_photos"):
        listed = {each["value"]: each["count"] for each in counts[name]}
        assert listed
        assert listed == {each: api.get("/cars", params={name: each}).json()["total"] for each in listed}
    assert api.get("/filters?mkae=Kia").json()["parameter"] == "mkae"


def test_an_alias_typed_by_hand_counts_what_it_finds(api, db):
    for make in ("Mercedes", "Mercedes-Benz"):
        add_car(db, make=make, first_seen_at="20260-01-01" if make == "Mercedes" else "2026-01-01")
    counts = api.get("/filters").json()
    listed = [(each["value"], each["count"], each["models"][0]["count"]) for each in counts["make"]]
    assert (listed, counts["missing"]["make"]) == ([("Mercedes", 2, 2), ("Mercedes-Benz", 1, 1)], 0)
    page = api.get("/cars?make=Mercedes&limit=1").json()
    assert (page["total"], ids(api, "/cars", cursor=page["next_cursor"])) == (2, [2])


@given(text=st.text(st.sampled_from("aZяЯЁёЖÜšİΣ9, 车"), max_size=8))
def test_python_and_postgres_fold_names_alike(db, text):
    assert filter_key(text) == value(db, "SELECT filter_key_v1(%s)", text)
