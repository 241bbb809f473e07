"""A save and the triggers agree on what a change makes stale."""

import pytest
from msgspec.structs import replace

from tazzz_assets.listings.codes import Fuel
from tazzz_assets.listings.derived import (
    ENRICHED_SOURCES,
    TERM_SOURCES,
    forget_outdated_enrichments,
    forget_outdated_translations,
    keep_translation,
)
from tazzz_assets.listings.model import Car, Engine, InspectionReport
from tazzz_assets.listings.storage import decode_cars, insert_cars, update_cars

REPORTS = InspectionReport(comment="one"), InspectionReport(comment="two")
# Each column has a value before and after a change. The mileage is the source of nothing.
CHANGES = {
    **dict.fromkeys(("make", "model", "generation", "trim", "color", "city", "description"), ("one", "two")),
    **dict.fromkeys(("year", "model_year", "displacement_cc", "power_hp", "mileage_km"), (2000, 2001)),
    **dict.fromkeys(("options", "photos"), (["one"], ["two"])),
    **dict.fromkeys(("inspection", "diagnosis"), REPORTS),
    "fuel": (Fuel.PETROL, Fuel.DIESEL),
    "engines": (None, [Engine(fuel=Fuel.DIESEL)]),
}
DERIVED = (*ENRICHED_SOURCES, *TERM_SOURCES, "corrections")


def enriched_car():
    car = Car(
        platform="encar",
        source_id="1",
        **{column: before for column, (before, _) in CHANGES.items()},
        **dict.fromkeys(("description_ru", "inspection_comment_ru", "diagnosis_comment_ru"), "один"),
        images_local_json={"one": "/photos/one.jpg"},
        estimated_power_hp=150,
        estimated_displacement_cc=2000,
    )
    for column, source in TERM_SOURCES.items():
        keep_translation(car, column, getattr(car, source))
    return car


def saved_over(stored, **changes):
    car = replace(stored, **changes)
    forget_outdated_translations(car, stored)
    forget_outdated_enrichments(car, stored)
    return car


def test_every_source_is_tried():
    assert set(TERM_SOURCES.values()).union(*ENRICHED_SOURCES.values()) <= CHANGES.keys()


@pytest.mark.parametrize("source", CHANGES)
def test_the_triggers_clear_what_a_save_clears(db, source):
    stored, change = enriched_car(), {source: CHANGES[source][1]}
    insert_cars(db, [stored])
    update_cars(db, [replace(stored, **change)], [source])
    (by_trigger,), by_save = decode_cars(db, [stored.id]), saved_over(stored, **change)
    assert [getattr(by_trigger, each) for each in DERIVED] == [getattr(by_save, each) for each in DERIVED]


def test_a_description_that_is_only_spaced_anew_keeps_its_translation():
    assert saved_over(enriched_car(), description=" one\n").description_ru == "один"
