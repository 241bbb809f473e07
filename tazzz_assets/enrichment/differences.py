"""What a change of the glossary means for one car."""

from collections.abc import Sequence
from copy import copy

from tazzz_assets.enrichment.derivation import derive_terms
from tazzz_assets.enrichment.glossary import Glossary
from tazzz_assets.enrichment.grades import canonical_trim
from tazzz_assets.enrichment.write_back import TERM_COLUMNS, as_typed, foreign_columns, write_back
from tazzz_assets.listings.derived import apply_corrections
from tazzz_assets.listings.model import Car

_DERIVED = (*TERM_COLUMNS, "body_class", "corrections")
COLUMNS = (*_DERIVED, "untranslated_terms")


def retranslated(car: Car, glossaries: Sequence[Glossary]) -> Car:
    """A copy with the last glossary's results, in only those columns on which the glossaries disagree."""
    results = [_derived(car, glossary) for glossary in glossaries]
    typed = as_typed(car, _notes(car).difference(*map(_notes, results)))
    if typed_columns := foreign_columns(typed):
        results = [_with_typed(typed, typed_columns, glossary) for glossary in glossaries]
    *earlier, latest = results
    after = copy(car)
    if all(result == latest for result in earlier):
        return after
    for column in _DERIVED:
        if any(getattr(result, column) != getattr(latest, column) for result in earlier):
            setattr(after, column, getattr(latest, column))
    if any(_notes(result) != _notes(latest) for result in earlier):
        notes = _notes(car).difference(*map(_notes, earlier)) | _notes(latest)
        after.untranslated_terms = sorted(notes) or None
    apply_corrections(after)
    return after


def _derived(car: Car, glossary: Glossary) -> Car:
    result = copy(car)
    derive_terms(result, glossary)
    return result


def _with_typed(typed: Car, columns: Sequence[str], glossary: Glossary) -> Car:
    """Foreign script that was typed into a column stands in for that column's source."""
    result, written = _derived(typed, glossary), copy(typed)
    written.untranslated_terms = result.untranslated_terms
    write_back(written, glossary)
    for column in (*columns, "untranslated_terms"):
        setattr(result, column, getattr(written, column))
    if "trim_ru" in columns:
        result.trim_canonical = canonical_trim(glossary, result.trim_ru)
    return result


def _notes(car: Car) -> set[str]:
    return set(car.untranslated_terms or ())
