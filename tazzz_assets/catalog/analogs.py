"""Picks a car's analogs from the column index: other makes of its body class and budget."""

from fractions import Fraction
from typing import Any

import numpy as np

from tazzz_assets.cards.read.selection import Statement
from tazzz_assets.catalog.changes import FACTS, Facts, facts_statement
from tazzz_assets.catalog.columns import Mask
from tazzz_assets.catalog.filters import LISTS, Bounds
from tazzz_assets.catalog.index import ColumnIndex
from tazzz_assets.catalog.picking import Pick

BUDGET_SHARE = Fraction(1, 5)
MAX_COMPARED = 2000


def anchor_statement(car_id: int) -> Statement:
    """Returns the facts of the car, which the index lacks if it is sold."""
    return facts_statement(Statement("id = %(car_id)s AND status <> 'draft'", {"car_id": car_id}))


def pick_analogs(index: ColumnIndex, anchor: Facts, limit: int) -> Pick:
    """The makes take turns: each one's nearest car in price comes before any make's second."""
    car: dict[str, Any] = dict(zip(FACTS, anchor, strict=True))

    def same(name: str) -> Mask:
        keys = [] if car[name] is None else [LISTS[name].key(car[name])]
        return index.dictionaries[name].any_of(index.columns[name].values, keys)

    makes, landed = index.columns["make"].values, index.columns["landed_price_rub"]
    others = index.is_live & same("body_class") & ~same("make") & (makes != 0)
    others &= index.columns["is_synthetic"].values == car["is_synthetic"]
    # Where either car lacks a landed price, sellers' prices compare, and only within one country.
    by_seller = others & same("country")
    if car["landed_price_rub"] is not None:
        by_seller &= landed.values == landed.null
    found_rows, found_gaps = [np.empty(0, np.intp)], [np.empty(0)]
    for name, comparable in (("landed_price_rub", others), ("price_rub", by_seller)):
        if (price := car[name] or 0) > 0:
            budget = Bounds(round(price * (1 - BUDGET_SHARE)), round(price * (1 + BUDGET_SHARE)))
            found_rows.append(np.flatnonzero(comparable & index.columns[name].within(budget)))
            found_gaps.append(np.abs(index.columns[name].values.take(found_rows[-1]) / price - 1))
    rows, gaps = np.concatenate(found_rows), np.concatenate(found_gaps)
    if len(rows) > MAX_COMPARED:
        nearest = np.flatnonzero(gaps <= np.partition(gaps, MAX_COMPARED - 1)[MAX_COMPARED - 1])
        rows, gaps = rows.take(nearest), gaps.take(nearest)
    ids = index.columns["id"].values.take(rows)
    order = np.lexsort((ids, gaps))
    turns = _turns(index.dictionaries["make"].keys_by_code, makes.take(rows.take(order)).tolist())
    car_ids = ids.take(order.take(np.argsort(turns, kind="stable")[:limit])).tolist()
    return Pick(car_ids, len(car_ids), None)


def _turns(keys_by_code: list[Any], codes: list[int]) -> list[int]:
    """Returns each car's place among those of its make."""
    seen: dict[Any, int] = {}
    turns = []
    for key in map(keys_by_code.__getitem__, codes):
        seen[key] = turn = seen.get(key, 0) + 1
        turns.append(turn)
    return turns
