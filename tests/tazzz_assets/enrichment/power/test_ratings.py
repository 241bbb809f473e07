from collections import Counter

import pytest

from tazzz_assets.enrichment.glossary.catalogue import BadGlossary, read_rows
from tazzz_assets.enrichment.glossary.vocabulary import shipped_glossary
from tazzz_assets.enrichment.power.engines import engine_of
from tazzz_assets.enrichment.power.estimator import estimate_displacement_cc, estimate_power
from tazzz_assets.enrichment.power.ratings import TABLE, ratings_of, read_ratings
from tazzz_assets.listings.model import Car


def engine(name, year, trim, **facts):
    make, model = name.split(" ", 1)
    facts = {"make": make, "model": model, "year": year, "trim": trim, "country": "KR"} | facts
    return engine_of(Car(platform="tazzz", source_id="1", **facts))


def estimate(name, year, trim, evidence=(), **facts):
    return estimate_power(
        engine(name, year, trim, **facts), Counter(evidence), ratings_of(*name.split(" ", 1))
    )


@pytest.mark.parametrize(
    ("name", "year", "trim", "fuel", "expected_hp"),
    [
        ("Genesis GV80", 2023, "2.5T 가솔린 AWD", None, 304),
        ("Genesis G80", 2018, "3.3 GDI AWD 럭셔리", None, 282),
        ("Genesis G80", 2018, "3.3 T-GDI 스포츠", None, 370),
        ("Kia Carnival", 2023, "G3.5 7인승", None, 294),
        ("Kia Carnival", 2021, "D2.2 9인승", None, 202),
        ("Kia Carnival", 2019, "9인승 럭셔리", "diesel", 202),
        ("Kia K5", 2022, "1.6 터보", "petrol", 180),
        ("Kia K5", 2022, "2.0 노블레스", "petrol", 160),
        ("Kia K5", 2022, "2.0 LPi", None, 146),
        ("Hyundai Grandeur", 2014, "HG300 익스클루시브", "petrol", 270),
        ("Hyundai Santa Fe", 2014, "e-VGT 2.0", None, 184),
        ("BMW X6", 2022, "xDrive40i", None, 340),
        pytest.param("Genesis G80", 2018, "3.3 럭셔리", "petrol", None, id="turbo unknown"),
        pytest.param("Kia K5", 2020, "2.0", "petrol", None, id="two generations"),
        pytest.param("Kia K5", 2022, "노블레스", "petrol", None, id="two sizes"),
        pytest.param("Kia K5", 2022, "2.0", None, None, id="fuel unknown"),
        pytest.param("Kia K5", 2022, "2.0 하이브리드", "petrol", None, id="hybrid"),
        pytest.param("Kia K5", 2009, "2.0", "petrol", None, id="year not listed"),
        pytest.param("Hyundai Veloster", 2020, "2.0 N", "petrol", None, id="rating not sure"),
        pytest.param("BMW X6", 2022, "M50i", "petrol", None, id="badge not listed"),
        pytest.param("BMW X6", 2022, "3.0", "petrol", None, id="no badge"),
    ],
)
def test_a_car_gets_the_one_rating_that_fits(name, year, trim, fuel, expected_hp):
    assert estimate(name, year, trim, fuel=fuel) == expected_hp


def test_the_rating_that_gives_the_power_gives_the_size():
    carnival = engine("Kia Carnival", 2019, "9인승 럭셔리", fuel="diesel")
    assert estimate_displacement_cc(carnival, 202, Counter(), ratings_of("Kia", "Carnival")) == 2200
    x6 = engine("BMW X6", 2022, "xDrive40i")
    assert estimate_displacement_cc(x6, 340, Counter(), ratings_of("BMW", "X6")) == 3000


def test_ratings_hold_in_korea_only():
    assert [estimate("BMW X6", 2022, "xDrive40i", country=each) for each in ("KR", "DE")] == [340, None]


@pytest.mark.parametrize(
    ("country", "year", "power_hp", "cars", "expected_hp"),
    [
        pytest.param("KR", 2022, 245, 2, 245, id="cars at home win"),
        pytest.param("KR", 2022, 245, 1, None, id="one car at home refutes"),
        pytest.param("KR", 2022, 261, 1, 265, id="one car at home agrees"),
        pytest.param("CN", 2022, 224, 50, 265, id="cars abroad lose"),
        pytest.param("CN", 2021, 224, 50, None, id="cars abroad settle no doubt"),
        pytest.param("CN", 2017, 224, 50, 224, id="cars abroad fill a gap"),
    ],
)
def test_a_rating_ranks_between_cars_at_home_and_abroad(country, year, power_hp, cars, expected_hp):
    evidence = {(engine("Audi A6", year, "45 TFSI", country=country), power_hp): cars}
    assert estimate("Audi A6", year, "45 TFSI", evidence) == expected_hp


def test_every_model_is_named_as_the_catalogue_names_it():
    known = {
        each.model[:2] for spellings in shipped_glossary().catalogue.models.values() for each in spellings
    }
    named = {(make, model) for _, (make, models, *_) in read_rows(TABLE, 6) for model in models.split(", ")}
    assert len(named) > 50
    assert named - known == set()


@pytest.mark.parametrize(
    "cells", ["hybrid\t2.0\t2020-2021\t150", "petrol\t2,0\t2020-2021\t150", "petrol\t2.0\t2021-2020\t150"]
)
def test_a_bad_row_is_named(tmp_path, cells):
    path = tmp_path / "ratings.tsv"
    path.write_text(f"# A comment.\nKia\tK5\t{cells}\n")
    with pytest.raises(BadGlossary, match=r"ratings\.tsv:2: expected"):
        read_ratings(path)
