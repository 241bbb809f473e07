"""The real recordings, from files to cards. One test, so that they are imported once."""

import json
import re

from resources.compression import decompress
from tazzz_assets.cards.verify.reconcile import verify_cards
from tazzz_assets.ingest.importing.importer import import_paths
from tazzz_assets.ingest.reparse import reparse_cars
from tazzz_assets.listings.scripts import has_foreign
from tests.fixtures.cars import car, page, stored_card, unthrottled, value

COMPARED = ("year", "mileage_km", "price", "displacement_cc", "power_hp", "fuel")
MARKS = "SELECT car_id, platform, kind, fact_marks FROM raw_payloads ORDER BY car_id, kind"


def test_the_recordings_become_clean_cards_once(db, shared_data):
    folder = shared_data / "listings"
    report = import_paths(db, [folder])
    assert (report.created, report.rejected, report.waiting) == (21_677, 0, 0)
    of_2023 = "SELECT count(*) FROM parsed_cars WHERE status = 'active' AND last_seen_at < '2024-01-01'"
    assert value(db, f"{of_2023} AND first_seen_at < '2024-01-01'") == value(
        db, "SELECT count(*) FROM parsed_cars WHERE platform = 'avito' AND starts_with(source_id, 'row-')"
    )
    assert {"error_page.html", "empty_page.html"} <= {note.file.rpartition("/")[2] for note in report.skipped}

    for platform, records in json.loads((folder / "expected.json").read_text())["records"].items():
        assert page(db, platform=platform)["items"]
        for expected in records:
            assert any(_matches(db, car_id, expected) for car_id in _candidates(db, platform, expected)), (
                expected
            )

    for feed, full_zstd, site_url, dealer_url in db.execute(
        "SELECT card_feed::text, card_full, site_url, dealer_url"
        " FROM card_projections JOIN parsed_cars ON id = car_id"
    ):
        text = feed + decompress(full_zstd).decode()
        assert not has_foreign(text)
        assert not any(link in text for link in (site_url, dealer_url) if link)
        assert not re.search(r"(?<![\w/-])(\+7|8)[ (-]{0,2}9\d\d[ )-]{0,2}\d{3}[ -]?\d\d[ -]?\d\d", text)

    checked = verify_cards(unthrottled(db))
    assert (checked.checked, checked.mismatched, checked.missing) == (report.created, 0, 0)

    last_rev = value(db, "SELECT max(rev) FROM parsed_cars")
    marks = db.execute(MARKS).fetchall()
    reparsed = reparse_cars(unthrottled(db))
    assert (reparsed.first_rejects, reparsed.updated, reparsed.unchanged) == ([], 0, report.created)
    assert db.execute(MARKS).fetchall() == marks, "a record reads the same without its file"
    assert import_paths(db, [folder]).unchanged == report.created
    assert value(db, "SELECT max(rev) FROM parsed_cars") == last_rev


def _candidates(db, platform, expected):
    source_id = expected.get("vehicle_id", expected["source_id"])
    rows = db.execute(
        "SELECT id FROM parsed_cars WHERE platform = %s AND (source_id = %s OR %s AND price_amount = %s)",
        [platform, source_id, source_id is None, (expected["price"] or {}).get("amount")],
    )
    return [car_id for (car_id,) in rows.fetchall()]


def _matches(db, car_id, expected):
    """Compares what the record stated, and not what its model implies."""
    card, saved = stored_card(db, car_id), car(db, car_id)
    card |= {column: mark.was for column, mark in (saved.derived_facts or {}).items()}
    return (
        all(card[name] == expected[name] for name in COMPARED)
        and (saved.make_original, saved.model_original) == (expected["make"], expected["model"])
        and card["model_year"] == expected.get("model_year", card["model_year"])
        and bool(card["make"] and card["model"])
    )
