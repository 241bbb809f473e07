"""Untranslated terms: replacing foreign script typed into a column, and listing the glossary's gaps."""

from collections.abc import Callable, Collection
from copy import copy
from functools import partial
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from resources.db.connections import Connection
from resources.db.queries import fetch_rows
from tazzz_assets.enrichment.glossary.store import current_glossary
from tazzz_assets.enrichment.glossary.vocabulary import Domain, Glossary
from tazzz_assets.enrichment.translation.cars import encoded_url
from tazzz_assets.enrichment.translation.names import resolve_names
from tazzz_assets.enrichment.translation.sheet_terms import translate_value
from tazzz_assets.enrichment.translation.terms import translate_term
from tazzz_assets.listings.model import Car, Finding, InspectionReport
from tazzz_assets.listings.scripts import has_foreign, romanise
from tazzz_assets.listings.storage import decode_cars

# The make comes first, since the model is looked up under it.
TERM_COLUMNS = {
    "make": Domain.MAKE,
    "model": Domain.MODEL,
    "generation_ru": Domain.TRIM,
    "trim_ru": Domain.TRIM,
    "trim_canonical": Domain.TRIM,
    "color_ru": Domain.COLOR,
    "city_ru": Domain.CITY,
    "options_ru": Domain.OPTION,
    "inspection_ru": Domain.INSPECTION,
    "diagnosis_ru": Domain.INSPECTION,
}
PROSE_COLUMNS = ("description_ru", "inspection_comment_ru", "diagnosis_comment_ru")

_MISSING = """
SELECT count(*) OVER () AS total, term, count(*) AS cars, min(id) AS example_id
FROM parsed_cars, unnest(untranslated_terms) AS term
WHERE split_part(term, ':', 1) = ANY(%s)
GROUP BY term
ORDER BY count(*) DESC, term
LIMIT %s
"""


def write_back(car: Car, glossary: Glossary) -> None:
    """Replaces each foreign term with its translation, or else romanises it and lists it as untranslated."""
    notes = set(car.untranslated_terms or ())

    def written(domain: Domain, text: str) -> str:
        if not has_foreign(text):
            return text
        translation = _translation(glossary, domain, text, car.make)
        if translation is None:
            notes.add(f"{domain}:{text}")
            return romanised(text)
        return translation

    for column in foreign_columns(car):
        setattr(car, column, _converted(getattr(car, column), partial(written, TERM_COLUMNS[column])))
    car.untranslated_terms = sorted(notes) or None


def romanise_prose(car: Car) -> None:
    for column in PROSE_COLUMNS:
        if text := getattr(car, column):
            setattr(car, column, romanise(text))
    for column in ("inspection_ru", "diagnosis_ru"):
        if report := getattr(car, column):
            comment, photos = report.comment and romanise(report.comment), map(encoded_url, report.photos)
            setattr(car, column, replace(report, comment=comment, photos=list(photos)))


def as_typed(car: Car, notes: Collection[str]) -> Car:
    """Returns a copy in which the terms that were romanised under these notes are in their own script."""
    typed = copy(car)
    for note in notes:
        domain, _, term = note.partition(":")
        for column in columns_of(domain):
            setattr(typed, column, _converted(getattr(typed, column), partial(_restored, term)))
    return typed


def foreign_columns(car: Car) -> list[str]:
    return [column for column in TERM_COLUMNS if has_foreign("".join(_terms_in(getattr(car, column))))]


def columns_of(domain: str) -> list[str]:
    return [column for column, own in TERM_COLUMNS.items() if own == domain]


def shown_terms(car: Car, domain: str) -> list[str]:
    return [term for column in columns_of(domain) for term in _terms_in(getattr(car, column))]


def romanised(term: str) -> str:
    """Romanises a term as the card's guard does."""
    return " ".join(romanise(term).split())


def _translation(glossary: Glossary, domain: Domain, text: str, make: str | None) -> str | None:
    if domain is Domain.MAKE:
        names = resolve_names(glossary, text, None)
        return None if names.missing else names.make or ""
    if domain is Domain.MODEL:
        names = resolve_names(glossary, make, text)
        return None if names.missing else names.model or ""
    translation = translate_term(glossary, domain, text)
    return None if translation.missing else translation.text


def _restored(term: str, text: str) -> str:
    return term if text == romanised(term) else text


def _terms_in(value: str | list[str] | InspectionReport | None) -> list[str]:
    if isinstance(value, InspectionReport):
        return [term for each in value.findings for term in (each.section, each.item, each.result) if term]
    return [value] if isinstance(value, str) else value or []


def _converted(value: str | list[str] | InspectionReport | None, convert: Callable[[str], str]) -> Any:
    if isinstance(value, InspectionReport):
        findings = [
            Finding(
                each.section and convert(each.section),
                convert(each.item),
                convert(each.result),
                each.is_defect,
            )
            for each in value.findings
        ]
        return replace(value, findings=findings)
    if isinstance(value, list):
        return list(map(convert, value))
    return value and convert(value)


class MissingTerm(Struct):
    domain: str
    term: str
    shown_as: str
    cars: int
    translation: str = ""  # The operator fills this in and imports it.


def missing_terms(conn: Connection, limit: int) -> tuple[int, list[MissingTerm]]:
    """Returns how many terms are untranslated, and the most frequent of them."""
    rows = fetch_rows(conn, _MISSING, [[domain.value for domain in Domain], limit])
    examples = {car.id: car for car in decode_cars(conn, [row.example_id for row in rows])}
    glossary = current_glossary(conn)
    terms = []
    for row in rows:
        domain, _, term = row.term.partition(":")
        shown = _shown(glossary, Domain(domain), term, examples.get(row.example_id))
        terms.append(MissingTerm(domain, term, shown, row.cars))
    return (rows[0].total if rows else 0), terms


def is_fallback_text(glossary: Glossary, domain: Domain, term: str, text: str) -> bool:
    """Returns whether the text is what cards show for want of a translation."""
    # A model is shown without the make in front of it.
    is_model_name = domain is Domain.MODEL and romanised(term).lower().endswith(text.lower())
    return is_model_name or text in _fallback_texts(glossary, domain, term)


def _fallback_texts(glossary: Glossary, domain: Domain, term: str) -> tuple[str, str]:
    """Returns what is shown for a source's term, with known parts translated, and for a typed one."""
    if domain is Domain.SPEC_VALUE:
        return translate_value(glossary, term).text, romanised(term)
    return translate_term(glossary, domain, term).text, romanised(term)


def _shown(glossary: Glossary, domain: Domain, term: str, car: Car | None) -> str:
    shown = shown_terms(car, domain) if car else []
    if shown and domain in (Domain.MAKE, Domain.MODEL):
        return shown[0]
    from_source, typed = _fallback_texts(glossary, domain, term)
    return typed if typed in shown and from_source not in shown else from_source
