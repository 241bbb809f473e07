"""What the routes under /me share: the token, their faults in OpenAPI, and a page of the visitor's cars."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from litestar import Controller, MediaType, Request, Response
from litestar.exceptions import ClientException, NotFoundException
from litestar.openapi import ResponseSpec
from litestar.status_codes import HTTP_409_CONFLICT

from api.auth import required_visitor_id
from api.cards import query_of_only, read_cards
from api.list_parameters import list_parameters
from api.openapi import PageOperation
from api.problems import documented
from api.schemas import CarPage
from resources.db.connections import Connection
from resources.settings.rollout import Surface
from tazzz_assets.audience.visitors.errors import Missing, NotAllowed
from tazzz_assets.cards.read.reading import Form
from tazzz_assets.cards.read.selection import Selection
from tazzz_assets.catalog.query import PageQuery
from tazzz_assets.catalog.sorts import Position, encode_cursor
from tazzz_assets.listings.errors import BadListing

Outcome = TypeVar("Outcome")

TOKEN_FAULTS = documented(
    UNAUTHORIZED="The token is missing, wrong or expired.",
    SERVICE_UNAVAILABLE="The database is not answering.",
)
FAULTS = documented(BAD_REQUEST="A parameter or a field is wrong.") | TOKEN_FAULTS
PAGE_RESPONSES = {200: ResponseSpec(CarPage, description="Feed cards.", generate_examples=False), **FAULTS}
_PAGING = ("limit", "cursor")


@dataclass
class OwnPageOperation(PageOperation):
    def __post_init__(self) -> None:
        self.parameters = list_parameters(*_PAGING)


async def requires_visitor(connection: Any, _: object) -> None:
    required_visitor_id(connection)


class VisitorController(Controller):
    tags = ("Visitors",)
    guards = (requires_visitor,)
    security = ({"visitor": []},)


async def own_page(
    request: Request[Any, Any, Any], select: Callable[[str, PageQuery], Selection]
) -> Response[bytes]:
    query = query_of_only(request, *_PAGING)
    cards = await read_cards(
        request, select(required_visitor_id(request), query), Surface.PERSONAL, Form.FEED
    )
    cursor = cards.continues_after and encode_cursor(Position(query.sort, *cards.continues_after))
    return Response(cards.as_page(cursor), media_type=MediaType.JSON)


async def write(request: Request[Any, Any, Any], work: Callable[..., Outcome], *arguments: object) -> Outcome:
    """Runs `work(conn, visitor_id, *arguments)` in one transaction."""
    visitor = required_visitor_id(request)

    def run(conn: Connection) -> Outcome:
        return work(conn, visitor, *arguments)

    try:
        outcome: Outcome = await request.app.state.write_pool.run(run)
    except BadListing as error:
        raise ClientException(str(error)) from error
    except Missing as error:
        raise NotFoundException(str(error)) from error
    except NotAllowed as error:
        raise ClientException(str(error), status_code=HTTP_409_CONFLICT) from error
    return outcome
