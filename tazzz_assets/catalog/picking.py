"""Picks cars from the column index: a page with the total of all that match, or a car's analogs."""

import bisect
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from tazzz_assets.cards.read.market_overlays import NOT_COMPARED
from tazzz_assets.cards.read.reading import Verdicts
from tazzz_assets.cards.read.selection import Statement
from tazzz_assets.catalog.changes import FACTS, Facts, facts_statement
from tazzz_assets.catalog.columns import Integers, Mask
from tazzz_assets.catalog.filters import LISTS, RangeBounds, filter_key
from tazzz_assets.catalog.index import VERDICT, ColumnIndex
from tazzz_assets.catalog.query import PageQuery
from tazzz_assets.catalog.sorts import ORDERS, Position, decode_position
from tazzz_assets.vehicles.table import VehicleTable, table_in_force

# Passing over a row of a sort's order costs about this much less than ranking a match by its key.
SCANNED_ROWS_PER_MATCH = 4
FIRST_SCAN_ROWS, MAX_SCAN_ROWS = 512, 32_768
# An analog costs at most this share more or less. Only the nearest in price are ranked.
BUDGET_SHARE = Fraction(1, 5)
MAX_COMPARED = 2000


class Pick(NamedTuple):
    car_ids: list[int]
    total: int
    continues_after: Position | None  # This is the page's last car, if more follow.
    verdicts: Verdicts

    @classmethod
    def of_rows(cls, index: ColumnIndex, rows: Integers, total: int, last: Position | None = None) -> "Pick":
        car_ids = index.columns["id"].values.take(rows).tolist()
        verdicts = index.columns[VERDICT].values.take(rows).tolist()
        return cls(car_ids, total, last, dict(zip(car_ids, verdicts, strict=True)))


def pick_page(index: ColumnIndex, query: PageQuery) -> Pick:
    """Picks a page by every parameter but `ids`, which may name cars that are not active."""
    matches = index.is_live
    for mask in index.masks(query).values():
        matches = np.logical_and(matches, mask, out=mask)
    total = index.cars_count if matches is index.is_live else int(np.count_nonzero(matches))
    ranking = _Ranking(index, query)
    # One row beyond the page says whether more follow.
    rows = ranking.window(matches, total, query.offset, query.limit + 1)
    if len(rows) <= query.limit:
        return Pick.of_rows(index, rows, total)
    row = rows[query.limit - 1]
    last = Position.from_number(query.sort, ranking.column.value(row), index.columns["id"].values.item(row))
    return Pick.of_rows(index, rows[: query.limit], total, last)


