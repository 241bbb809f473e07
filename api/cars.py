"""The cars: a page of feed cards, and one full card."""

import re
from typing import Any
from urllib.parse import parse_qsl

from litestar import Controller, MediaType, Request, Response, get
from litestar.datastructures import State
from litestar.exceptions import NotFoundException
from litestar.openapi import ResponseSpec
from litestar.params import FromPath

from api.openapi import FullCardOperation, PageOperation
from api.problems import documented
from api.schemas import CarInFull, CarPage
from resources.pool import ReadPool
from tazzz_assets.cards.query import BadParameter, parse_query
from tazzz_assets.cards.reading import full_card_statement, page_statement, render_full_card, render_page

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
    async def list_cars(self, request: Request[Any, Any, Any], state: State) -> Response[bytes]:
        query = parse_query(parse_qsl(request.scope["query_string"].decode(errors="replace")))
        rows = await state.pool.fetch(*page_statement(query))
        return Response(render_page(query, rows), media_type=MediaType.JSON)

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
    async def get_car(self, id: FromPath[str], state: State) -> Response[bytes]:
        car_id = _car_id(id)
        card = await _full_card(state.pool, car_id) or await _full_card(state.pool, car_id, is_live=True)
        return Response(card or b"", media_type=MediaType.JSON)


def _car_id(text: str) -> int:
    if not re.fullmatch("-?[0-9]{1,100}", text):
        raise BadParameter("id", "expected an integer")
    if abs(int(text)) > _MAX_ID:
        raise NotFoundException(f"There is no car {text}.")
    return int(text)


async def _full_card(pool: ReadPool, car_id: int, *, is_live: bool = False) -> bytes | None:
    rows = await pool.fetch(*full_card_statement(car_id, is_live=is_live))
    if not rows:
        raise NotFoundException(f"There is no car {car_id}.")
    return render_full_card(rows[0])
