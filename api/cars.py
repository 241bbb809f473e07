"""The cars: a page of feed cards, and one full card."""

import re
from typing import Any
from urllib.parse import parse_qsl

from litestar import Controller, MediaType, Request, Response, get
from litestar.exceptions import InternalServerException, NotFoundException
from litestar.openapi import ResponseSpec
from litestar.params import FromPath

from api.cards import read_cards
from api.openapi import FullCardOperation, PageOperation
from api.problems import documented
from api.schemas import CarInFull, CarPage
from resources.settings.rollout import Surface
from tazzz_assets.cards.query import BadParameter, parse_query
from tazzz_assets.cards.reading import Form
from tazzz_assets.cards.selection import next_cursor, select_car, select_page

_FAULTS = documented(
    BAD_REQUEST="A parameter is wrong.", SERVICE_UNAVAILABLE="The database is not answering."
)
_MAX_ID = 2**63 - 1


class CarsController(Controller):
    path = "/cars"
    tags = ("Cars",)

    @get(
        operation_id="listCars",
        summary="A page of active cars",
        operation_class=PageOperation,
        responses={200: ResponseSpec(CarPage, description="Feed cards.", generate_examples=False), **_FAULTS},
    )
    async def list_cars(self, request: Request[Any, Any, Any]) -> Response[bytes]:
        query = parse_query(parse_qsl(request.scope["query_string"].decode(errors="replace")))
        cards = await read_cards(request, select_page(query), Surface.LIST, Form.FEED)
        return Response(cards.as_page(next_cursor(query, cards.continues_after)), media_type=MediaType.JSON)

    @get(
        "/{id:str}",
        operation_id="getCar",
        summary="The full card, also of a sold car",
        operation_class=FullCardOperation,
        responses={
            200: ResponseSpec(CarInFull, description="The full card.", generate_examples=False),
            **documented(NOT_FOUND="There is no such car."),
            **_FAULTS,
        },
    )
    async def get_car(self, id: FromPath[str], request: Request[Any, Any, Any]) -> Response[bytes]:
        car_id = _car_id(id)
        cards = await read_cards(request, select_car(car_id), Surface.FULL, Form.FULL)
        if cards.unbuildable_ids:
            raise InternalServerException(f"The card of car {car_id} cannot be built.")
        if not cards.items:
            raise NotFoundException(f"There is no car {car_id}.")
        return Response(cards.items[0], media_type=MediaType.JSON)


def _car_id(text: str) -> int:
    if not re.fullmatch("-?[0-9]{1,100}", text):
        raise BadParameter("id", "expected an integer")
    if abs(int(text)) > _MAX_ID:
        raise NotFoundException(f"There is no car {text}.")
    return int(text)
