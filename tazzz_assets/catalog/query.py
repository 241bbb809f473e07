"""What may be asked of a list of cars: `CarFilter` with its SQL, and `PageQuery`, which adds the paging."""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, Self

import msgspec
from msgspec import Meta, Struct, structs

from tazzz_assets.cards.read.selection import Statement
from tazzz_assets.catalog.filters import FILTERS, IS_SUSPICIOUS, MAX_NAMES, RANGES, SEVERAL, Filter, Text
from tazzz_assets.catalog.parameters import (
    BadParameter,
    JsonSchema,
    clean_parameters,
    explain_error,
    field_schemas,
)
from tazzz_assets.catalog.request.conditions import AllOf, Condition, HasWords, Passes
from tazzz_assets.catalog.request.reading import read_request
from tazzz_assets.catalog.sorts import Sort
from tazzz_assets.catalog.words import NOTHING, WORDS_SQL, to_tsquery

DEFAULT_LIMIT = 30
MAX_LIMIT = 100
MAX_IDS = 100
MAX_OFFSET = 10**9

_FILTERS_BY_PARAMETER = {name: each for each in FILTERS.values() for name, _, _ in each.parameters()}
_schemas_of = cache(field_schemas)


class _FilterBase(Struct, kw_only=True, frozen=True):
    """The part of `CarFilter` that does not come from the table of filters."""

    q: Annotated[
        Text | None,
        Meta(
            description="A request as a buyer types it: бмв х5 дизель до 5 млн. It is read as filters, which "
            "hold beside the others, and as words of the trim, colour or city."
        ),
    ] = None
    vin: Annotated[
        tuple[Annotated[str, Meta(pattern="^[A-Za-z0-9]{17}$", title="a VIN of 17 letters and digits")], ...],
        Meta(max_length=MAX_NAMES, description=f"In any case. {SEVERAL}"),
    ] = ()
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
            return msgspec.convert(cleaned, cls, strict=False).checked()
        except msgspec.ValidationError as error:
            raise explain_error(str(error), schemas) or error from None

    def checked(self) -> Self:
        """Returns itself, or raises `BadParameter` if two parameters contradict each other."""
        for name, each in RANGES.items():
            low, high = each.read_bounds(self)
            if low is not None and high is not None and low > high:
                raise BadParameter(f"{name}_min", f"{low} is above {name}_max, {high}")
        return self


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
    sort: Annotated[
        Sort,
        Meta(
            description="Nulls come last and ties go by id. Prices sort in rubles. "
            "With deal, is_suspicious is false by default."
        ),
    ] = Sort.NEWEST
    limit: Annotated[int, Meta(ge=1, le=MAX_LIMIT)] = DEFAULT_LIMIT
    cursor: Annotated[Text | None, Meta(description="The next_cursor of the page before.")] = None
    offset: Annotated[
        int, Meta(ge=0, le=MAX_OFFSET, description="How many cars to skip, in place of a cursor.")
    ] = 0

    def __post_init__(self) -> None:
        # A suspicious car is no deal, so that sort lists one only on request.
        if self.sort is Sort.DEAL and self.is_suspicious is None and not self.ids:
            structs.force_setattr(self, IS_SUSPICIOUS, False)

    def checked(self) -> Self:
        if self.cursor and self.offset:
            raise BadParameter("offset", "cannot be given with a cursor")
        return super().checked()


# The command line and Dagster's config make their options from these.
FILTER_SCHEMAS: dict[str, JsonSchema] = _schemas_of(CarFilter)
PARAMETER_SCHEMAS = _schemas_of(PageQuery)


def active_filters(wanted: CarFilter) -> Iterable[Filter]:
    """Returns the entries of the table of filters that are set."""
    fields = zip(wanted.__struct_fields__, structs.astuple(wanted), strict=True)
    found = [_FILTERS_BY_PARAMETER.get(name) for name, value in fields if value is not None and value != ()]
    return {each.name: each for each in found if each}.values()


def with_understood(wanted: CarFilter) -> CarFilter:
    """Returns the filter with those read from `q` in its place, for whoever cannot judge a car's words.

    Where both give a bound, the narrower holds. Where both give a list, the explicit one does.
    """
    merged = dict(read_request(wanted.q).understood) if wanted.q else {}
    for name in CarFilter.__struct_fields__:
        if name != "q" and (given := getattr(wanted, name)) not in (None, ()):
            narrower = {"min": max, "max": min}.get(name.rpartition("_")[2])
            merged[name] = narrower(given, merged.get(name, given)) if narrower else given
    return CarFilter(**merged)


def named_cars(wanted: CarFilter) -> CarFilter | None:
    """Returns the filter by ids and VINs, if any is given. A key finds such cars, and the index cannot."""
    vins = read_request(wanted.q).understood.get("vin") if wanted.q else None
    if not (wanted.ids or wanted.vin or vins):
        return None
    return CarFilter(ids=wanted.ids, vin=wanted.vin, q=" ".join(vins) if vins else None)


def given_filters(wanted: CarFilter) -> dict[str, Any]:
    """Returns the filters that are set, as JSON's values. `msgspec.convert` reads them back."""
    values = {name: getattr(wanted, name) for name in CarFilter.__struct_fields__}
    given = {name: value for name, value in values.items() if value not in (None, ())}
    plain: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(given))
    return plain


def page_of(wanted: CarFilter, **paging: Any) -> PageQuery:
    return msgspec.convert(given_filters(wanted) | paging, PageQuery)


def filter_conditions(wanted: CarFilter, *, without: Collection[str] = ()) -> Statement:
    """Returns a filter as SQL over `parsed_cars`. Only constants are spliced; values are parameters.

    `without` names filters to leave out, which does not change the parameters of the others. There "q" stands
    for the part of a request that reads a car's words.
    """
    parameters: dict[str, Any] = {}

    def bind(value: object) -> str:
        name = f"value_{len(parameters)}"
        parameters[name] = value
        return f"%({name})s"

    conditions = {"status": "status = 'active'"}
    if wanted.ids:
        conditions["status"] = f"status <> 'draft' AND id = ANY({bind(list(wanted.ids))}::bigint[])"
    conditions |= _own_conditions(wanted, bind)
    if wanted.q:
        request = read_request(wanted.q)
        conditions["understood"] = _request_sql(request.filters, bind)
        conditions["q"] = _request_sql(request.wording, bind)
    return Statement(" AND ".join(sql for name, sql in conditions.items() if name not in without), parameters)


def _own_conditions(wanted: CarFilter, bind: Callable[[object], str]) -> dict[str, str]:
    conditions = {"vin": f"vin = ANY({bind([vin.upper() for vin in wanted.vin])})"} if wanted.vin else {}
    for each in active_filters(wanted):
        asked: Any = each.asked(wanted)
        if asked is not None:
            conditions[each.name] = each.condition(asked, bind)
    return conditions


def _request_sql(condition: Condition, bind: Callable[[object], str]) -> str:
    if isinstance(condition, Passes):
        return " AND ".join(_own_conditions(CarFilter(**condition.parameters), bind).values())
    if isinstance(condition, HasWords):
        is_void = condition.pattern == NOTHING
        return "false" if is_void else f"{WORDS_SQL} @@ {bind(to_tsquery(condition.pattern))}::tsquery"
    joint, if_empty = (" AND ", "true") if isinstance(condition, AllOf) else (" OR ", "false")
    return f"({joint.join(_request_sql(part, bind) for part in condition.parts) or if_empty})"
