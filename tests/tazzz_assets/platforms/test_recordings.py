"""The adapters of mobile.de, Avito and Drom, on recorded files."""

import csv
import json
from contextlib import suppress

import msgspec
import pytest

from tazzz_assets.listings.errors import BadListing
from tazzz_assets.listings.model import Listing
from tazzz_assets.platforms.adapter import Document
from tazzz_assets.platforms.registry import REGISTRY

pytestmark = pytest.mark.slow

PLATFORMS = ("mobile_de", "avito", "drom")
# File -> distinct cars, rejected records.
FILES = {
    "mobile_de/search/page_001.html": (20, 0),
    "mobile_de/feed.csv": (750, 0),
    "avito/detail/2010446485.html": (1, 0),
    "avito/detail/2018986969.html": (1, 0),
    "avito/export.csv": (11_821, 0),
    "drom/export.csv": (20, 0),
    "drom/export_bmw.csv": (698, 2),  # Two rows hold nothing but their number.
}
WRONG_TEXTS = [
    "",
    "-",
    "?",
    "км",
    "0",
    "-1",
    "1e999",
    "٣",
    "²",
    "\ue000",
    "[",
    "[[]]",
    "9" * 5000,
    "[" * 5000,
]
WRONG_VALUES = [*WRONG_TEXTS, None, True, -1, 1.5, float("inf"), [], [None], {}, {"a": {}}]


def records_of(path):
    adapter = REGISTRY.get(next(part for part in path.parts[::-1] if part in PLATFORMS))
    if path.suffix == ".html":
        return adapter.read_document(Document("renamed", path.read_text(encoding="utf-8")))
    with path.open(encoding="utf-8", newline="") as file:
        table = csv.DictReader(file, delimiter="|" if path.name == "feed.csv" else ",")
        return list(table), adapter.row_parser(table.fieldnames, path.name)


def parse_or_none(parse, item):
    with suppress(BadListing):
        return parse(item)
    return None


def mutations(value, wrong_values):
    """Yields copies of a record with one part, at any depth, replaced."""
    if isinstance(value, dict):
        for key, part in value.items():
            yield from ({**value, key: other} for other in [*wrong_values, *mutations(part, wrong_values)])
    elif isinstance(value, list) and value:
        yield from ([other] for other in [*wrong_values, *mutations(value[0], wrong_values)])


@pytest.fixture(scope="module")
def parsed(shared_data):
    files = {name: records_of(shared_data / "listings" / name) for name in FILES}
    return {name: [parse_or_none(parse, item) for item in items] for name, (items, parse) in files.items()}


def test_every_file_gives_all_its_cars(parsed):
    counts = {
        name: (len({car.source_id for car in cars if car}), cars.count(None)) for name, cars in parsed.items()
    }
    assert counts == FILES


@pytest.mark.parametrize("platform", PLATFORMS)
def test_the_expected_records_come_out_right(parsed, shared_data, platform):
    labelled = json.loads((shared_data / "listings" / "expected.json").read_bytes())["records"][platform]
    assert labelled
    for label in labelled:
        cars = parsed[label["file"]]
        if "line" in label:
            car = cars[label["line"] - 2]
        else:
            car = next(car for car in cars if car.source_id == label["source_id"])
        found = {
            "make": car.make_original,
            "model": car.model_original,
            "price": {"amount": car.price_amount, "currency": car.price_currency},
            "displacement_nominal": car.is_displacement_nominal,
        } | {
            name: getattr(car, name) for name in ("year", "mileage_km", "displacement_cc", "power_hp", "fuel")
        }
        assert found == {name: label.get(name) for name in found}


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_record_is_rejected_or_read_with_the_right_types(shared_data, name):
    items, parse = records_of(shared_data / "listings" / name)
    damaged = mutations(items[0], WRONG_TEXTS if name.endswith(".csv") else WRONG_VALUES)
    cars = [parse_or_none(parse, item) for item in damaged]
    assert None in cars
    for car in filter(None, cars):
        assert msgspec.json.decode(msgspec.json.encode(car), type=Listing) == car


def test_no_file_of_another_platform_is_claimed(shared_data):
    pages = list((shared_data / "listings").rglob("*.html"))
    assert pages
    for path in pages:
        document = Document(path.name, path.read_text(encoding="utf-8", errors="replace"))
        for platform in set(PLATFORMS) - set(path.parts):
            assert REGISTRY.get(platform).read_document(document) is None
