"""What a visitor may ask of a list of cars, and reading that from query parameters."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from msgspec import Meta, Struct

from tazzz_assets.catalog.filters import FILTERS, MAX_TEXT_CHARS, RANGES, SEVERAL, Code, Flag, Text
from tazzz_assets.catalog.sorts import Sort

MAX_LIMIT = 100
MAX_IDS = 100
MAX_OFFSET = 10**9


class BadParameter(ValueError):
    def __init__(self, name: str, cause: str) -> None:
        super().__init__(f"{name}: {cause}")
        self.name = name


class _WordsAndIds(Struct, kw_only=True, frozen=True):
    q: Annotated[
        Text | None,
        Meta(description="Words of the make, model, trim, year, colour or city, in Latin or Cyrillic."),
    ] = None
    ids: Annotated[
        tuple[Annotated[int, Meta(ge=0, le=2**63 - 1)], ...],
        Meta(max_length=MAX_IDS, description=f"These cars alone, also if sold or removed. {SEVERAL}"),
    ] = ()


if TYPE_CHECKING:

    class CarFilter(_WordsAndIds, kw_only=True, frozen=True):
        def __init__(self, **filters: Any) -> None: ...
        def __getattr__(self, name: str) -> Any: ...

else:
    CarFilter = msgspec.defstruct(
        "CarFilter",
        [parameter for each in FILTERS.values() for parameter in each.parameters()],
        bases=(_WordsAndIds,),
        module=__name__,
        kw_only=True,
        frozen=True,
    )


class PageQuery(CarFilter, kw_only=True, frozen=True):
    sort: Annotated[Sort, Meta(description="Nulls come last and ties go by id. Prices sort in rubles.")] = (
        Sort.NEWEST
    )
    limit: Annotated[int, Meta(ge=1, le=MAX_LIMIT)] = 30
    cursor: Annotated[Text | None, Meta(description="The next_cursor of the page before.")] = None
    offset: Annotated[
        int, Meta(ge=0, le=MAX_OFFSET, description="How many cars to skip, in place of a cursor.")
    ] = 0


def _parameter_schemas() -> dict[str, dict[str, Any]]:
    _, definitions = msgspec.json.schema_components([PageQuery], ref_template="{name}")

    def inlined(field: dict[str, Any]) -> dict[str, Any]:
        """A parameter is absent and never null, so only the first type of a union counts."""
        codes = definitions[field["$ref"]]["enum"] if "$ref" in field else None
        known: dict[str, Any] = {"type": "string", "enum": codes} | field | field.get("anyOf", [{}])[0]
        return known | ({"items": inlined(known["items"])} if "items" in known else {})

    return {name: inlined(field) for name, field in definitions[PageQuery.__name__]["properties"].items()}


# As JSON Schema, for OpenAPI, the command line and Dagster's config.
PARAMETER_SCHEMAS = _parameter_schemas()
FILTER_SCHEMAS = {name: PARAMETER_SCHEMAS[name] for name in CarFilter.__struct_fields__}

_DEFAULTS = {field.name: field.default for field in msgspec.structs.fields(PageQuery)}
_CHOICES = {
    "sort": tuple(Sort),
    **{name: tuple(each.labels) for name, each in FILTERS.items() if isinstance(each, Code)},
}
_FLAGS = {name for name, each in FILTERS.items() if isinstance(each, Flag)}
_FAULT = re.compile(r"(?P<cause>.*) - at `\$\.(?P<name>\w+)[^`]*`", re.DOTALL)


def given_filters(wanted: CarFilter) -> dict[str, Any]:
    """Returns the filters that are set, as JSON's values. `msgspec.convert` reads them back."""
    values = {name: getattr(wanted, name) for name in CarFilter.__struct_fields__}
    given = {name: value for name, value in values.items() if value not in (None, ())}
    plain: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(given))
    return plain


def page_of(wanted: CarFilter, **paging: Any) -> PageQuery:
    return msgspec.convert(given_filters(wanted) | paging, PageQuery)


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
    for name, each in RANGES.items():
        low, high = each.asked(query) or (None, None)
        if low is not None and high is not None and low > high:
            raise BadParameter(f"{name}_min", f"{low} is above {name}_max, {high}")
    if query.cursor and query.offset:
        raise BadParameter("offset", "cannot be given with a cursor")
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
        if name in _FLAGS and value.lower() not in ("true", "false"):
            raise BadParameter(name, f"{value[:50]!r} is not true or false")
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
