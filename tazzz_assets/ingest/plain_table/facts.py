"""Reading a row's cells into facts. It decides which faults cost the row, and which only a value."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import NamedTuple

from tazzz_assets.ingest.plain_table.cells import Facts, read_cell
from tazzz_assets.ingest.plain_table.dates import DateOrder, mark_of_doubtful, with_day_first
from tazzz_assets.ingest.plain_table.engines import MODIFICATION
from tazzz_assets.ingest.plain_table.headings import Heading, heading_words, read_heading
from tazzz_assets.ingest.plain_table.lookahead import Lookahead
from tazzz_assets.ingest.plain_table.names import split_names
from tazzz_assets.ingest.plain_table.plan import FILLS, ColumnReading, is_own_export, measured_heading
from tazzz_assets.ingest.plain_table.readers import CellReader, read_bare_asian_number, reader_for
from tazzz_assets.ingest.plain_table.units import Unit, UnknownWord
from tazzz_assets.listings.errors import BadListing
from tazzz_assets.listings.scripts import has_foreign
from tazzz_assets.platforms.adapter import Row
from tazzz_assets.vehicles.table import stamp_in_force

_LIST_FIELDS = frozenset({"photos", "options"})
_DATE_FIELDS = frozenset({"year", "observed_at", "last_seen_at"})
# Without its platform, status or currency a car would be shown wrongly. The others show that a row is a car.
_VITAL_FIELDS = frozenset(
    {"platform", "status", "price_currency", "is_synthetic", "year", "mileage_km", "price_amount"}
)
_PRICE_FIELDS = ("price_amount", "net_price_amount", "lease_monthly_amount", "price_kind", "price_currency")
_NAME_FIELDS = ("make_original", "model_original")
# Each of these describes another field's value, and goes only with that value.
_DESCRIBED = {"is_displacement_nominal": "displacement_cc", "power_kw": "power_hp", "year_basis": "year"}
_ENGLISH_MILEAGE = frozenset({"mileage", "milage", "odometer"})

# Most columns repeat a few short values, which are read once.
_MAX_CACHED_CHARS = 60
_MAX_CACHED_CELLS = 20_000


class _Column(NamedTuple):
    heading: str
    meaning: Heading
    field: str  # Once this is known, the column need not be read.
    read: CellReader
    is_date: bool
    is_guessed: bool


class FactReader:
    """Returns a row's facts, with its `unread_values`, and the `date_orders` that other rows showed."""

    def __init__(self, readings: Sequence[ColumnReading], lookahead: Lookahead) -> None:
        self._lookahead = lookahead
        self._is_own_export = is_own_export([each.heading for each in readings])
        units = (each.heading for each in readings if each.how == "unit")
        self._unit_headings = {measured_heading(heading, readings): heading for heading in units}
        columns = (_column(each, each.meaning) for each in readings if each.meaning)
        self._columns = sorted(columns, key=_precedence)

    def __call__(self, row: Row) -> Facts:
        facts: Facts = {}
        known = facts.keys()
        notes: list[str] = []
        last_meaning, is_price_lost = None, False
        for heading, meaning, field, read, is_date, is_guessed in self._columns:
            cell = row.get(heading)
            if not cell:
                continue
            if heading in self._unit_headings and cell[-1].isdigit():
                cell = f"{cell} {row.get(self._unit_headings[heading], '')}".rstrip()
            is_twin = field in facts and meaning == last_meaning
            if field in facts and not is_twin and field not in _LIST_FIELDS:
                continue
            text = self._in_column_order(heading, cell, facts) if is_date and not cell.isdigit() else cell
            try:
                stated = _read_cached(read, text) if len(text) <= _MAX_CACHED_CHARS else read_cell(read, text)
                if known.isdisjoint(stated):
                    facts.update(stated)
                else:
                    _add_to_known(facts, stated, field, is_twin)
            except BadListing as error:
                cause = f"column {heading!r}: {_shortened(cell)!r} {error}"
                costs_value = is_guessed or (isinstance(error, UnknownWord) and field not in _VITAL_FIELDS)
                if field == "price_currency" or not costs_value:
                    raise BadListing(cause) from None
                is_price_lost |= field == "price_kind"
                notes.append(f"{cause}; the {'price' if field == 'price_kind' else 'value'} is left out")
            last_meaning = meaning
        if is_price_lost:  # The amount may be a lease's or a bid's.
            facts = {field: value for field, value in facts.items() if field not in _PRICE_FIELDS}
        if not self._is_own_export:
            _add_named(facts)
        if notes:
            facts["unread_values"] = notes
        return facts

    def _in_column_order(self, heading: str, cell: str, facts: Facts) -> str:
        mark = mark_of_doubtful(cell)
        order = self._lookahead.date_order(heading, mark) if mark else None
        if order is None or (mark, order) == (".", DateOrder.DAY_FIRST):
            return cell
        facts.setdefault("date_orders", {}).setdefault(order.value, []).append(heading)
        return with_day_first(cell, order)


