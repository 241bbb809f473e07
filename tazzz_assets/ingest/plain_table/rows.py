"""Recognising a plain table by its headings, and reading each of its rows into a listing."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from tazzz_assets.ingest.plain_table.cells import ABSENT, Facts
from tazzz_assets.ingest.plain_table.headings import Heading, read_heading
from tazzz_assets.ingest.plain_table.readers import CellReader, reader_for
from tazzz_assets.ingest.plain_table.units import Unit
from tazzz_assets.listings.codes import PriceKind, RecordKind
from tazzz_assets.listings.derived import COLUMN_TYPES, MARKED_COLUMNS
from tazzz_assets.listings.errors import BadFile, BadListing
from tazzz_assets.listings.identity import row_ids
from tazzz_assets.listings.landed import Obstacle
from tazzz_assets.listings.model import Listing, TableDefaults
from tazzz_assets.listings.validation import ONLY_HOME_OF
from tazzz_assets.listings.values import stable_id
from tazzz_assets.platforms.adapter import Row
from tazzz_assets.platforms.registry import TazzzAdapter

_MAKE_COLUMNS = frozenset({"make_original", "make_and_model"})
# Without one of these, a table of makes and models is a catalogue.
_CAR_COLUMNS = frozenset(
    {"year", "registration_year", "manufacture_year", "mileage_km", "price_amount", "vin"}
)
_CAR_FACTS = ("year", "mileage_km", "price_amount", "price_kind", "vin", "status")
_FILLS = {"registration_year": "year", "manufacture_year": "year"}
_LIST_FIELDS = frozenset({"photos", "options"})
# These tell cars apart in a table without ids, beside the price.
_BEFORE_PRICE = ("make_original", "model_original", "generation", "trim", "year", "mileage_km")
_AFTER_PRICE = (
    "fuel",
    "gearbox",
    "drive",
    "displacement_cc",
    "power_hp",
    "body_type",
    "color",
    "city",
    "site_url",
)

# Most columns repeat a few short values, which are read once.
_MAX_CACHED_CHARS = 40
_MAX_CACHED_CELLS = 20_000
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]|\x1b\\[[\\d;]{0,20}m")
_KEPT_AS_TEXT = re.compile(r"""="([^"]*)"|'([-=+@\d].*)""", re.DOTALL)
_SPREADSHEET_ERROR = re.compile(
    r"#(?:DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!|ДЕЛ/0!|ЗНАЧ!|ССЫЛКА!|ИМЯ\?|ЧИСЛО!|ПУСТО!|#{3,})"
)


class _Column(NamedTuple):
    heading: str
    meaning: Heading
    field: str  # Once this is known, the column need not be read.
    read: CellReader


class PlainTable:
    def __init__(self, meanings: dict[str, Heading], default_platform: str) -> None:
        self._default_platform = default_platform
        self._columns = [
            _Column(
                heading,
                meaning,
                _FILLS.get(meaning.field, meaning.field),
                _shared_reader(meaning.field, meaning.unit),
            )
            for heading, meaning in sorted(
                meanings.items(), key=lambda pair: (pair[1].rank, pair[1].unit != Unit())
            )
            if meaning.unit is not None
        ]

    def __call__(self, row: Row) -> Listing:
        facts = self._read_facts(row)
        _drop_derived(facts)
        if not facts.get("make_original"):
            raise BadListing("the row names no make")
        if all(facts.get(field) is None for field in _CAR_FACTS):
            raise BadListing("the row has no year, mileage, price or VIN")
        if "lease_monthly_amount" in facts and "price_amount" not in facts:
            facts.setdefault("price_kind", PriceKind.LEASE)
        if "source_id" not in facts:
            facts["source_id"], facts["priceless_id"] = _ids_from_facts(facts)
        has_amount = "price_amount" in facts or "lease_monthly_amount" in facts
        is_platform_assumed = "platform" not in facts
        facts.setdefault("platform", self._default_platform)
        return Listing(
            kind=RecordKind.EXPORT,
            is_plain_row=True,
            is_platform_assumed=is_platform_assumed,
            is_currency_assumed=has_amount and "price_currency" not in facts,
            **facts,
        )

    def _read_facts(self, row: Row) -> Facts:
        facts: Facts = {}
        last_meaning = None
        for heading, meaning, field, read in self._columns:
            cell = row.get(heading)
            if not cell:
                continue
            is_twin = meaning == last_meaning
            if field in facts and not is_twin and field not in _LIST_FIELDS:
                continue
            try:
                stated = _read_cached(read, cell) if len(cell) <= _MAX_CACHED_CHARS else _read(read, cell)
                if stated.keys().isdisjoint(facts):
                    facts.update(stated)
                else:
                    _add_to_known(facts, stated, field, is_twin)
            except BadListing as error:
                raise BadListing(f"column {heading!r}: {_shortened(cell)!r} {error}") from None
            last_meaning = meaning
        return facts


