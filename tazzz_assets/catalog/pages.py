"""The two statements that give a page of cards: by the ids that the index picked, and by a scan of the table.

Each is one statement, so its cards and its extra value come from one snapshot. The caller runs it.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from resources.db.queries import load_queries
from tazzz_assets.cards.read.reading import CardRead
from tazzz_assets.cards.read.selection import CAR_COLUMNS, Selection, Statement
from tazzz_assets.catalog.conditions import filter_conditions
from tazzz_assets.catalog.cursors import decode_position
from tazzz_assets.catalog.query import PageQuery
from tazzz_assets.catalog.sorts import NUMBERS, ORDERS

QUERIES = {name: query.as_string() for name, query in load_queries(__file__).items()}
_COLUMNS = ", ".join(CAR_COLUMNS)
_BY_IDS = QUERIES["by_ids"].format(columns=_COLUMNS)
_TOTAL = Statement("SELECT count(*)::text FROM matches", {})


def select_by_ids(car_ids: Iterable[int]) -> Selection:
    """Selects those that are active, in the given order."""
    # As text, which costs a tenth of adapting a list.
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
    """Returns the cards of `select_by_scan`, with the total as the extra value."""
    return _with_matches(query, with_extra(read, _TOTAL))


def scan_ids_statement(query: PageQuery) -> Statement:
    """Returns the ids of the page, for a process that has no index."""
    page = select_by_scan(query)
    sql = f"SELECT id FROM ({page.sql}) AS picked ORDER BY {page.order} LIMIT %(limit)s"
    return _with_matches(query, Statement(sql, page.parameters))


def with_extra(read: CardRead, extra: Statement) -> Statement:
    """Adds the one text that `extra` gives to the cards. `split_extra` parts them again."""
    cards = read.statement()
    nulls = ", ".join(["NULL"] * read.columns_count)
    sql = QUERIES["with_one_more_row"].format(
        cards=cards.sql, nulls=nulls, extra=extra.sql, order=read.selection.order
    )
    return Statement(sql, cards.parameters | extra.parameters)


def split_extra(rows: Sequence[tuple[Any, ...]]) -> tuple[list[tuple[Any, ...]], str]:
    (extra,) = (row[-1] for row in rows if row[0] is None)
    return [row[:-1] for row in rows if row[0] is not None], extra


def _with_matches(query: PageQuery, statement: Statement) -> Statement:
    conditions = filter_conditions(query)
    matches = QUERIES["matches"].format(number=NUMBERS[ORDERS[query.sort].number], conditions=conditions.sql)
    return Statement(f"{matches}\n{statement.sql}", conditions.parameters | statement.parameters)
