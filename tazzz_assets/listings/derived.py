"""Two rules for every writer: a derived value is cleared when its source changes, and a correction wins."""

from collections.abc import Collection

import msgspec

from tazzz_assets.listings.model import Car, Correction

_ENGINE_SOURCES = ("make", "model", "trim", "year", "model_year", "fuel", "displacement_cc", "power_hp")
# The columns that saving cannot derive, with their sources. The triggers forget_outdated_* do the
# same for other writers.
SOURCES = {
    "description_ru": ("description",),
    "inspection_comment_ru": ("inspection",),
    "diagnosis_comment_ru": ("diagnosis",),
    "images_local_json": ("photos",),
    "estimated_power_hp": _ENGINE_SOURCES,
    "estimated_displacement_cc": _ENGINE_SOURCES,
}
COLUMN_TYPES = {field.name: field.type for field in msgspec.structs.fields(Car)}


def forget_outdated(car: Car, stored: Car) -> None:
    """Clears the derived columns whose sources differ from the stored car's, unless they are corrected."""
    for column, sources in SOURCES.items():
        is_outdated = any(getattr(car, source) != getattr(stored, source) for source in sources)
        if is_outdated and column not in (car.corrections or ()):
            setattr(car, column, None)


def apply_corrections(car: Car) -> None:
    for column, correction in (car.corrections or {}).items():
        setattr(car, column, msgspec.convert(correction.value, COLUMN_TYPES[column]))


def lift_corrections(car: Car, columns: Collection[str] = COLUMN_TYPES) -> None:
    """Puts the platform's values back, for a writer that goes on to `restore_corrections`."""
    for column, correction in (car.corrections or {}).items():
        if column in columns:
            setattr(car, column, msgspec.convert(correction.was, COLUMN_TYPES[column]))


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
