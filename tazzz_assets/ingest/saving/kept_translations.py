"""Translations that came with a car. They are corrections that last only as long as their source."""

import msgspec

from tazzz_assets.listings.model import Car, Correction

# What the glossary would overwrite, with its source. The trigger forget_outdated_translations lists the
# same pairs, for writers other than saving.
TERM_SOURCES = {
    f"{source}_ru": source
    for source in ("generation", "trim", "color", "city", "options", "inspection", "diagnosis")
}


def keep_translation(car: Car, column: str, value: object) -> None:
    """Keeps the value as the column's translation. None gives the column back to the glossary."""
    corrections = {name: each for name, each in (car.corrections or {}).items() if name != column}
    if value is not None:
        corrections[column] = Correction(msgspec.json.decode(msgspec.json.encode(value)))
    car.corrections = corrections or None
    setattr(car, column, value)


def forget_outdated_translations(car: Car, stored: Car) -> None:
    for column in TERM_SOURCES.keys() & (car.corrections or {}).keys():
        was, is_now = (getattr(each, TERM_SOURCES[column]) for each in (stored, car))
        # A translation that came without its source is believed to be of the first one that comes.
        if was is not None and not says_the_same(was, is_now):
            keep_translation(car, column, None)


def says_the_same(one: object, other: object) -> bool:
    """Compares two values but for spacing and the order of options, in which two readers differ."""
    if isinstance(one, str) and isinstance(other, str):
        return one.split() == other.split()
    if isinstance(one, list) and isinstance(other, list):
        return set(one) == set(other)
    return one == other
