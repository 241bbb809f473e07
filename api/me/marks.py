"""Favourites and the viewing history."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from litestar import Request, Response, delete, get, put
from litestar.exceptions import NotFoundException
from litestar.openapi.spec import OpenAPIType, Operation, Parameter, Schema
from litestar.params import FromPath
from litestar.status_codes import HTTP_204_NO_CONTENT

from api.auth import required_visitor_id
from api.cars import parse_car_id
from api.me.controller import (
    FAULTS,
    PAGE_RESPONSES,
    TOKEN_FAULTS,
    OwnPageOperation,
    VisitorController,
    own_page,
    write,
)
from api.problems import documented
from api.view_recorder import view_recorder
from tazzz_assets.audience.visitors import marks
from tazzz_assets.audience.visitors.selections import select_favorites, select_history


@dataclass
class FavoriteOperation(Operation):
    def __post_init__(self) -> None:
        self.parameters = [Parameter("car_id", "path", Schema(type=OpenAPIType.INTEGER), required=True)]


class FavoritesController(VisitorController):
    path = "/me/favorites"

    @get(
        operation_id="listFavorites",
        summary="Favourite cars, the latest added first; sold ones stay",
        operation_class=OwnPageOperation,
        responses=PAGE_RESPONSES,
    )
    async def list_favorites(self, request: Request[Any, Any, Any]) -> Response[bytes]:
        return await own_page(request, select_favorites)

    @put(
        "/{car_id:str}",
        operation_id="addFavorite",
        summary="Make a car a favourite",
        operation_class=FavoriteOperation,
        status_code=HTTP_204_NO_CONTENT,
        responses=FAULTS | documented(NOT_FOUND="There is no such car.", CONFLICT="The limit is reached."),
    )
    async def add_favorite(self, car_id: FromPath[str], request: Request[Any, Any, Any]) -> None:
        limit = request.app.state.settings.max_favorites
        await write(request, marks.add_favorite, parse_car_id(car_id, "car_id"), limit)

    @delete(
        "/{car_id:str}",
        operation_id="removeFavorite",
        summary="Remove a favourite, if it is one",
        operation_class=FavoriteOperation,
        responses=FAULTS,
    )
    async def remove_favorite(self, car_id: FromPath[str], request: Request[Any, Any, Any]) -> None:
        with suppress(NotFoundException):
            await write(request, marks.remove_favorite, parse_car_id(car_id, "car_id"))


class HistoryController(VisitorController):
    path = "/me/history"

    @get(
        operation_id="listHistory",
        summary="The cars whose full card was opened, the latest first",
        operation_class=OwnPageOperation,
        responses=PAGE_RESPONSES,
    )
    async def list_history(self, request: Request[Any, Any, Any]) -> Response[bytes]:
        await view_recorder(request).settle(required_visitor_id(request))
        return await own_page(request, select_history)

    @delete(operation_id="clearHistory", summary="Forget the viewing history", responses=TOKEN_FAULTS)
    async def clear_history(self, request: Request[Any, Any, Any]) -> None:
        await view_recorder(request).settle(required_visitor_id(request))
        await write(request, marks.clear_history)
