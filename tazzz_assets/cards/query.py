"""What a visitor may ask of a list of cars, and reading that from query parameters."""

import re
from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from tazzz_assets.listings.codes import BodyClass, Fuel
from tazzz_assets.listings.platforms.registry import REGISTRY

MAX_LIMIT = 100
MAX_TEXT_CHARS = 200
RANGE_COLUMNS = ("year", "price_rub", "landed_price_rub", "mileage_km", "power_hp")

_ANY_OF = "Repeat it, or separate values with commas, for any of several."
Bound = Annotated[int, Meta(ge=0, le=10**15, description="Inclusive. A car without the value never matches.")]
Name = Annotated[str, Meta(max_length=MAX_TEXT_CHARS)]


class BadParameter(ValueError):
    def __init__(self, name: str, cause: str) -> None:
        super().__init__(f"{name}: {cause}")
        self.name = name


class Sort(StrEnum):
    NEWEST = "newest"
    PRICE_ASC = "price_asc"
    PRICE_DESC = "price_desc"
    LANDED_PRICE_ASC = "landed_price_asc"
    YEAR_DESC = "year_desc"
    MILEAGE_ASC = "mileage_asc"


class CarFilter(Struct, kw_only=True, frozen=True):
    q: Annotated[
        Name | None,
        Meta(description="Words of the make, model, trim, year, colour or city, in Latin or Cyrillic."),
    ] = None
    platform: Annotated[tuple[str, ...], Meta(description=f"{', '.join(REGISTRY.codes)}. {_ANY_OF}")] = ()
    make: Annotated[
        tuple[Name, ...], Meta(max_length=20, description=f"In any case or script. {_ANY_OF}")
    ] = ()
    model: Annotated[
        tuple[Name, ...], Meta(max_length=20, description=f"In any case or script. {_ANY_OF}")
    ] = ()
    fuel: Annotated[tuple[Fuel, ...], Meta(description=_ANY_OF)] = ()
    body_class: Annotated[tuple[BodyClass, ...], Meta(description=_ANY_OF)] = ()
    year_min: Bound | None = None
    year_max: Bound | None = None
    price_rub_min: Bound | None = None
    price_rub_max: Bound | None = None
    landed_price_rub_min: Bound | None = None
    landed_price_rub_max: Bound | None = None
    mileage_km_min: Bound | None = None
    mileage_km_max: Bound | None = None
    power_hp_min: Bound | None = None
    power_hp_max: Bound | None = None


class PageQuery(CarFilter, kw_only=True, frozen=True):
    sort: Annotated[Sort, Meta(description="Nulls come last and ties go by id. Prices sort in rubles.")] = (
        Sort.NEWEST
    )
    limit: Annotated[int, Meta(ge=1, le=MAX_LIMIT)] = 30
    cursor: Annotated[Name | None, Meta(description="The next_cursor of the page before.")] = None


_DEFAULTS = {field.name: field.default for field in msgspec.structs.fields(PageQuery)}
_CHOICES = {
    "sort": tuple(Sort),
    "fuel": tuple(Fuel),
    "body_class": tuple(BodyClass),
    "platform": REGISTRY.codes,
}
_FAULT = re.compile(r"(?P<cause>.*) - at `\$\.(?P<name>\w+)[^`]*`", re.DOTALL)


def parse_query(parameters: Iterable[tuple[str, str]]) -> PageQuery:
    """An empty value, as a form sends for a blank field, counts as absent."""
    given: dict[str, list[str]] = {}
    for name, text in parameters:
        if name in _DEFAULTS:
            given.setdefault(name, []).extend(_values(name, text))
        elif not name.startswith("_"):  # Left for cache busters.
            raise BadParameter(name[:MAX_TEXT_CHARS], f"no such parameter; use {', '.join(_DEFAULTS)}")
    try:
        query = msgspec.convert(
            {name: _one_or_many(name, values) for name, values in given.items() if values},
            PageQuery,
            strict=False,
        )
    except msgspec.ValidationError as error:
        fault = _FAULT.fullmatch(str(error))
        assert fault is not None
        raise BadParameter(fault["name"], _plainly(fault["cause"])) from None
    for column in RANGE_COLUMNS:
        low, high = getattr(query, f"{column}_min"), getattr(query, f"{column}_max")
        if low is not None and high is not None and low > high:
            raise BadParameter(f"{column}_min", f"{low} is above {column}_max, {high}")
    return query


def _values(name: str, text: str) -> list[str]:
    if "\0" in text:
        raise BadParameter(name, "holds a NUL character")
    parts = text.split(",") if _DEFAULTS[name] == () else [text]
    values = [part.strip() for part in parts if part.strip()]
    for value in values:
        # The converter would take "null" for an absent bound.
        if name.endswith(("_min", "_max")) and value.lower() == "null":
            raise BadParameter(name, "expected an integer")
        if name in _CHOICES and value not in _CHOICES[name]:
            raise BadParameter(name, f"{value[:50]!r} is not one of {', '.join(_CHOICES[name])}")
    return values


def _one_or_many(name: str, values: list[str]) -> str | list[str]:
    distinct = list(dict.fromkeys(values))
    if _DEFAULTS[name] == ():
        return distinct
    if len(distinct) > 1:
        raise BadParameter(name, "is given more than once")
    return distinct[0]


def _plainly(cause: str) -> str:
    words = {"`int | null`": "an integer", "`int`": "an integer", "`str`": "text", "`array`": "a list"}
    for type_name, word in words.items():
        cause = cause.replace(type_name, word)
    return cause.replace("Expected", "expected").removesuffix(", got text")