class _Ranking:
    """The order of one sort, from a cursor on."""

    def __init__(self, index: ColumnIndex, query: PageQuery) -> None:
        number, self._is_descending = ORDERS[query.sort]
        self.column = index.columns[number]
        self._ids = index.columns["id"].values
        self._sorted_size = index.sorted_size
        self._after = decode_position(query.cursor, query.sort) if query.cursor else None
        self._order = index.orders[query.sort]
        if self._after:
            place = self._place(self._after.number, self._after.car_id)
            self._order = self._order[bisect.bisect_right(self._order, place, key=self._place_of_row) :]

    def window(self, matches: Mask, total: int, offset: int, count: int) -> Integers:
        """Returns, in order, `count` matching rows after the first `offset`."""
        if offset >= total:
            return np.empty(0, np.intp)
        tail = np.flatnonzero(matches[self._sorted_size :]) + self._sorted_size
        # So many sorted rows come before the window even if the whole tail comes before them.
        skipped = max(offset - len(tail), 0)
        head = self._scan(matches, skipped, offset + count, total)
        if head is None:
            return self._rank(self._past_cursor(np.flatnonzero(matches)), offset, count)
        if not len(tail):
            return head
        return self._rank(np.concatenate([head, self._past_cursor(tail)]), offset - skipped, count)

    def _scan(self, matches: Mask, first: int, end: int, total: int) -> Integers | None:
        """Returns the sorted rows' matches from `first` up to `end`, or None if ranking all is cheaper."""
        budget = total * SCANNED_ROWS_PER_MATCH
        # The first step covers twice the rows that would hold the window if matches were spread evenly.
        step = max(2 * end * len(matches) // total, FIRST_SCAN_ROWS)
        if min(step // 2, len(self._order)) > budget:
            return None
        found: list[Integers] = [self._order[:0]]
        start = passed = 0
        while passed < end and start < len(self._order):
            if start > budget:
                return None
            rows = self._order[start : start + min(step, MAX_SCAN_ROWS)]
            are_matches = matches.take(rows)
            # Counting is far quicker than extracting, and is all that the rows before the window need.
            own = int(np.count_nonzero(are_matches))
            if passed + own > first:
                found.append(rows.compress(are_matches)[max(first - passed, 0) : end - passed])
            start, passed, step = start + len(rows), passed + own, step * 2
        return np.concatenate(found)

    def _rank(self, rows: Integers, offset: int, count: int) -> Integers:
        last = min(offset + count, len(rows)) - 1
        if last < offset:
            return rows[:0]
        keys = self.column.sort_keys(rows, is_descending=self._is_descending)
        # Only the rows whose keys lie between those of the window's ends need a full sort.
        low = np.partition(keys, offset)[offset] if offset else keys.min()
        inside = np.flatnonzero((keys >= low) & (keys <= np.partition(keys, last)[last]))
        first = offset - np.count_nonzero(keys < low)
        rows = rows.take(inside)
        return rows.take(np.lexsort((self._ids.take(rows), keys.take(inside)))[first : first + count])

    def _past_cursor(self, rows: Integers) -> Integers:
        if not self._after or not len(rows):
            return rows
        values, number = self.column.values.take(rows), self._after.number
        is_null, has_later_id = values == self.column.null, self._ids.take(rows) > self._after.car_id
        if number is None:
            return rows.compress(is_null & has_later_id)
        is_later = values < number if self._is_descending else values > number
        return rows.compress(is_null | is_later | ((values == number) & has_later_id))

    def _place_of_row(self, row: int) -> tuple[bool, int, int]:
        return self._place(self.column.value(row), self._ids.item(row))

    def _place(self, number: int | None, car_id: int) -> tuple[bool, int, int]:
        return number is None, -(number or 0) if self._is_descending else number or 0, car_id


def anchor_statement(car_id: int) -> Statement:
    """Returns a statement that gives the facts of the car, which the index lacks if it is sold."""
    return facts_statement(Statement("id = %(car_id)s AND status <> 'draft'", {"car_id": car_id}))


def pick_analogs(index: ColumnIndex, anchor: Facts, limit: int) -> Pick:
    """Picks cars of other makes, of the same body, size class and budget, that are not suspicious.

    Makes of the car's own rank, premium or not, come first, and alone if its size class is unknown. Then each
    make's nearest car in price comes before any make's second.
    """
    car: dict[str, Any] = dict(zip(FACTS, anchor, strict=True))

    def same(name: str) -> Mask:
        keys = [] if car[name] is None else [LISTS[name].key(car[name])]
        return index.dictionaries[name].any_of(index.columns[name].values, keys)

    makes, landed = index.columns["make"].values, index.columns["landed_price_rub"]
    others = index.is_live & same("body_class") & ~same("make") & (makes != 0)
    others &= index.columns["is_synthetic"].values == car["is_synthetic"]
    others &= index.columns[VERDICT].values >= NOT_COMPARED
    make_keys = index.dictionaries["make"].keys_by_code
    premium = _premium_makes(table_in_force())
    is_premium = filter_key(car["make"] or "") in premium
    is_other_rank = np.array([(key in premium) != is_premium for key in make_keys])
    if car["size_class"] is None:
        others &= ~is_other_rank.take(makes)
    else:
        others &= index.columns["size_class"].values == car["size_class"]
    # Where either car lacks a landed price, sellers' prices compare, and only within one country.
    by_seller = others & same("country")
    if car["landed_price_rub"] is not None:
        by_seller &= landed.values == landed.null
    found_rows, found_gaps = [np.empty(0, np.intp)], [np.empty(0)]
    for name, comparable in (("landed_price_rub", others), ("price_rub", by_seller)):
        if (price := car[name] or 0) > 0:
            budget = RangeBounds(round(price * (1 - BUDGET_SHARE)), round(price * (1 + BUDGET_SHARE)))
            found_rows.append(np.flatnonzero(comparable & index.columns[name].within(budget)))
            found_gaps.append(np.abs(index.columns[name].values.take(found_rows[-1]) / price - 1))
    rows, gaps = np.concatenate(found_rows), np.concatenate(found_gaps)
    if len(rows) > MAX_COMPARED:
        nearest = np.flatnonzero(gaps <= np.partition(gaps, MAX_COMPARED - 1)[MAX_COMPARED - 1])
        rows, gaps = rows.take(nearest), gaps.take(nearest)
    rows = rows.take(np.lexsort((index.columns["id"].values.take(rows), gaps)))
    codes = makes.take(rows)
    order = np.lexsort((np.array(_ranks_within_make(make_keys, codes.tolist())), is_other_rank.take(codes)))
    return Pick.of_rows(index, rows.take(order[:limit]), min(len(rows), limit))


@lru_cache(1)
def _premium_makes(table: VehicleTable) -> set[str]:
    return {filter_key(make.name) for make in table.makes.values() if make.is_premium}


def _ranks_within_make(keys_by_code: list[Any], codes: list[int]) -> list[int]:
    """Returns each car's place among those of its make."""
    seen: dict[Any, int] = {}
    ranks = []
    for key in map(keys_by_code.__getitem__, codes):
        seen[key] = rank = seen.get(key, 0) + 1
        ranks.append(rank)
    return ranks
