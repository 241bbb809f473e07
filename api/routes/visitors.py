"""A visitor's favourites and viewing history, and what all the routes under /me share.

Another visitor's id answers as a missing one does.
"""

from contextlib import suppress

from litestar import Controller, Response, delete, get, put
from litestar.exceptions import NotFoundException
from litestar.status_codes import HTTP_204_NO_CONTENT

from api.auth import requires_visitor
from api.dependencies import WithQuery, WithReader, WithServices, WithVisitor
from api.errors import OUTAGE, documented
from api.parameters import Id, stored_id
from api.schemas import CarPage, described, json_reply
from api.services import Services
from resources.cursors import encode_cursor
from resources.settings.rollout import Surface
from tazzz_assets.audience.selections import select_favorites, select_history
from tazzz_assets.audience.visitors import favorites
from tazzz_assets.cards.read.overlays import Reader
from tazzz_assets.cards.read.selection import Selection
from tazzz_assets.catalog.sorts import Position, Sort

MAX_FAVORITES = 1000

TOKEN_FAULTS = documented(UNAUTHORIZED="The token is missing, wrong or expired.") | OUTAGE
VISITOR_FAULTS = documented(BAD_REQUEST="A parameter or a field is wrong.") | TOKEN_FAULTS
PAGE_RESPONSES = described(CarPage, "Feed cards.") | VISITOR_FAULTS


class VisitorController(Controller):
    tags = ("Visitors",)
    guards = (requires_visitor,)
    security = ({"visitor": []},)


class FavoritesController(VisitorController):
    path = "/me/favorites"

    @get(
        operation_id="listFavorites",
        summary="Favourite cars, the latest added first; sold ones stay",
        responses=PAGE_RESPONSES,
    )
    async def list_favorites(
        self, services: WithServices, visitor: WithVisitor, paging: WithQuery, reader: WithReader
    ) -> Response[bytes]:
        return await own_page(services, reader, select_favorites(visitor, paging))

    @put(
        "/{car_id:str}",
        operation_id="addFavorite",
        summary="Make a car a favourite",
        status_code=HTTP_204_NO_CONTENT,
        responses=VISITOR_FAULTS
        | documented(NOT_FOUND="There is no such car.", CONFLICT="The limit is reached."),
    )
    async def add_favorite(self, services: WithServices, visitor: WithVisitor, car_id: Id) -> None:
        await services.write_pool.run(favorites.add_favorite, visitor, stored_id(car_id), MAX_FAVORITES)

    @delete(
        "/{car_id:str}",
        operation_id="removeFavorite",
        summary="Remove a favourite, if it is one",
        responses=VISITOR_FAULTS,
    )
    async def remove_favorite(self, services: WithServices, visitor: WithVisitor, car_id: Id) -> None:
        with suppress(NotFoundException):
            await services.write_pool.run(favorites.remove_favorite, visitor, stored_id(car_id))


class HistoryController(VisitorController):
    path = "/me/history"

    @get(
        operation_id="listHistory",
        summary="The cars whose full card was opened, the latest first",
        responses=PAGE_RESPONSES,
    )
    async def list_history(
        self, services: WithServices, visitor: WithVisitor, paging: WithQuery, reader: WithReader
    ) -> Response[bytes]:
        await services.view_recorder.wait_until_written(visitor)
        return await own_page(services, reader, select_history(visitor, paging))

    @delete(operation_id="clearHistory", summary="Forget the viewing history", responses=TOKEN_FAULTS)
    async def clear_history(self, services: WithServices, visitor: WithVisitor) -> None:
        await services.view_recorder.wait_until_written(visitor)
        await services.write_pool.run(favorites.clear_history, visitor)


async def own_page(services: Services, reader: Reader, selection: Selection) -> Response[bytes]:
    """Returns a page of a visitor's cars, from a selection that puts the latest first."""
    cards = await services.read_cards(reader, selection, Surface.PERSONAL)
    cursor = cards.continues_after and encode_cursor(Position(Sort.NEWEST, *cards.continues_after))
    return json_reply(cards.as_page(cursor))
