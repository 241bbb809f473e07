"""What a handler can ask Litestar for by an argument's name: `services`, `reader`, `visitor` and a query."""

from collections.abc import Awaitable, Callable
from inspect import Parameter, Signature
from typing import Annotated, Any, TypeAlias

from litestar.di import NamedDependency, Provide
from litestar.params import QueryParameter, SkipValidation
from msgspec import structs

from api.auth import required_visitor_id, visitor_id
from api.bodies import JsonRequest
from api.parameters import Cursor, DeliveryCity, Limit
from api.services import Services
from tazzz_assets.cards.read.overlays import Reader
from tazzz_assets.catalog.query import DEFAULT_LIMIT, PARAMETER_SCHEMAS, CarFilter, PageQuery

WithServices: TypeAlias = NamedDependency[SkipValidation[Services]]
WithReader: TypeAlias = NamedDependency[SkipValidation[Reader]]
WithVisitor: TypeAlias = NamedDependency[str]
WithQuery: TypeAlias = NamedDependency[SkipValidation[PageQuery]]


def dependencies() -> dict[str, Provide]:
    return {
        "reader": Provide(_provide_reader),
        "visitor": Provide(_provide_visitor),
        "paging": Provide(_provide_paging),
        "page_query": Provide(_query_provider(documented=PageQuery)),
        # It accepts the sort and the paging too, so that a page can pass on its own query.
        "car_filter": Provide(_query_provider(documented=CarFilter)),
    }


async def _provide_reader(
    request: JsonRequest, services: WithServices, delivery_city: DeliveryCity = None
) -> Reader:
    return Reader(visitor_id(request, services.settings), delivery_city)


async def _provide_visitor(request: JsonRequest, services: WithServices) -> str:
    return required_visitor_id(request, services.settings)


async def _provide_paging(limit: Limit = DEFAULT_LIMIT, cursor: Cursor = None) -> PageQuery:
    return PageQuery(limit=limit, cursor=cursor)


def _query_provider(*, documented: type[CarFilter]) -> Callable[..., Awaitable[PageQuery]]:
    """Returns a provider with a typed parameter for each field of `PageQuery`, and so for each filter."""
    fields = structs.fields(PageQuery)
    defaults = {field.name: field.default for field in fields}

    async def provide(**given: Any) -> PageQuery:
        return PageQuery(**given).checked()

    def annotation(field: structs.FieldInfo) -> Any:
        # Litestar checks only the bounds that its own marker holds, and those of a list's values.
        schema = PARAMETER_SCHEMAS[field.name]
        marker = QueryParameter(
            description=schema.get("description"),
            ge=schema.get("minimum"),
            le=schema.get("maximum"),
            max_length=schema.get("maxLength"),
            max_items=schema.get("maxItems"),
            include_in_schema=field.name in documented.__struct_fields__,
        )
        return Annotated[field.type, marker]

    types = {field.name: annotation(field) for field in fields}
    provide.__annotations__ = types | {"return": PageQuery}
    provide.__signature__ = Signature(  # type: ignore[attr-defined]
        [Parameter(name, Parameter.KEYWORD_ONLY, default=default) for name, default in defaults.items()]
    )
    return provide
