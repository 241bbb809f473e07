"""The query parameters that several routes declare, and the hook that prepares a query for Litestar.

Litestar converts and checks each declared parameter. It would ignore an unknown one, take the last of two,
and refuse a blank value or a list with commas, so `clean_query` sees to those first.
"""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, NamedTuple, TypeAlias
from urllib.parse import parse_qs, urlencode

from litestar import Request
from litestar.exceptions import NotFoundException
from litestar.handlers import BaseRouteHandler
from litestar.params import PathParameter, QueryParameter
from litestar.typing import FieldDefinition

from tazzz_assets.catalog.filters import MAX_TEXT_CHARS
from tazzz_assets.catalog.parameters import (
    BadParameter,
    JsonSchema,
    clean_parameters,
    json_schema,
    parameter_schema,
)
from tazzz_assets.catalog.query import MAX_LIMIT

_MAX_ID = 2**63 - 1

# A path names it as `{id:str}`. With `{id:int}` the router would answer a wrong id with a bare 404.
Id: TypeAlias = Annotated[int, PathParameter()]
Limit: TypeAlias = Annotated[int, QueryParameter(ge=1, le=MAX_LIMIT)]
Cursor: TypeAlias = Annotated[
    str | None, QueryParameter(max_length=MAX_TEXT_CHARS, description="The next_cursor of the page before.")
]
DeliveryCity: TypeAlias = Annotated[
    str | None,
    QueryParameter(
        max_length=MAX_TEXT_CHARS, description="A city in Russia, in any case. Fills carrier_package_rub."
    ),
]


class DeclaredParameters(NamedTuple):
    query: dict[str, JsonSchema]
    path: dict[str, JsonSchema]
    required: list[str]


async def clean_query(request: Request[Any, Any, Any]) -> None:
    """Rewrites the query string with one plain value to a pair, or raises `BadParameter`."""
    declared = declared_parameters(request.route_handler)
    if not (request.scope["query_string"] or declared.required):
        return
    given = split_query(request.scope["query_string"])
    # A route without parameters of its own, such as a photo, ignores what a link has added.
    if declared.query.keys() <= {"delivery_city"}:
        given = {name: values for name, values in given.items() if name in declared.query}
    cleaned = clean_parameters(given, declared.query)
    for name in declared.required:
        if name not in cleaned:
            raise BadParameter(name, "is required")
    request.scope["query_string"] = urlencode(cleaned, doseq=True).encode()


def split_query(query_string: bytes) -> Mapping[str, list[str]]:
    """Returns the values of each name. Names that start with `_` are left out, as cache busters."""
    given = parse_qs(query_string.decode(errors="replace"))
    return {name: values for name, values in given.items() if not name.startswith("_")}


def declared_parameters(handler: BaseRouteHandler) -> DeclaredParameters:
    """Returns the parameters of a handler and of the dependencies that it uses."""
    if "parameters" not in handler.opt:
        declared = handler.opt["parameters"] = DeclaredParameters({}, {}, [])
        for field in _fields(handler, handler.parsed_fn_signature.parameters):
            if isinstance(field.kwarg_definition, PathParameter):
                declared.path[field.name] = field_schema(field)
            elif isinstance(field.kwarg_definition, QueryParameter):
                declared.query[field.name] = field_schema(field)
                if field.is_required:
                    declared.required.append(field.name)
    known: DeclaredParameters = handler.opt["parameters"]
    return known


def field_schema(field: FieldDefinition) -> JsonSchema:
    """Returns the JSON Schema of a parameter's type, with what the checks need from its marker."""
    names = {"title": "title", "maxItems": "max_items"}
    marked = {key: getattr(field.kwarg_definition, name, None) for key, name in names.items()}
    return parameter_schema(json_schema(field.raw)) | {key: each for key, each in marked.items() if each}


def stored_id(given: int, kind: str = "car") -> int:
    """Returns an id that a bigint can hold. Postgres would scan the table for a larger one."""
    if abs(given) > _MAX_ID:
        raise NotFoundException(f"There is no {kind} {given}.")
    return given


def _fields(handler: BaseRouteHandler, fields: Mapping[str, FieldDefinition]) -> Iterator[FieldDefinition]:
    providers = handler.resolve_dependencies()
    for name, field in fields.items():
        if name in providers:
            yield from _fields(handler, providers[name].parsed_fn_signature.parameters)
        else:
            yield field
