"""Builds the statements that give a page of cards: by the ids that the index picked, or by a table scan.

Each returns its cards and then one extra value, a check or a total, so that both come from one snapshot.
The SQL is in pages.sql, and the caller runs it.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from resources.db.queries import load_queries
from resources.settings.rollout import ProjectionMode
from tazzz_assets.cards.read.overlays import without_comments
from tazzz_assets.cards.read.reading import CardRead, CardRow
from tazzz_assets.cards.read.selection import CAR_COLUMNS, Selection, Statement
from tazzz_assets.catalog.changes import ESTIMATES_SQL, FACTS_SQL, IndexVersion
from tazzz_assets.catalog.query import PageQuery, filter_conditions
from tazzz_assets.catalog.sorts import JUDGED_NUMBERS, NUMBERS, ORDERS, decode_position

# psycopg parses a statement of over 4,096 bytes again on every call, so the comments are left out.
QUERIES = {name: without_comments(query) for name, query in load_queries(__file__).items()}
_COLUMNS = ", ".join(CAR_COLUMNS)
_BY_IDS = QUERIES["by_ids"].format(columns=_COLUMNS)
_CHECK = QUERIES["check"].format(facts=FACTS_SQL, estimates="")
_CHECK_WITH_MARKET = QUERIES["check"].format(
    facts=FACTS_SQL, estimates=QUERIES["new_estimates"].format(estimates=ESTIMATES_SQL)
)
_TOTAL = Statement("SELECT count(*)::text FROM matches", {})


def page_statement(read: CardRead, check: Statement) -> Statement:
    """Returns the statement of GET /cars: the feed cards of a `select_by_ids`, and the index's check.

    Its rows may lack the market's verdicts, which the index has.
    """
    if read.mode is ProjectionMode.OFF:
        return with_extra(read, check)
    return Statement(_page_sql(read.reader.inputs, check.sql), read.parameters() | check.parameters)


def check_statement(seen: IndexVersion, max_changes: int, *, with_market: bool = False) -> Statement:
    """Returns a statement that gives one text, for `read_check`."""
    sql = _CHECK_WITH_MARKET if with_market else _CHECK
    return Statement(sql, {"seen": seen.snapshot, "max_changes": max_changes})


def select_by_ids(car_ids: Iterable[int]) -> Selection:
    """Selects the active cars among the ids, in the given order."""
    # Text costs a tenth of adapting a list.
    return Selection(
        _BY_IDS, {"car_ids": f"{{{','.join(map(str, car_ids))}}}"}, "sort_key", has_fixed_plan=True
    )


def select_by_scan(query: PageQuery) -> Selection:
    """Selects the page from `matches`, which `scan_statement` defines."""
    is_descending = ORDERS[query.sort].is_descending
    parameters: dict[str, Any] = {"limit": query.limit, "offset": query.offset}
    is_past_cursor = "true"
    if query.cursor:
        after = decode_position(query.cursor, query.sort)
        parameters |= {"key": after.number, "car_id": after.car_id}
        is_past_cursor = "sort_key IS NULL AND car_id > %(car_id)s"
        if after.number is not None:
            is_later = f"sort_key {'<' if is_descending else '>'} %(key)s"
            is_past_cursor = f"sort_key IS NULL OR {is_later} OR sort_key = %(key)s AND car_id > %(car_id)s"
    direction = "DESC" if is_descending else "ASC"
    sql = QUERIES["from_matches"].format(columns=_COLUMNS, is_past_cursor=is_past_cursor, direction=direction)
    return Selection(sql, parameters, f"sort_key {direction} NULLS LAST, id", query.limit)


def scan_statement(read: CardRead, query: PageQuery) -> Statement:
    """Returns a statement that gives the cards of `select_by_scan`, with the total as the extra value."""
    return _with_matches(query, with_extra(read, _TOTAL))


def scan_ids_statement(query: PageQuery) -> Statement:
    """Returns a statement that gives the ids of the page, for a process that has no index."""
    page = select_by_scan(query)
    sql = f"SELECT id FROM ({page.sql}) AS picked ORDER BY {page.order} LIMIT %(limit)s"
    return _with_matches(query, Statement(sql, page.parameters))


def with_extra(read: CardRead, extra: Statement) -> Statement:
    """Adds the one text that `extra` gives to any cards, as a last row."""
    cards = read.statement()
    sql = QUERIES["with_extra_row"].format(
        cards=cards.sql, nulls=_nulls(read.overlay_inputs), extra=extra.sql, order=read.selection.order
    )
    return Statement(sql, cards.parameters | extra.parameters)


def split_extra(rows: Sequence[CardRow]) -> tuple[Sequence[CardRow], str]:
    """Returns the rows of the cards, and the extra value."""
    return rows[:-1], rows[-1][3]


@cache
def _page_sql(overlay_inputs: tuple[str, ...], check_sql: str) -> str:
    return QUERIES["page"].format(
        columns=_COLUMNS,
        overlay_inputs=", ".join(overlay_inputs),
        nulls=_nulls(overlay_inputs),
        extra=check_sql,
    )


def _nulls(columns: Sequence[str]) -> str:
    return ", ".join(["NULL"] * len(columns))


def _with_matches(query: PageQuery, statement: Statement) -> Statement:
    conditions = filter_conditions(query)
    number = (NUMBERS | JUDGED_NUMBERS)[ORDERS[query.sort].number]
    matches = QUERIES["matches"].format(number=number, conditions=conditions.sql)
    return Statement(f"{matches}\n{statement.sql}", conditions.parameters | statement.parameters)
