"""What a request says: the filters of GET /cars as a body."""

from typing import Any

import msgspec
from litestar import Request
from litestar.exceptions import ClientException
from msgspec import defstruct, structs

from api.alerts_form import AlertFilters
from api.bodies import read_body
from api.cards import DELIVERY_CITY, route_parameters
from tazzz_assets.catalog.query import BadParameter, CarFilter, parse_query

_TYPES = {field.name: field.type for field in structs.fields(AlertFilters)}
_FIELDS = {"platforms": _TYPES["platform"]} | {name: _TYPES[name] for name in CarFilter.__struct_fields__}
SearchForm = defstruct(
    "SearchForm",
    [(name, kind, None) for name, kind in _FIELDS.items()],
    forbid_unknown_fields=True,
    module=__name__,
)


async def read_filters(request: Request[Any, Any, Any]) -> CarFilter:
    try:
        body: dict[str, Any] = await read_body(request, dict)  # type: ignore[type-var]
    except RecursionError:
        raise ClientException("The body is wrong: it is nested too deeply.") from None
    for name in body.keys() - _FIELDS.keys():
        raise BadParameter(name[:50], f"no such parameter; use {', '.join(_FIELDS)}")
    try:
        filters = parse_query(pair for name, given in body.items() for pair in _as_parameters(name, given))
    except BadParameter as error:
        if error.name == "platform" and "platforms" in body:
            raise BadParameter("platforms", str(error).partition(": ")[2]) from None
        raise
    for name, given in body.items():
        try:
            msgspec.convert(given, _FIELDS[name])
        except msgspec.ValidationError as error:
            raise BadParameter(name, str(error)) from None
    return filters


def _as_parameters(name: str, given: object) -> list[tuple[str, str]]:
    values = given if isinstance(given, list) else [given]
    if any(isinstance(each, dict | list) for each in values):
        raise BadParameter(name, "expected text, a number, true or false")
    return [("platform" if name == "platforms" else name, str(each)) for each in values if each is not None]


def sole_parameter(request: Request[Any, Any, Any], name: str) -> str | None:
    given = [pair for pair in route_parameters(request) if not pair[0].startswith("_")]
    for other in {each for each, _ in given} - {name}:
        raise BadParameter(other[:50], f"no such parameter; use {name}, {DELIVERY_CITY.name}")
    if len(given) > 1:
        raise BadParameter(name, "is given more than once")
    return given[0][1] if given else None
