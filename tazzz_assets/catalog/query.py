"""What may be asked of a list of cars: `CarFilter`, and `PageQuery`, which adds the sort and the paging."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, Self

import msgspec
from msgspec import Meta, Struct, structs

from tazzz_assets.catalog.filters import FILTERS, RANGES, SEVERAL, Filter, Text
from tazzz_assets.catalog.parameters import BadParameter as BadParameter  # FORWARD
from tazzz_assets.catalog.parameters import JsonSchema, clean_parameters, explain_error, field_schemas
from tazzz_assets.catalog.sorts import Sort

MAX_LIMIT = 100
MAX_IDS = 100
MAX_OFFSET = 10**9

_FILTERS_BY_PARAMETER = {name: each for each in FILTERS.values() for name, _, _ in each.parameters()}
_UPPER_BOUNDS = {f"{name}_min": f"{name}_max" for name in RANGES}
_schemas_of = cache(field_schemas)


class _FilterBase(Struct, kw_only=True, frozen=True):
    """The part of `CarFilter` that does not come from the table of filters."""

    q: Annotated[
        Text | None,
        Meta(description="Words of the make, model, trim, year, colour or city, in Latin or Cyrillic."),
    ] = None
    ids: Annotated[
        tuple[Annotated[int, Meta(ge=0, le=2**63 - 1)], ...],
        Meta(max_length=MAX_IDS, description=f"These cars alone, also if sold or removed. {SEVERAL}"),
    ] = ()

    @classmethod
    def from_mapping(cls, given: Mapping[str, object]) -> Self:
        """Checks and converts the parameters of a query, a body, a command or a run's config.

        A value may be typed or text, alone or in a list. Raises `BadParameter`.
        """
        schemas = _schemas_of(cls)
        cleaned = clean_parameters(given, schemas)
        try:
            wanted = msgspec.convert(cleaned, cls, strict=False)
        except msgspec.ValidationError as error:
            raise explain_error(str(error), schemas) or error from None
        for name in cleaned:
            if (upper := _UPPER_BOUNDS.get(name)) in cleaned:
                low, high = getattr(wanted, name), getattr(wanted, upper)
                if low > high:
                    raise BadParameter(name, f"{low} is above {upper}, {high}")
        if "cursor" in cleaned and getattr(wanted, "offset", 0):
            raise BadParameter("offset", "cannot be given with a cursor")
        return wanted


if TYPE_CHECKING:

    class CarFilter(_FilterBase, kw_only=True, frozen=True):
        def __init__(self, **filters: Any) -> None: ...
        def __getattr__(self, name: str) -> Any: ...

else:
    CarFilter = msgspec.defstruct(
        "CarFilter",
        [parameter for each in FILTERS.values() for parameter in each.parameters()],
        bases=(_FilterBase,),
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


# The command line and Dagster's config make their options from these.
FILTER_SCHEMAS: dict[str, JsonSchema] = _schemas_of(CarFilter)
PARAMETER_SCHEMAS = _schemas_of(PageQuery)


def active_filters(wanted: CarFilter) -> Iterable[Filter]:
    """Returns the entries of the table of filters that are set."""
    fields = zip(wanted.__struct_fields__, structs.astuple(wanted), strict=True)
    found = [_FILTERS_BY_PARAMETER.get(name) for name, value in fields if value is not None and value != ()]
    return {each.name: each for each in found if each}.values()


def given_filters(wanted: CarFilter) -> dict[str, Any]:
    """Returns the filters that are set, as JSON's values. `msgspec.convert` reads them back."""
    values = {name: getattr(wanted, name) for name in CarFilter.__struct_fields__}
    given = {name: value for name, value in values.items() if value not in (None, ())}
    plain: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(given))
    return plain


def page_of(wanted: CarFilter, **paging: Any) -> PageQuery:
    return msgspec.convert(given_filters(wanted) | paging, PageQuery)


def parse_query(parameters: Iterable[tuple[str, str]]) -> PageQuery:  # FORWARD to from_mapping
    given: dict[str, list[str]] = {}
    for name, text in parameters:
        if not name.startswith("_"):
            given.setdefault(name, []).append(text)
    return PageQuery.from_mapping(given)
