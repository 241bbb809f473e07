"""The one way a route gets cards, and what it takes from the request: the visitor and their city."""

from typing import Any
from urllib.parse import parse_qsl

from litestar import Request
from litestar.datastructures import State
from litestar.openapi.spec import OpenAPIType, Parameter, Schema

from api.auth import visitor_id
from resources.settings.rollout import Surface
from tazzz_assets.cards.read.overlays import Reader
from tazzz_assets.cards.read.reading import CardRead, Cards, DamagedCard, Form
from tazzz_assets.cards.read.selection import Selection
from tazzz_assets.catalog.filters import MAX_TEXT_CHARS
from tazzz_assets.catalog.query import BadParameter, PageQuery, parse_query

# Every route that gives cards takes it.
DELIVERY_CITY = Parameter(
    "delivery_city",
    "query",
    Schema(type=OpenAPIType.STRING, max_length=MAX_TEXT_CHARS),
    "A city in Russia, in any case. Fills carrier_package_rub.",
)


async def read_cards(
    request: Request[Any, Any, Any], selection: Selection, surface: Surface, form: Form
) -> Cards:
    return await read_cards_as(request.app.state, reader_of(request), selection, surface, form)


async def read_cards_as(
    state: State, reader: Reader, selection: Selection, surface: Surface, form: Form
) -> Cards:
    """For a stream, which outlives its request or has none."""
    read = CardRead(selection, form, state.settings.projection_mode(surface), reader)
    try:
        cards = read.finish(await state.pool.fetch(*read.statement(), prepare=selection.has_fixed_plan))
    except DamagedCard:
        cards = read.finish(await state.pool.fetch(*read.statement(with_every_row=True)))
    state.read_recorder.add(surface, cards.tally)
    return cards


def reader_of(request: Request[Any, Any, Any]) -> Reader:
    return Reader(visitor_id(request), _delivery_city(request))


def route_parameters(request: Request[Any, Any, Any]) -> list[tuple[str, str]]:
    """The query parameters, without the one that `read_cards` takes for itself."""
    return [(name, text) for name, text in every_parameter(request) if name != DELIVERY_CITY.name]


def query_of_only(request: Request[Any, Any, Any], *names: str) -> PageQuery:
    """For a list that takes only some of the parameters of GET /cars."""
    parameters = route_parameters(request)
    for name, _ in parameters:
        if name not in names and not name.startswith("_"):
            raise BadParameter(name[:50], f"no such parameter; use {', '.join(names)}, {DELIVERY_CITY.name}")
    return parse_query(parameters)


def every_parameter(request: Request[Any, Any, Any]) -> list[tuple[str, str]]:
    return parse_qsl(request.scope["query_string"].decode(errors="replace"))


def _delivery_city(request: Request[Any, Any, Any]) -> str | None:
    cities = {text.strip() for name, text in every_parameter(request) if name == DELIVERY_CITY.name} - {""}
    if len(cities) > 1:
        raise BadParameter(DELIVERY_CITY.name, "is given more than once")
    return checked_city(next(iter(cities), ""))


def checked_city(city: str) -> str | None:
    if len(city) > MAX_TEXT_CHARS:
        raise BadParameter(DELIVERY_CITY.name, f"is longer than {MAX_TEXT_CHARS} characters")
    if "\0" in city:
        raise BadParameter(DELIVERY_CITY.name, "holds a NUL character")
    return city or None