def _column(reading: ColumnReading, meaning: Heading) -> _Column:
    field, unit = FILLS.get(meaning.field, meaning.field), meaning.unit or Unit()
    is_guessed = reading.how == "near"
    is_english = field == "mileage_km" and not _ENGLISH_MILEAGE.isdisjoint(heading_words(reading.heading))
    read = _shared_reader("english_mileage" if is_english else meaning.field, unit)
    if is_guessed and unit == Unit() and has_foreign(reading.heading):
        read = partial(read_bare_asian_number, reading.heading, read)
    if reading.how == "mapped":
        meaning = meaning._replace(rank=-1)
    return _Column(reading.heading, meaning, field, read, field in _DATE_FIELDS, is_guessed)


def _precedence(column: _Column) -> tuple[int, int, bool]:
    """Orders columns by their fields, and those of one field from the mapped to the least usual."""
    own = read_heading(column.field)
    return own.rank if own else 0, column.meaning.rank, column.meaning.unit != Unit()


@lru_cache(maxsize=256)
def _shared_reader(field: str, unit: Unit) -> CellReader:
    """Returns one object for each field and unit, so that tables share the cache of cells."""
    return reader_for(field, unit)


_read_cached = lru_cache(maxsize=_MAX_CACHED_CELLS)(read_cell)


def _add_to_known(facts: Facts, stated: Facts, column_field: str, is_twin: bool) -> None:
    for field, value in _with_described(facts, stated).items():
        known = facts.setdefault(field, value)
        if known == value:
            continue
        if field in _LIST_FIELDS:
            facts[field] = known + value
        elif field == "price_currency":
            raise BadListing(f"is in {value}, but the row's currency is {known}")
        elif field == column_field and is_twin:
            raise BadListing("differs from another column with the same heading")


def _with_described(facts: Facts, stated: Facts) -> Facts:
    """Returns `stated` without what describes a value that another column has given otherwise."""
    return {
        field: value
        for field, value in stated.items()
        if (lead := _DESCRIBED.get(field)) not in stated or facts.get(lead, stated[lead]) == stated[lead]
    }


def _add_named(facts: Facts) -> None:
    """Splits the names, and fills the gaps with what they and a trim such as `1.6 AT (123 л.с.)` say."""
    texts = facts.pop("make_and_model", None), facts.pop("title", None), facts.get("trim")
    names, implied = _named(stamp_in_force(), facts.get("make_original"), facts.get("model_original"), *texts)
    facts.update(names)
    if implied:
        _add_to_known(facts, implied, "", is_twin=False)


@lru_cache(maxsize=_MAX_CACHED_CELLS)
def _named(
    table_stamp: str,
    make: str | None,
    model: str | None,
    name: str | None,
    title: str | None,
    trim: str | None,
) -> tuple[Facts, Facts]:
    """The stamp only keys the cache."""
    parts = split_names(make, model, name, title)._asdict()
    names = {field: parts.pop(field) for field in _NAME_FIELDS}
    if modification := MODIFICATION.search(trim or parts["trim"] or ""):
        parts["engine"] = modification[0]
    implied: Facts = {}
    for field, text in parts.items():
        with suppress(BadListing):  # A name is not bound to say more.
            implied |= read_cell(_shared_reader(field, Unit()), text or "")
    return names, implied


def _shortened(cell: str) -> str:
    return cell if len(cell) <= 60 else cell[:60] + "…"
