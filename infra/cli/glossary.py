"""`tazzz glossary`."""

from infra.cli.cars import Limit
from infra.cli.common import JsonFlag, open_database, print_json, print_line
from tazzz_assets.enrichment.missing import missing_terms


def missing(*, limit: Limit = 200, json: JsonFlag = False) -> None:
    """Terms that the glossary lacks, most frequent first, with how many cars have each."""
    with open_database() as conn:
        total, terms = missing_terms(conn, limit)
    if json:
        print_json({"total": total, "items": terms})
        return
    for term in terms:
        print_line(f"{term.cars:>7,}  {term.domain:<10}  {term.term}  ->  {term.shown_as}")
    print_line(f"{len(terms):,} of {total:,} shown.", is_aside=True)
