"""Spec sheets."""

from typing import Annotated, Any

from litestar import Controller, MediaType, Request, Response, get
from litestar.exceptions import InternalServerException, NotFoundException
from litestar.openapi import ResponseSpec
from litestar.params import FromPath, QueryParameter
from litestar.types import ControllerRouterHandler

from api.auth import visitor_id
from api.cars import parse_car_id
from api.problems import documented
from resources.logs import get_logger
from tazzz_assets.audience.visitors.selections import select_car_for
from tazzz_assets.catalog.query import BadParameter
from tazzz_assets.configurations.parsing.schema import BadSheet, Source, SpecSheet
from tazzz_assets.configurations.serving import serve_sheet, sheet_by_id, sheet_of_car
from tazzz_assets.configurations.storage.rows import SheetRead

_RESPONSES = {
    200: ResponseSpec(SpecSheet, description="The sheet in Russian.", generate_examples=False),
    **documented(
        BAD_REQUEST="A parameter is wrong.",
        NOT_FOUND="There is no such sheet.",
        SERVICE_UNAVAILABLE="The database is not answering.",
    ),
}
_SOURCE = QueryParameter(description="dongchedi or autohome. Without it, DongCheDi's sheet comes first.")


class ConfigurationsController(Controller):
    tags = ("Spec sheets",)

    @get(
        "/cars/{id:str}/configuration",
        operation_id="getCarConfiguration",
        summary="The spec sheet of a car's trim",
        security=[{}, {"visitor": []}],
        responses={**_RESPONSES, **documented(UNAUTHORIZED="The token is wrong or expired.")},
    )
    async def get_of_car(self, id: FromPath[str], request: Request[Any, Any, Any]) -> Response[bytes]:
        visitor, car_id = visitor_id(request), parse_car_id(id)
        return await _reply(request, sheet_of_car(select_car_for(visitor, car_id)), f"car {car_id}")

    @get(
        "/configurations/{config_car_id:str}",
        operation_id="getConfiguration",
        summary="A spec sheet by its trim's id",
        responses=_RESPONSES,
    )
    async def get_by_id(
        self,
        config_car_id: FromPath[str],
        request: Request[Any, Any, Any],
        source: Annotated[str | None, _SOURCE] = None,
    ) -> Response[bytes]:
        trim_id = parse_car_id(config_car_id, "config_car_id")
        if not (sources := [each for each in Source if not source or each == source]):
            raise BadParameter("source", f"use {' or '.join(Source)}")
        return await _reply(request, sheet_by_id(trim_id, sources), f"trim {trim_id}")


async def _reply(request: Request[Any, Any, Any], read: SheetRead, name: str) -> Response[bytes]:
    try:
        body = await serve_sheet(request.app.state.pool, read)
    except BadSheet as error:
        get_logger().error("sheet_unreadable", sheet_of=name, cause=str(error))
        raise InternalServerException(f"The stored spec sheet of {name} is malformed.") from error
    if body is None:
        raise NotFoundException(f"There is no spec sheet of {name}.")
    return Response(body, media_type=MediaType.JSON)


HANDLERS: list[ControllerRouterHandler] = [ConfigurationsController]
