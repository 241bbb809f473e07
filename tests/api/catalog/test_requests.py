"""What `q` finds and says of itself, wherever it is given, and how /suggest completes it."""

import pytest

from tazzz_assets.listings.codes import Fuel, Gearbox
from tazzz_assets.vehicles.store import store_file
from tazzz_assets.vehicles.table import VehicleFile
from tests.fixtures.cars import listing, page, save
from tests.fixtures.visitors import ANNA, ids

VIN = "WBAJC31050B123456"
FOUND = {
    "бмв х5": [1, 2, 3],
    "иьц ч5 дизель": [1],
    "bmw автомат 2019-2020": [1, 2],
    "х5 3.0 из германии": [2],
    "элантра": [4, 5],
    "hyndai аванте cn7": [4],
    "камри или бмв не дизель": [2, 3, 6],
    "камри 70": [6],
    "бмв m3": [7],
    "glc": [8, 9],
    "глц купе": [9],
    "мазда 5": [],
    f"вин {VIN.lower()}": [2],
    f"{VIN} дизель": [],
    "бмв абракадабра": [],
    "!!!": [],
}


@pytest.fixture
def cars(db):
    def car(number, make, model, year, trim=None, **facts):
        return listing(number, make_original=make, model_original=model, year=year, trim=trim, **facts)

    save(
        db,
        car(1, "BMW", "X5", 2019, fuel=Fuel.DIESEL, displacement_cc=2993),
        car(2, "BMW", "X5", 2020, gearbox=Gearbox.ROBOT, displacement_cc=2998, country="DE", vin=VIN),
        car(3, "BMW", "X5 M", 2020, gearbox=Gearbox.MANUAL, displacement_cc=4395),
        car(4, "현대", "아반떼", 2022, displacement_cc=1598),
        car(5, "Hyundai", "Elantra", 2017, displacement_cc=1591, country="RU"),
        car(6, "Toyota", "Camry", 2019, city="Казань"),
        car(7, "BMW", "3 Series", 2015, "M3 Competition", fuel=Fuel.DIESEL),
        car(8, "Mercedes-Benz", "GLC", 2021),
        car(9, "Mercedes-Benz", "GLC Coupe", 2021),
        car(10, "Mazda", "CX-5", 2021),
    )


def test_pages_counts_sql_and_alerts_find_the_same_cars(api, db, request):
    alerts = {q: api.post("/me/alerts", json={"q": q}, headers=ANNA).json()["id"] for q in FOUND}
    request.getfixturevalue("cars")
    for q, expected in FOUND.items():
        assert sorted(ids(api, "/cars", q=q)) == expected, q
        assert api.get("/filters", params={"q": q}).json()["total"] == len(expected), q
        assert sorted(ids(api, f"/me/alerts/{alerts[q]}/matches", ANNA)) == expected, q
        if VIN not in q.upper():
            assert page(db, q=q)["total"] == len(expected), q


def test_explicit_filters_and_those_of_q_both_hold(api, cars):
    assert ids(api, "/cars", q="бмв до 2019", year_min=2016) == [1]
    assert ids(api, "/cars", q="дизель", fuel="petrol") == []
    other = {"q": VIN, "vin": "KMHL341ABPA000001"}
    assert [api.get(path, params=other).json()["total"] for path in ("/cars", "/filters")] == [0, 0]
    assert ids(api, "/cars", vin=VIN.lower()) == [2]


@pytest.mark.parametrize("among", [{}, {"ids": "1,2,6"}], ids=["index", "scan"])
def test_a_page_says_what_it_understood_and_which_word_matched_nothing(api, cars, among):
    api.get("/filters")  # It waits for the index.
    reply = api.get("/cars", params={"q": "бмв х5 дизель до 9 млн казань абракадабра"} | among).json()
    understood = {"make": ["BMW"], "model": ["X5"], "fuel": ["diesel"], "price_rub_max": 9_000_000}
    assert (reply["total"], reply["understood"], reply["unmatched_words"]) == (0, understood, ["абракадабра"])
    assert ids(api, "/cars", **understood) == [1]
    assert api.get("/cars", params={"q": "казань"} | among).json()["unmatched_words"] == []
    assert api.get("/cars", params=among).json().keys() == {"items", "next_cursor", "total"}


def test_the_countries_that_a_negation_leaves_are_accepted_as_a_filter(api, cars):
    understood = api.get("/cars", params={"q": "не из китая"}).json()["understood"]
    assert "CN" not in understood["country"]
    assert ids(api, "/cars", **understood) == ids(api, "/cars", q="не из китая") != []


def test_suggestions_complete_makes_models_and_generations(api, cars):
    def suggested(q, **filters):
        items = api.get("/suggest", params={"q": q} | filters).json()["items"]
        for each in items:
            assert api.get("/cars", params={"q": each["value"]} | filters).json()["total"] == each["count"]
        return [(each["kind"], each["label"], each["count"]) for each in items]

    assert suggested("")[:2] == [("make", "BMW", 4), ("make", "Hyundai", 2)]
    assert suggested("той") == suggested("njq") == [("make", "Toyota", 1)]
    assert suggested("элан") == [("model", "Hyundai Elantra", 2)]
    assert suggested("бмв х") == [("model", "BMW X5", 3), ("model", "BMW X5 M", 1)]
    assert suggested("бмв с") == []
    assert suggested("дизель бмв х", year_min=2019) == [("model", "BMW X5", 1)]
    assert suggested("кэмри") == [("model", "Toyota Camry", 1), ("generation", "Toyota Camry XV70", 1)]
    assert suggested("камри 7") == [("generation", "Toyota Camry XV70", 1)]
    assert suggested("бмв", limit=2) == [("make", "BMW", 4), ("model", "BMW X5", 3)]
    assert suggested("абракадабра") == []


def test_an_alert_reads_the_names_that_an_operator_has_added(api, db):
    alert = api.post("/me/alerts", json={"q": "грандище"}, headers=ANNA).json()["id"]
    store_file(db, VehicleFile("ours.txt", "make Hyundai\nmodel Grandeur | | грандище"))
    save(db, listing(1))
    assert ids(api, f"/me/alerts/{alert}/matches", ANNA) == [1]
