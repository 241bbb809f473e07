"""The shipped glossary against the real recordings. `pytest -s` prints the coverage."""

from collections import defaultdict

import msgspec
import pytest

from tazzz_assets.enrichment.glossary.vocabulary import shipped_glossary
from tazzz_assets.enrichment.translation.cars import classify_body, translate_car
from tazzz_assets.listings.codes import RecordKind
from tazzz_assets.listings.model import Car, CarFacts
from tazzz_assets.listings.scripts import has_foreign
from tazzz_assets.vehicles.model import name_key

PLATFORMS = ["encar", "kbchachacha", "che168", "dongchedi", "mobile_de", "avito", "drom"]
ADVERTS = {RecordKind.SEARCH, RecordKind.EXPORT, RecordKind.DETAIL}
SHOWN = ["make", "model", *(name for name in Car.__struct_fields__ if name.endswith("_ru"))]


@pytest.fixture(scope="module")
def records(recorded_listings):
    """(the record's kind, its translated car)"""
    cars = [
        Car(**{name: getattr(row, name) for name in CarFacts.__struct_fields__}) for row in recorded_listings
    ]
    for car in cars:
        translate_car(car, shipped_glossary())
    return [(listing.kind, car) for listing, car in zip(recorded_listings, cars, strict=True)]


@pytest.fixture(scope="module")
def cars(records):
    return list({(car.platform, car.source_id): car for kind, car in records if kind in ADVERTS}.values())


def is_catalogued(car):
    """Stricter than "has a name": what was romanised or passed through does not count."""
    spellings = shipped_glossary().catalogue.models.get(name_key(car.model or ""), [])
    return any((spelling.model.make, spelling.model.name) == (car.make, car.model) for spelling in spellings)


@pytest.mark.parametrize("platform", PLATFORMS)
def test_99_percent_keep_a_recognisable_make_and_model(cars, platform):
    own = [car for car in cars if car.platform == platform]
    named = sum(map(is_catalogued, own))
    whole = sum(car.untranslated_terms is None for car in own)
    bodies = sum(classify_body(car, shipped_glossary()) is not None for car in own)
    print(
        f"\n{platform}: {len(own)} cars, {named} named, {whole} fully translated, {bodies} with a body class"
    )
    trims, grades = (sum(bool(getattr(car, name)) for car in own) for name in ("trim_ru", "trim_canonical"))
    print(f"{trims} with a trim, {grades} of them with a grade")
    assert len(own) > 50
    assert named >= 0.99 * len(own)


def test_a_name_is_spelled_one_way(cars):
    spellings = defaultdict(set)
    for car in cars:
        spellings[name_key(car.make or "")].add(car.make)
        spellings[name_key(car.make or ""), name_key(car.model or "")].add(car.model)
    assert [names for names in spellings.values() if len(names) > 1] == []


@pytest.mark.parametrize(
    ("make", "model", "platforms"),
    [
        ("BMW", "5 Series", {"encar", "kbchachacha", "che168", "dongchedi", "mobile_de", "drom"}),
        ("Mercedes-Benz", "E-Class", {"encar", "kbchachacha", "che168", "dongchedi", "mobile_de"}),
        ("Audi", "A6", {"encar", "che168", "dongchedi", "mobile_de", "avito", "drom"}),
        ("Hyundai", "Grandeur", {"encar", "kbchachacha"}),
    ],
)
def test_one_filter_finds_a_model_on_every_platform_that_has_it(cars, make, model, platforms):
    assert {car.platform for car in cars if (car.make, car.model) == (make, model)} == platforms


def test_no_record_shows_foreign_script(records):
    shown = (msgspec.json.encode([getattr(car, name) for name in SHOWN]).decode() for _, car in records)
    assert [text for text in shown if has_foreign(text)] == []
