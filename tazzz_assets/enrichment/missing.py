"""What the glossary lacks, as the stored cars show it."""

from msgspec import Struct

from resources.database import Connection
from tazzz_assets.enrichment.romanise import romanise

_MISSING = """
SELECT count(*) OVER (), term, count(*)
FROM parsed_cars, unnest(untranslated_terms) AS term
GROUP BY term
ORDER BY count(*) DESC, term
LIMIT %s
"""


class MissingTerm(Struct):
    domain: str
    term: str
    shown_as: str
    cars: int


def missing_terms(conn: Connection, limit: int) -> tuple[int, list[MissingTerm]]:
    """How many there are, and the most frequent."""
    rows = conn.execute(_MISSING, [limit]).fetchall()
    parts = ((*tagged.partition(":")[::2], cars) for _, tagged, cars in rows)
    terms = [MissingTerm(domain, term, romanise(term), cars) for domain, term, cars in parts]
    return (rows[0][0] if rows else 0), terms
