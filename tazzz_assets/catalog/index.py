"""The column index of the active cars: an array for each filter, and the rows in the order of each sort.

The first `sorted_size` rows are in the order of ids, and are covered by `orders` and `bitmaps`. A changed
car's row is marked dead, and its new one joins the unsorted tail. Folding makes a copy without either.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from itertools import product
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tazzz_assets.cards.read.market_overlays import NOT_COMPARED
from tazzz_assets.catalog.changes import FACTS, Changed, Facts
from tazzz_assets.catalog.columns import WIDE_NULL, Integers, Mask, Numbers, ValueCodes, Words
from tazzz_assets.catalog.filters import (
    IS_SUSPICIOUS,
    LISTS,
    OPTIONS,
    RANGES,
    AllCodes,
    ModelName,
    Option,
    Range,
    relatives_of,
)
from tazzz_assets.catalog.market import Market
from tazzz_assets.catalog.query import CarFilter, active_filters
from tazzz_assets.catalog.request.conditions import AllOf, Condition, HasWords, Passes
from tazzz_assets.catalog.request.reading import read_request
from tazzz_assets.catalog.sorts import DIFFERENCE, NUMBERS, ORDERS, PLAUSIBLE_DROP, PRICE_DROP, Sort

# This extra column serves to count the models within each make.
MODEL_OF_MAKE = "model_of_make"
VERDICT = "verdict"
# These columns come from the others and the market prices.
_JUDGED = (DIFFERENCE, PLAUSIBLE_DROP, VERDICT, IS_SUSPICIOUS)
# Judging takes over 100 bytes a row while it lasts.
_JUDGED_ROWS_AT_ONCE = 50_000
# Up to here, counting with a bitmap for each value beats a pass over the rows.
MAX_BITMAPS = 32

Bitmap: TypeAlias = NDArray[np.uint64]


class ColumnIndex:
    def __init__(self, market: Market, dictionaries: dict[str, ValueCodes] | None = None) -> None:
        self.market = market
        self.dictionaries = dictionaries or _new_dictionaries()
        self.columns = {name: Numbers() for name in ("id", *NUMBERS, *self.dictionaries, *_JUDGED)}
        self.words = Words()
        self.is_live: Mask = np.empty(0, np.bool_)
        self.sorted_size = 0
        self.orders: dict[Sort, Integers] = {sort: np.empty(0, np.int32) for sort in Sort}
        # For each column, these hold the sorted rows' count in each bin and, if bins are few, their bitmaps.
        self.bitmaps: dict[str, Bitmap] = {}
        self.bin_sizes: dict[str, Integers] = {}
        self._tail_rows_by_id: dict[int, int] = {}
        self._dead_count = 0

    @property
    def size(self) -> int:
        return len(self.is_live)

    @property
    def cars_count(self) -> int:
        return self.size - self._dead_count

    @property
    def unfolded_count(self) -> int:
        """Returns how many rows a fold would sort or drop, whichever are more."""
        return max(self.size - self.sorted_size, self._dead_count)

    @property
    def size_bytes(self) -> int:
        arrays = (self.is_live, *self.orders.values(), *self.bitmaps.values())
        columns_bytes = sum(each.size_bytes for each in self.columns.values())
        return sum(each.nbytes for each in arrays) + columns_bytes + self.words.size_bytes

    def append(self, cars: Sequence[Facts]) -> None:
        """Adds cars that the index lacks. Until it is folded, `replace` cannot find them."""
        if not cars:
            return
        facts: dict[str, Any] = dict(zip(FACTS, zip(*cars, strict=True), strict=True))
        facts[MODEL_OF_MAKE] = zip(facts["make"], facts["model"], strict=True)
        for name in self.columns.keys() - _JUDGED:
            column, dictionary = self.columns[name], self.dictionaries.get(name)
            column.append(facts[name] if dictionary is None else map(dictionary.__getitem__, facts[name]))
        self._judge(slice(self.size, None))
        self.words.append(self.size, facts["words"])
        self.is_live = np.concatenate([self.is_live, np.ones(len(cars), np.bool_)])

    def replace(self, changed: Changed) -> None:
        car_ids, cars = list(changed), [car for car in changed.values() if car]
        wanted = np.array(car_ids, np.int64)
        sorted_ids = self.columns["id"].values[: self.sorted_size]
        if self.sorted_size:
            # The ids take the column's own type, or numpy would convert the column instead.
            rows = sorted_ids.searchsorted(wanted.astype(sorted_ids.dtype)).clip(max=self.sorted_size - 1)
            self._drop(rows[sorted_ids[rows] == wanted])
        tail = self._tail_rows_by_id
        self._drop(np.array([tail.pop(car_id) for car_id in car_ids if car_id in tail], np.intp))
        tail.update((car[0], row) for row, car in enumerate(cars, self.size))
        self.append(cars)

    def adopt_market(self, market: Market) -> None:
        """Judges every car by another version of the market prices."""
        if market is not self.market:
            self.market = market
            # A fold may be reading the old arrays.
            self.columns |= {name: Numbers() for name in _JUDGED}
            for start in range(0, self.size, _JUDGED_ROWS_AT_ONCE):
                self._judge(slice(start, start + _JUDGED_ROWS_AT_ONCE))
            self._sort(_JUDGED)

    def masks(self, wanted: CarFilter) -> dict[str, Mask]:
        """Returns the rows that pass each filter that is set, by its name. Dead rows may be among them."""
        masks = {}
        for each in active_filters(wanted):
            column = self.columns[each.name]
            if isinstance(each, Range):
                if bounds := each.asked(wanted):
                    masks[each.name] = column.within(bounds)
            elif isinstance(each, AllCodes):
                masks[each.name] = column.with_bits(each.asked(wanted) or 0)
            elif keys := each.asked(wanted):
                masks[each.name] = self.dictionaries[each.name].any_of(column.values, keys)
                if isinstance(each, ModelName) and (pairs := relatives_of(keys)):
                    codes = self.columns[MODEL_OF_MAKE].values
                    masks[each.name] |= self.dictionaries[MODEL_OF_MAKE].any_of(codes, pairs)
        if wanted.q:
            request = read_request(wanted.q)
            found = self._meeting(AllOf((request.wording, request.filters)))
            masks["q"] = np.zeros(self.size, np.bool_) if found is None else found
        return masks

    def _meeting(self, condition: Condition) -> Mask | None:
        """Returns the rows that meet a request's condition, or None if a missing word rules all out."""
        if isinstance(condition, HasWords):
            return self.words.matching(condition.pattern, self.size)
        needs_all = isinstance(condition, (AllOf, Passes))
        if isinstance(condition, Passes):
            parts: Iterable[Mask | None] = self.masks(CarFilter(**condition.parameters)).values()
        else:
            parts = (self._meeting(part) for part in condition.parts)
        mask = None
        for own in parts:
            if own is not None:
                join = np.logical_and if needs_all else np.logical_or
                mask = own if mask is None else join(mask, own, out=own)
            elif needs_all:
                return None
        return np.ones(self.size, np.bool_) if mask is None and needs_all else mask

    def bins(self, name: str, rows: Integers | slice) -> Integers:
        """Returns each row's code, or its bar of the histogram counted from 1. The bin 0 means no value."""
        column = self.columns[name]
        values = column.values[rows] if isinstance(rows, slice) else column.values.take(rows)
        if name not in RANGES:
            return values
        return np.searchsorted([column.null + 1, *RANGES[name].edges], values, side="right")

    def bins_count(self, name: str) -> int:
        return len(RANGES[name].edges) + 2 if name in RANGES else len(self.dictionaries[name])

    def prepare_fold(self) -> Callable[[], "ColumnIndex"]:
        """Returns a function that folds the index as it is now. That may run in a thread beside `replace`.

        It lets go of each part that it has copied, so folding an index that nobody else holds takes little
        more memory than the index.
        """
        is_live, market, dictionaries = self.is_live.copy(), self.market, self.dictionaries
        values, words = {name: column.values for name, column in self.columns.items()}, self.words

        def fold() -> ColumnIndex:
            nonlocal words
            rows = np.flatnonzero(is_live)
            rows = rows[values["id"].take(rows).argsort(kind="stable")]
            new_rows = np.full(len(is_live), -1, np.int32)
            new_rows[rows] = np.arange(len(rows))
            folded = ColumnIndex(market, dictionaries)
            folded.columns = {name: Numbers(values.pop(name).take(rows)) for name in list(values)}
            folded.words = words = words.renumbered(new_rows)
            del rows, new_rows
            folded.is_live = np.ones(len(folded.columns["id"].values), np.bool_)
            folded.sorted_size = folded.size
            folded._sort(folded.columns)
            return folded

        return fold

    def _drop(self, rows: Integers) -> None:
        self._dead_count += int(np.count_nonzero(self.is_live[rows]))
        self.is_live[rows] = False

    def _judge(self, rows: slice) -> None:
        """Appends the judged values of the first rows that have none."""
        any_of, platforms = self.dictionaries["platform"].any_of, self.columns["platform"].values[rows]
        differences, doubts = self.market.judge(self.columns, rows, lambda code: any_of(platforms, [code]))
        drops, codes = (
            self.columns[PRICE_DROP].values[rows].astype(np.int64),
            self.dictionaries[IS_SUSPICIOUS],
        )
        drops[(drops <= 0) | (doubts > 0)] = WIDE_NULL
        flags = np.where(doubts > 0, codes[True], codes[False])
        verdicts = np.where(differences == WIDE_NULL, NOT_COMPARED - doubts, differences)
        for name, values in zip(_JUDGED, (differences, drops, verdicts, flags), strict=True):
            self.columns[name].extend(values)

    def _sort(self, names: Collection[str]) -> None:
        """Builds these columns' orders and bitmaps. Rows are in id order, so ties go by id."""
        rows = slice(self.sorted_size)
        for sort, (number, is_descending) in ORDERS.items():
            if number in names:
                keys = self.columns[number].sort_keys(rows, is_descending=is_descending)
                self.orders[sort] = keys.argsort(kind="stable").astype(np.int32)
        for name in (RANGES.keys() | self.dictionaries.keys()) & set(names):
            bins, count = self.bins(name, rows), self.bins_count(name)
            self.bin_sizes[name] = np.bincount(bins, minlength=count)
            if name in RANGES or count <= MAX_BITMAPS:
                narrow = bins.astype(np.int8)
                self.bitmaps[name] = np.stack([to_bitmap(narrow == each) for each in range(count)])
        if OPTIONS.name in names:
            with_bits = self.columns[OPTIONS.name].with_bits
            self.bitmaps[OPTIONS.name] = np.stack(
                [to_bitmap(with_bits(bit, rows)) for bit in OPTIONS.bits.values()]
            )


def to_bitmap(mask: Mask) -> Bitmap:
    bitmap = np.zeros((len(mask) + 63) // 64, np.uint64)
    packed = np.packbits(mask)
    bitmap.view(np.uint8)[: len(packed)] = packed
    return bitmap


def index_of(cars: Sequence[Facts], market: Market) -> ColumnIndex:
    index = ColumnIndex(market)
    index.append(cars)
    return index.prepare_fold()()


def _new_dictionaries() -> dict[str, ValueCodes]:
    make, model = LISTS["make"], LISTS["model"]

    def pair_key(pair: tuple[str | None, str | None]) -> Hashable:
        return make.key(pair[0] or ""), model.key(pair[1] or "")

    def pair_option(pair: tuple[str | None, str | None]) -> Option | None:
        of_make, of_model = make.option(pair[0] or ""), model.option(pair[1] or "")
        return of_make and of_model and of_model._replace(keys=tuple(product(of_make.keys, of_model.keys)))

    dictionaries = {name: ValueCodes(each.key, each.option) for name, each in LISTS.items()}
    return dictionaries | {MODEL_OF_MAKE: ValueCodes(pair_key, pair_option)}
