"""Ways to find a car without a search: its neighbours, the feeds, and the values of the filters."""

from dataclasses import dataclass
from typing import Any

import msgspec
from litestar import Controller, MediaType, Request, Response, get
from litestar.exceptions import NotFoundException
from litestar.openapi import ResponseSpec
from litestar.params import FromPath
from litestar.types import ControllerRouterHandler

from api.cards import query_of_only, read_cards, reader_of, route_parameters
from api.cars import parse_car_id
from api.list_parameters import list_parameters, page_parameters
from api.openapi import FullCardOperation, PageOperation
from api.problems import documented
from api.schemas import CarPage
from resources.settings.rollout import Surface
from tazzz_assets.audience.market.rankings import Feed, select_ranked_live, select_similar, select_snapshot
from tazzz_assets.cards.read.reading import Form
from tazzz_assets.cards.read.selection import select_car
from tazzz_assets.catalog.counts import FilterCounts
from tazzz_assets.catalog.query import FILTER_SCHEMAS, parse_query

_OUTAGE = documented(SERVICE_UNAVAILABLE="The database is not answering.")
_LIST_RESPONSES = {
    200: ResponseSpec(CarPage, description="Feed cards; there is no next page.", generate_examples=False),
    **documented(BAD_REQUEST="A parameter is wrong.", UNAUTHORIZED="The token is wrong or expired."),
    **_OUTAGE,
}
_NEIGHBOUR_RESPONSES = _LIST_RESPONSES | documented(NOT_FOUND="There is no such car.")


@dataclass
class ShortListOperation(PageOperation):
    def __post_init__(self) -> None:
        self.parameters = list_parameters("limit")


@dataclass
class NeighboursOperation(ShortListOperation):
    def __post_init__(self) -> None:
        super().__post_init__()
        self.parameters = [*(FullCardOperation().parameters or ()), *(self.parameters or ())]


@dataclass
class FiltersOperation(PageOperation):
    def __post_init__(self) -> None:
        self.parameters = page_parameters(*FILTER_SCHEMAS)


class ShortListsController(Controller):
    tags = ("Discovery",)
    security = ({}, {"visitor": []})  # A token is optional.

    @get(
        "/cars/{id:str}/similar",
        operation_id="listSimilarCars",
        summary="The same model, nearest in year and mileage first",
        operation_class=NeighboursOperation,
        responses=_NEIGHBOUR_RESPONSES,
    )
    async def similar(self, id: FromPath[str], request: Request[Any, Any, Any]) -> Response[bytes]:
        car_id, limit = parse_car_id(id), query_of_only(request, "limit").limit
        cards = await read_cards(request, select_similar(car_id, limit), Surface.PERSONAL, Form.FEED)
        car = select_car(car_id)
        if not cards.items and not await request.app.state.pool.fetch(car.sql, car.parameters):
            raise NotFoundException(f"There is no car {car_id}.")
        return Response(cards.as_page(None), media_type=MediaType.JSON)

    @get(
        "/cars/{id:str}/analogs",
        operation_id="listAnalogs",
        summary="Other makes of the same body class and budget",
        operation_class=NeighboursOperation,
        responses=_NEIGHBOUR_RESPONSES,
    )
    async def analogs(self, id: FromPath[str], request: Request[Any, Any, Any]) -> Response[bytes]:
        car_id, limit = parse_car_id(id), query_of_only(request, "limit").limit
        cards = await request.app.state.catalog.analogs(car_id, limit, reader_of(request))
        if cards is None:
            raise NotFoundException(f"There is no car {car_id}.")
        return Response(cards.as_page(None), media_type=MediaType.JSON)

    @get(
        "/feeds/showcase",
        operation_id="listShowcase",
        summary="Attractive cars of many makes",
        operation_class=ShortListOperation,
        responses=_LIST_RESPONSES,
    )
    async def showcase(self, request: Request[Any, Any, Any]) -> Response[bytes]:
        return await _feed(request, Feed.SHOWCASE)

    @get(
        "/feeds/popular",
        operation_id="listPopularCars",
        summary="What visitors have lately viewed and marked most",
        operation_class=ShortListOperation,
        responses=_LIST_RESPONSES,
    )
    async def popular(self, request: Request[Any, Any, Any]) -> Response[bytes]:
        return await _feed(request, Feed.POPULAR)


@get(
    "/filters",
    operation_id="getFilters",
    summary="The values of each filter, with counts of the cars that pass the others",
    description="It takes the parameters of GET /cars, and ignores the sort and the paging.",
    tags=["Discovery"],
    operation_class=FiltersOperation,
    responses={
        200: ResponseSpec(FilterCounts, description="Exact counts.", generate_examples=False),
        **documented(BAD_REQUEST="A parameter is wrong."),
        **_OUTAGE,
    },
)
async def filters(request: Request[Any, Any, Any]) -> Response[bytes]:
    counts = await request.app.state.catalog.counts(parse_query(route_parameters(request)))
    return Response(msgspec.json.encode(counts), media_type=MediaType.JSON)


async def _feed(request: Request[Any, Any, Any], feed: Feed) -> Response[bytes]:
    limit = query_of_only(request, "limit").limit
    cards = await read_cards(request, select_snapshot(feed, limit), Surface.SNAPSHOTS, Form.FEED)
    if not cards.items:
        cards = await read_cards(request, select_ranked_live(feed, limit), Surface.SNAPSHOTS, Form.FEED)
    return Response(cards.as_page(None), media_type=MediaType.JSON)


HANDLERS: list[ControllerRouterHandler] = [ShortListsController, filters]
