"""The cars: a page of feed cards, and one full card."""

import re
from dataclasses import dataclass
from typing import Any

from litestar import Controller, MediaType, Request, Response, get
from litestar.exceptions import InternalServerException, NotFoundException
from litestar.openapi import ResponseSpec
from litestar.params import FromPath

from api.auth import visitor_id
from api.cards import DELIVERY_CITY, read_cards, reader_of, route_parameters
from api.openapi import FullCardOperation, PageOperation
from api.problems import documented
from api.schemas import CarInFull, CatalogPage
from api.view_recorder import view_recorder
from resources.settings.rollout import Surface
from tazzz_assets.audience.visitors.favorites import CarView
from tazzz_assets.audience.visitors.selections import select_car_for
from tazzz_assets.cards.read.reading import Form
from tazzz_assets.cards.read.selection import Selection
from tazzz_assets.catalog.query import BadParameter, parse_query

_FAULTS = documented(
    BAD_REQUEST="A parameter is wrong.",
    UNAUTHORIZED="The token is wrong or expired.",
    SERVICE_UNAVAILABLE="The database is not answering.",
)
_MAX_ID = 2**63 - 1


@dataclass
class CardPageOperation(PageOperation):
    def __post_init__(self) -> None:
        super().__post_init__()
        self.parameters = [*(self.parameters or ()), DELIVERY_CITY]


@dataclass
class OneCardOperation(FullCardOperation):
    def __post_init__(self) -> None:
        super().__post_init__()
        self.parameters = [*(self.parameters or ()), DELIVERY_CITY]


class CarsController(Controller):
    path = "/cars"
    tags = ("Cars",)
    security = ({}, {"visitor": []})  # A token is optional.

    @get(
        operation_id="listCars",
        summary="A page of active cars, with their total",
        operation_class=CardPageOperation,
        responses={
            200: ResponseSpec(CatalogPage, description="Feed cards.", generate_examples=False),
            **_FAULTS,
        },
    )
    async def list_cars(self, request: Request[Any, Any, Any]) -> Response[bytes]:
        query = parse_query(route_parameters(request))
        page = await request.app.state.catalog.page(query, reader_of(request))
        return Response(page.as_json(), media_type=MediaType.JSON)

    @get(
        "/{id:str}",
        operation_id="getCar",
        summary="The full card, also of a sold car",
        operation_class=OneCardOperation,
        responses={
            200: ResponseSpec(CarInFull, description="The full card.", generate_examples=False),
            **documented(NOT_FOUND="There is no such car."),
            **_FAULTS,
        },
    )
    async def get_car(self, id: FromPath[str], request: Request[Any, Any, Any]) -> Response[bytes]:
        visitor, car_id = visitor_id(request), parse_car_id(id)
        reply = await full_card(request, select_car_for(visitor, car_id), f"car {car_id}")
        if visitor is not None:
            view_recorder(request).add(CarView(visitor, car_id))
        return reply


async def full_card(request: Request[Any, Any, Any], selection: Selection, name: str) -> Response[bytes]:
    cards = await read_cards(request, selection, Surface.FULL, Form.FULL)
    if cards.unbuildable_ids:
        raise InternalServerException(f"The card of {name} cannot be built.")
    if not cards.items:
        raise NotFoundException(f"There is no {name}.")
    return Response(cards.items[0], media_type=MediaType.JSON)


def parse_car_id(text: str, name: str = "id") -> int:
    if not re.fullmatch("-?[0-9]{1,100}", text):
        raise BadParameter(name, "expected an integer")
    if abs(int(text)) > _MAX_ID:
        raise NotFoundException(f"There is no car {text}.")
    return int(text)
