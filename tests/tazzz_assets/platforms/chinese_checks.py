"""Checks that the tests of Che168 and DongCheDi share."""

import copy
import csv
import json

import msgspec

from tazzz_assets.enrichment.glossary.vocabulary import shipped_glossary
from tazzz_assets.enrichment.translation.cars import translate_car
from tazzz_assets.listings.errors import BadListing
from tazzz_assets.listings.model import Car, CarFacts, Listing
from tazzz_assets.platforms.adapter import Document

ODD_VALUES = [None, "", "x", "-1", "9" * 5000, "\ue534.5", "²", True, 1e300, float("nan"), [], [1], {"a": {}}]


def read_text(adapter, text):
    records = adapter.read_document(Document("any", text))
    return None if records is None else [records.parse(item) for item in records.items]


def read_json(adapter, value):
    return read_text(adapter, json.dumps(value))


def read_file(adapter, path):
    text = path.read_text("gb18030" if "gb18030" in path.name else "utf-8-sig")
    if path.suffix != ".csv":
        return read_text(adapter, text)
    rows = csv.DictReader(text.splitlines())
    parse = adapter.row_parser(rows.fieldnames, "any")
    return None if parse is None else [parse(row) for row in rows]


def assert_has(listing, **expected):
    assert {field: getattr(listing, field) for field in expected} == expected


def assert_expected_records(adapter, shared_data, cars_by_file):
    labels = json.loads((shared_data / "listings/expected.json").read_text("utf-8"))["records"][adapter.code]
    assert labels
    for label in labels:
        cars = cars_by_file[label["file"].partition("/")[2]]
        (car,) = [car for car in cars if car.source_id == label["source_id"]]
        price = label["price"] or {}
        assert bool(car.is_displacement_nominal) == label.get("displacement_nominal", False)
        assert_has(
            car,
            platform=adapter.code,
            make_original=label["make"],
            model_original=label["model"],
            price_amount=price.get("amount"),
            price_currency=price.get("currency"),
            **{key: label[key] for key in ("year", "model_year", "mileage_km", "displacement_cc")},
            **{key: label[key] for key in ("power_hp", "fuel")},
        )


def assert_ignores_other_platforms(adapter, shared_data):
    paths = [
        path
        for path in (shared_data / "listings").glob("*/**/*")
        if path.suffix in (".json", ".html", ".csv") and adapter.code not in path.parts[-3:]
    ]
    assert paths
    assert [path for path in paths if read_file(adapter, path) is not None] == []


def assert_vocabulary_covers(listings):
    """Checks that the glossary has all colours, cities, options and inspection terms, and 97% of trims."""
    missing = []
    for listing in listings:
        car = Car(**{field: getattr(listing, field) for field in CarFacts.__struct_fields__})
        translate_car(car, shipped_glossary())
        missing.append(car.untranslated_terms or [])
    owed = ("color:", "city:", "option:", "inspection:")
    assert {term for terms in missing for term in terms if term.startswith(owed)} == set()
    assert sum(any(term.startswith("trim:") for term in terms) for terms in missing) <= 0.03 * len(missing)
    bodies = {listing.body_type for listing in listings if listing.body_type}
    assert [body for body in bodies if shipped_glossary().get("body", body) is None] == []


def assert_mutations_are_read_or_rejected(parse, record, values=ODD_VALUES):
    """Replaces each part of the record by each odd value, and expects a typed listing or `BadListing`."""
    rejected = 0
    for value in values:
        for mutant in _mutants(record, value):
            try:
                listing = parse(mutant)
            except BadListing:
                rejected += 1
            else:
                assert msgspec.json.decode(msgspec.json.encode(listing), type=Listing) == listing
    assert rejected


def _mutants(record, value):
    if isinstance(record, dict | list):
        for key in record if isinstance(record, dict) else range(len(record)):
            for part in (value, *_mutants(record[key], value)):
                mutant = copy.copy(record)
                mutant[key] = part
                yield mutant
