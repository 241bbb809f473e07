"""Two rules for every writer: a derived value is cleared when its source changes, and a correction wins.

This module alone decides what a save makes stale. The triggers `forget_outdated_*` do the same for a
change that is not a save, such as SQL typed by hand, and a test holds them to these tables.
"""

import operator
from collections.abc import Collection
from copy import copy

import msgspec

from tazzz_assets.listings.model import Car, Correction

COLUMN_TYPES = {field.name: field.type for field in msgspec.structs.fields(Car)}

# The stated facts that the table of vehicles may fill in or overrule.
IMPLIED_COLUMNS = (
    *("fuel", "hybrid_kind", "hybrid_fuel", "displacement_cc", "is_displacement_nominal", "power_30min_hp"),
)
# The columns that `derived_facts` may mark.
MARKED_COLUMNS = (*IMPLIED_COLUMNS, "body_class")
_ENGINE_SOURCES = (
    "make",
    "model",
    "trim",
    "year",
    "model_year",
    "fuel",
    "displacement_cc",
    "power_hp",
    "engines",
)
# Enrichers fill these columns later, so a save can only clear them. Each is listed with its sources.
ENRICHED_SOURCES = {
    "description_ru": ("description",),
    "inspection_comment_ru": ("inspection",),
    "diagnosis_comment_ru": ("diagnosis",),
    "images_local_json": ("photos",),
    "estimated_power_hp": _ENGINE_SOURCES,
    "estimated_displacement_cc": _ENGINE_SOURCES,
}
# A save fills these columns from the glossary, unless a translation came with the car and was kept.
TERM_SOURCES = {
    f"{source}_ru": source
    for source in ("generation", "trim", "color", "city", "options", "inspection", "diagnosis")
}


def forget_outdated_enrichments(car: Car, stored: Car) -> None:
    """Clears the enriched columns whose sources differ from the stored car's, unless they are corrected.

    Call it after the glossary has named the car, since the make and the model are among the sources.
    """
    for column, sources in ENRICHED_SOURCES.items():
        # A change of spacing alone is not worth another call to the language model.
        is_same = says_the_same if column == "description_ru" else operator.eq
        is_current = all(is_same(getattr(car, source), getattr(stored, source)) for source in sources)
        if not is_current and column not in (car.corrections or ()):
            setattr(car, column, None)


def forget_outdated_translations(car: Car, stored: Car) -> None:
    """Drops the kept translations whose sources have changed. Call it before the glossary fills them."""
    for column in TERM_SOURCES.keys() & (car.corrections or {}).keys():
        was, is_now = (getattr(each, TERM_SOURCES[column]) for each in (stored, car))
        # A translation that came without its source is taken to be of the first source that comes.
        if was is not None and not says_the_same(was, is_now):
            keep_translation(car, column, None)


def keep_translation(car: Car, column: str, value: object) -> None:
    """Keeps a translation as a correction that lasts as long as its source. None drops it."""
    corrections = {name: each for name, each in (car.corrections or {}).items() if name != column}
    if value is not None:
        corrections[column] = Correction(msgspec.json.decode(msgspec.json.encode(value)))
    car.corrections = corrections or None
    setattr(car, column, value)


def says_the_same(one: object, other: object) -> bool:
    """Compares two values but for spacing and the order of options, in which two readers differ."""
    if isinstance(one, str) and isinstance(other, str):
        return one.split() == other.split()
    if isinstance(one, list) and isinstance(other, list):
        return set(one) == set(other)
    return one == other


def apply_corrections(car: Car) -> None:
    for column, correction in (car.corrections or {}).items():
        setattr(car, column, msgspec.convert(correction.value, COLUMN_TYPES[column]))


def lift_corrections(car: Car, columns: Collection[str] = COLUMN_TYPES) -> None:
    """Puts the platform's values back, for a writer that goes on to `restore_corrections`."""
    for column, correction in (car.corrections or {}).items():
        if column in columns:
            setattr(car, column, msgspec.convert(correction.was, COLUMN_TYPES[column]))


def lift_derived_facts(car: Car) -> None:
    """Puts the stated values in place of the implied ones. One that was changed since counts as stated."""
    for column, mark in (car.derived_facts or {}).items():
        if column in MARKED_COLUMNS and getattr(car, column) == mark.value:
            setattr(car, column, msgspec.convert(mark.was, COLUMN_TYPES[column]))
    car.derived_facts = None


def restore_derived_facts(car: Car, stored: Car) -> None:
    """Undoes `lift_derived_facts` unless a stated value has changed, so that no car seems changed by it."""
    if car.derived_facts is None and stored.derived_facts:
        lifted = copy(stored)
        lift_derived_facts(lifted)
        if all(getattr(car, column) == getattr(lifted, column) for column in MARKED_COLUMNS):
            for column in (*MARKED_COLUMNS, "derived_facts"):
                setattr(car, column, getattr(stored, column))


def lift_sheet_figures(car: Car) -> None:
    """Puts the car's own values in place of its sheet's, which saving gives again.

    Lift the corrections first. A value that somebody has changed since it was taken is the car's own.
    """
    if car.taken_from_sheet is None:
        return
    taken, car.taken_from_sheet = car.taken_from_sheet.columns, None
    changed = {column for column, each in taken.items() if getattr(car, column) != each.value}
    if "displacement_cc" in changed:
        changed.add("is_displacement_nominal")
    for column in taken.keys() - changed:
        setattr(car, column, msgspec.convert(taken[column].was, COLUMN_TYPES[column]))


def restore_corrections(car: Car, columns: Collection[str] = COLUMN_TYPES) -> None:
    """Applies all corrections, after noting what `columns` hold as the values that a reset brings back."""
    corrections = dict(car.corrections or {})
    for column, correction in corrections.items():
        stated = getattr(car, column)
        # Compared as typed, since 1.5 and 1.50 are one price.
        if column in columns and stated != msgspec.convert(correction.was, COLUMN_TYPES[column]):
            corrections[column] = Correction(correction.value, msgspec.to_builtins(stated))
    car.corrections = corrections or None
    apply_corrections(car)
