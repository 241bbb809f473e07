"""What the glossary lacks, as the stored cars show it."""

from msgspec import Struct

from resources.db.connections import Connection
from resources.db.queries import fetch_rows
from tazzz_assets.enrichment.glossary.store import current_glossary
from tazzz_assets.enrichment.glossary.vocabulary import Domain, Glossary
from tazzz_assets.enrichment.translation.sheet_terms import translate_value
from tazzz_assets.enrichment.translation.terms import translate_term
from tazzz_assets.enrichment.translation.write_back import romanised, shown_terms
from tazzz_assets.listings.model import Car
from tazzz_assets.listings.storage import decode_cars

_MISSING = """
SELECT count(*) OVER () AS total, term, count(*) AS cars, min(id) AS example_id
FROM parsed_cars, unnest(untranslated_terms) AS term
WHERE split_part(term, ':', 1) = ANY(%s)
GROUP BY term
ORDER BY count(*) DESC, term
LIMIT %s
"""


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


def is_stand_in(glossary: Glossary, domain: Domain, term: str, text: str) -> bool:
    """Returns whether the text is what cards show for want of a translation."""
    # A model is shown without the make in front of it.
    is_model_name = domain is Domain.MODEL and romanised(term).lower().endswith(text.lower())
    return is_model_name or text in _stand_ins(glossary, domain, term)


def _stand_ins(glossary: Glossary, domain: Domain, term: str) -> tuple[str, str]:
    """Returns what is shown for a source's term, with known parts translated, and for a typed one."""
    if domain is Domain.SPEC_VALUE:
        return translate_value(glossary, term).text, romanised(term)
    return translate_term(glossary, domain, term).text, romanised(term)


def _shown(glossary: Glossary, domain: Domain, term: str, car: Car | None) -> str:
    shown = shown_terms(car, domain) if car else []
    if shown and domain in (Domain.MAKE, Domain.MODEL):
        return shown[0]
    from_source, typed = _stand_ins(glossary, domain, term)
    return typed if typed in shown and from_source not in shown else from_source
