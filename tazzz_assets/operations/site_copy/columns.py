"""Matching each of the site's columns to the column of ours that it fills."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from resources.errors import UsageError
from tazzz_assets.configurations.storage.forms import COLUMNS as SHEET_TEXTS
from tazzz_assets.ingest.plain_table.headings import read_heading
from tazzz_assets.ingest.plain_table.units import Unit
from tazzz_assets.listings.derived import TERM_SOURCES
from tazzz_assets.listings.model import Car, CarFacts
from tazzz_assets.operations.site_copy.source import SiteColumn

# This maps each translated column to the fact that it translates.
TRANSLATIONS = TERM_SOURCES | {
    "description_ru": "description",
    "inspection_comment_ru": "inspection",
    "diagnosis_comment_ru": "diagnosis",
}
DATES = ("first_seen_at", "last_seen_at")
# Columns are read in this order: what another column may imply (a currency, a month) comes before it.
_FIRST = ("id", "platform", "source_id", "price_kind", "price_currency", "year_basis", "month")
_COMPOSITE = ("registration_year", "manufacture_year", "make_and_model", "engine")
CAR_FIELDS = tuple(dict.fromkeys((*_FIRST, *CarFacts.__struct_fields__, *_COMPOSITE, *TRANSLATIONS, *DATES)))
SHEET_FIELDS = ("config_car_id", "source", *SHEET_TEXTS)
JOINED_FIELDS = ("photos",)  # Several columns may fill these.

# The lowest rank wins, and a tie is left to the map.
_MAPPED, _OWN_NAME, _OWN_WORD, _HEADING, _LAST_RESORT = range(5)
_OWN_WORDS = {"make": "make_original", "model": "model_original", "price": "price_amount"}
_DATABASE_NAMES = {
    "source": ("platform", _HEADING),
    "external_id": ("source_id", _HEADING),
    "source_url": ("site_url", _HEADING),
    "first_seen": ("first_seen_at", _HEADING),
    "created_at": ("first_seen_at", _LAST_RESORT),
    "last_seen": ("last_seen_at", _HEADING),
    "updated_at": ("last_seen_at", _LAST_RESORT),
}
# These are clear in a dealer's spreadsheet, but not among 150 columns of a database.
_VAGUE = frozenset({"car_id", "version", "cost", "volume", "car", "vehicle", "comment", "body", "mark"})
_DERIVED = frozenset(Car.__struct_fields__) - {*CAR_FIELDS, *_OWN_WORDS, "body_class"}


class _ColumnGuess(NamedTuple):
    field: str
    rank: int
    unit: Unit = Unit()


class ColumnMatch(NamedTuple):
    column: SiteColumn
    field: str | None
    note: str  # How it was matched, or why it was not.
    unit: Unit = Unit()


def match_cars(columns: Sequence[SiteColumn], renames: dict[str, str]) -> list[ColumnMatch]:
    renames = {theirs: our_name(ours) for theirs, ours in renames.items()}
    return _match("cars", columns, renames, CAR_FIELDS, _guess_car_field)


def match_sheets(columns: Sequence[SiteColumn], renames: dict[str, str]) -> list[ColumnMatch]:
    return _match("configurations", columns, renames, SHEET_FIELDS, _guess_sheet_field)


def our_name(name: str) -> str:
    plain = name.strip().lower()
    return _OWN_WORDS.get(plain, plain)


def _match(
    section: str,
    columns: Sequence[SiteColumn],
    renames: dict[str, str],
    fields: Collection[str],
    guess: Callable[[str], _ColumnGuess | None],
) -> list[ColumnMatch]:
    guesses = {column.name: guess(column.name) for column in columns}
    for theirs, ours in renames.items():
        if theirs not in guesses:
            raise UsageError(f"The map's {section}.columns names {theirs!r}, which the source's table lacks.")
        if ours and ours not in fields:
            raise UsageError(f"The map's {section}.columns cannot fill {ours!r}; use {', '.join(fields)}.")
        known = guesses[theirs]
        unit = known.unit if known and known.field == ours else Unit()
        guesses[theirs] = _ColumnGuess(ours, _MAPPED, unit) if ours else None
    rivals: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name, each in guesses.items():
        if each:
            rivals[each.field][each.rank].append(name)

    def match(column: SiteColumn) -> ColumnMatch:
        if (own := guesses[column.name]) is None:
            if column.name in renames:
                return ColumnMatch(column, None, "left out by the map")
            return ColumnMatch(column, None, "worked out here" if column.name in _DERIVED else "")
        best = rivals[own.field][min(rivals[own.field])]
        if column.name not in best:
            return ColumnMatch(column, None, f"{best[0]} is a closer match for {own.field}")
        if len(best) > 1 and own.field not in JOINED_FIELDS:
            if own.rank == _MAPPED:
                raise UsageError(f"The map's {section}.columns gives {own.field} to {' and '.join(best)}.")
            return ColumnMatch(column, None, f"{' or '.join(best)} may be {own.field}; say which in the map")
        how = {_MAPPED: "map", _OWN_NAME: "name", _OWN_WORD: "name"}.get(own.rank, "usual name")
        return ColumnMatch(column, own.field, how, own.unit)

    return list(map(match, columns))


def _guess_car_field(name: str) -> _ColumnGuess | None:
    plain = name.lower()
    if plain in CAR_FIELDS:
        return _ColumnGuess(plain, _OWN_NAME)
    if plain in _OWN_WORDS:
        return _ColumnGuess(_OWN_WORDS[plain], _OWN_WORD)
    if plain in _DATABASE_NAMES:
        return _ColumnGuess(*_DATABASE_NAMES[plain])
    if plain in _VAGUE or plain in _DERIVED - {"price_rub"}:
        return None
    if plain.endswith("_ru"):
        source = _guess_car_field(name[:-3])
        return (
            _ColumnGuess(f"{source.field}_ru", _HEADING)
            if source and f"{source.field}_ru" in TRANSLATIONS
            else None
        )
    if plain.endswith("_json"):
        bare = _guess_car_field(name[:-5])
        return bare._replace(rank=_HEADING) if bare and bare.field != "id" else None
    heading = read_heading(name)
    if heading is None or heading.unit is None:
        return None
    if heading.field not in CAR_FIELDS:
        return _ColumnGuess("last_seen_at", _HEADING) if heading.field == "observed_at" else None
    # Beside the seller's price, one in rubles is a conversion.
    rank = _LAST_RESORT if heading.unit.measure == "RUB" else _HEADING
    return _ColumnGuess(heading.field, rank, heading.unit)


def _guess_sheet_field(name: str) -> _ColumnGuess | None:
    plain = name.lower()
    if plain in SHEET_FIELDS:
        return _ColumnGuess(plain, _OWN_NAME)
    return _ColumnGuess("config_car_id", _HEADING) if plain in ("car_id", "config_id") else None