def recognise(headings: Sequence[str], default_platform: str) -> PlainTable | None:
    """Returns the table if the headings name a make, and a year, a mileage, a price or a VIN."""
    meanings = {heading: meaning for heading in headings if (meaning := read_heading(heading))}
    fields = {meaning.field for meaning in meanings.values() if meaning.unit is not None}
    if fields.isdisjoint(_MAKE_COLUMNS) or fields.isdisjoint(_CAR_COLUMNS):
        return None
    for heading, meaning in meanings.items():
        # Skipping such a column would load every car without its price or mileage.
        if meaning.field in ("price_amount", "mileage_km") and meaning.field not in fields:
            example = "price_rub" if meaning.field == "price_amount" else "mileage_km"
            raise BadFile(f"the heading {heading!r} is not understood; rename it, for example to {example}")
    return PlainTable(meanings, default_platform)


@lru_cache(maxsize=256)
def _shared_reader(field: str, unit: Unit) -> CellReader:
    """Returns one object for each field and unit, so that tables share the cache of cells."""
    return reader_for(field, unit)


def _read(read: CellReader, cell: str) -> Facts:
    if cell.isdigit():
        return read(cell)
    if not cell.isprintable():
        cell = _INVISIBLE.sub("", cell).strip()
    if guarded := _KEPT_AS_TEXT.fullmatch(cell):
        cell = (guarded[1] or guarded[2] or "").strip()
    if not cell or cell.lower() in ABSENT:
        return {}
    if _SPREADSHEET_ERROR.fullmatch(cell):
        raise BadListing("is a spreadsheet's error in place of a value")
    return read(unicodedata.normalize("NFC", cell))


_read_cached = lru_cache(maxsize=_MAX_CACHED_CELLS)(_read)


def _drop_derived(facts: Facts) -> None:
    """Takes out of an exported row the values that its model implied, unless they were edited since."""
    for column, mark in facts.pop("derived_facts", {}).items():
        field = "body_type" if column == "body_class" else column
        if column in MARKED_COLUMNS and facts.get(field) == mark.value:
            try:
                facts[field] = msgspec.convert(mark.was, COLUMN_TYPES[field])
            except msgspec.ValidationError:
                raise BadListing(f"its derived_facts hold no valid earlier {column}") from None


def _add_to_known(facts: Facts, stated: Facts, column_field: str, is_twin: bool) -> None:
    for field, value in stated.items():
        known = facts.setdefault(field, value)
        if known == value:
            continue
        if field in _LIST_FIELDS:
            facts[field] = known + value
        elif field == "price_currency":
            raise BadListing(f"is in {value}, but the row's currency is {known}")
        elif field == column_field and is_twin:
            raise BadListing("differs from another column with the same heading")


def _ids_from_facts(facts: Facts) -> tuple[str, str | None]:
    if facts.get("vin"):
        return stable_id(facts["vin"]), None
    before, after = (
        [_canonical(facts.get(field)) for field in part] for part in (_BEFORE_PRICE, _AFTER_PRICE)
    )
    return row_ids(before, _canonical(facts.get("price_amount")), after)


def _canonical(value: object) -> object:
    if isinstance(value, str):
        return value.casefold().replace("ё", "е")
    return round(value, 2) if isinstance(value, Decimal) else value


def _shortened(cell: str) -> str:
    return cell if len(cell) <= 60 else cell[:60] + "…"


# A row of `tazzz export` has it under `landing`, whatever the language of the other rows.
_EXPORTED_WITHOUT_COUNTRY = Obstacle.NO_COUNTRY.value.encode()


def apply_defaults(listing: Listing, defaults: TableDefaults) -> None:
    """Gives a plain row its file's currency and country, in place. What the row states itself stays."""
    if not listing.is_plain_row:
        return
    if defaults.currency or defaults.country:
        listing.table_defaults = defaults
    if defaults.currency and listing.is_currency_assumed and listing.price_currency:
        listing.price_currency, listing.is_currency_assumed = defaults.currency, False
        if listing.is_country_assumed:
            listing.country = ONLY_HOME_OF.get(defaults.currency, listing.country)
    if defaults.country and listing.is_country_assumed:
        listing.country, listing.is_country_assumed = defaults.country, False
    if defaults.is_country_unknown or _EXPORTED_WITHOUT_COUNTRY in listing.raw:
        leave_country_unknown(listing)


def is_russia_doubtful(listing: Listing) -> bool:
    """Tells whether a record is in Russia only because it names no platform and no country."""
    return (
        listing.is_country_assumed
        and (listing.platform, listing.country) == (TazzzAdapter.code, TazzzAdapter.country)
        and listing.price_currency != TazzzAdapter.currency
    )


def leave_country_unknown(listing: Listing) -> None:
    """Takes a doubtful Russia from a row, and notes that for re-parsing, which sees no whole file."""
    if listing.is_plain_row and is_russia_doubtful(listing):
        listing.country = None
        listing.table_defaults = replace(listing.table_defaults or TableDefaults(), is_country_unknown=True)
