"""Finds the words of a request that no car has, in the column index or by SQL."""

from tazzz_assets.cards.read.selection import Statement
from tazzz_assets.catalog.index import ColumnIndex
from tazzz_assets.catalog.query import CarFilter, filter_conditions
from tazzz_assets.catalog.request.reading import Request
from tazzz_assets.catalog.words import NOTHING, WORDS_SQL, to_tsquery

_UNMATCHED = """
SELECT word FROM unnest(%(words)s::text[], %(patterns)s::tsquery[])
    WITH ORDINALITY AS typed (word, pattern, place)
WHERE NOT EXISTS (SELECT FROM parsed_cars WHERE {conditions} AND {words} @@ pattern)
ORDER BY place"""


def unmatched_in_index(index: ColumnIndex, request: Request) -> list[str]:
    found = {word: index.words.matching(pattern, index.size) for word, pattern in request.words.items()}
    return [word for word, rows in found.items() if rows is None or not (rows & index.is_live).any()]


def unmatched_statement(among: CarFilter, request: Request) -> Statement:
    """Returns a statement that gives a row for each word that none of the cars `among` has."""
    conditions, parameters = filter_conditions(among)
    patterns = [None if each == NOTHING else to_tsquery(each) for each in request.words.values()]
    sql = _UNMATCHED.format(conditions=conditions, words=WORDS_SQL)
    return Statement(sql, parameters | {"words": list(request.words), "patterns": patterns})
