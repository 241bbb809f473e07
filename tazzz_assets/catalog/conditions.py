"""A filter as SQL over `parsed_cars`. Only constants are spliced; values are parameters."""

from collections.abc import Collection
from typing import Any

from tazzz_assets.cards.read.selection import Statement
from tazzz_assets.catalog.filters import FILTERS
from tazzz_assets.catalog.query import CarFilter
from tazzz_assets.catalog.words import NOTHING, WORDS_SQL, read_words, to_tsquery


def filter_conditions(wanted: CarFilter, *, without: Collection[str] = ()) -> Statement:
    """`without` names filters to leave out. The others' parameters are the same with and without it."""
    parameters: dict[str, Any] = {}

    def bind(value: object) -> str:
        name = f"value_{len(parameters)}"
        parameters[name] = value
        return f"%({name})s"

    conditions = {"status": "status = 'active'"}
    if wanted.ids:
        conditions["status"] = f"status <> 'draft' AND id = ANY({bind(list(wanted.ids))}::bigint[])"
    for name, each in FILTERS.items():
        asked: Any = each.asked(wanted)
        if asked is not None:
            conditions[name] = each.condition(asked, bind)
    if wanted.q:
        words = read_words(wanted.q)
        conditions["q"] = (
            "false" if words == NOTHING else f"{WORDS_SQL} @@ {bind(to_tsquery(words))}::tsquery"
        )
    return Statement(" AND ".join(sql for name, sql in conditions.items() if name not in without), parameters)
