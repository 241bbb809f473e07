"""Classified posts."""

import re
from dataclasses import dataclass
from typing import Any

from litestar import Request, get
from litestar.openapi.spec import OpenAPIType, Operation, Parameter, Schema
from litestar.types import ControllerRouterHandler

from api.dev_parameters import own_parameters, parse_limit, single
from api.problems import documented
from tazzz_assets.catalog.query import BadParameter
from tazzz_assets.news.reading import NewsPage, decode_news_position, page_of, select_page

DEFAULT_POSTS = 20
MAX_POSTS = 100
DIRECTION_PATTERN = "^[A-Za-z][A-Za-z0-9_-]{0,31}$"


@dataclass
class NewsOperation(Operation):
    def __post_init__(self) -> None:
        direction = Schema(type=OpenAPIType.STRING, pattern=DIRECTION_PATTERN)
        limit = Schema(type=OpenAPIType.INTEGER, minimum=1, maximum=MAX_POSTS, default=DEFAULT_POSTS)
        self.parameters = [
            Parameter(
                "direction",
                "query",
                direction,
                "Such as auto, games, tech or other. Without it, all.",
                allow_empty_value=True,
            ),
            Parameter("cursor", "query", Schema(type=OpenAPIType.STRING), "The last page's next_cursor."),
            Parameter("limit", "query", limit),
        ]


@get(
    "/news",
    operation_id="listNews",
    summary="Classified news posts, the newest first",
    tags=["News"],
    operation_class=NewsOperation,
    responses=documented(
        BAD_REQUEST="A parameter is wrong.", SERVICE_UNAVAILABLE="The database is not answering."
    ),
)
async def list_news(request: Request[Any, Any, Any]) -> NewsPage:
    given = own_parameters(request, "direction", "cursor", "limit")
    direction, cursor = single(given, "direction"), single(given, "cursor")
    limit = parse_limit(single(given, "limit"), DEFAULT_POSTS, MAX_POSTS)
    if direction and not re.fullmatch(DIRECTION_PATTERN, direction):
        raise BadParameter("direction", "expected one direction's name, such as tech")
    try:
        after = decode_news_position(cursor) if cursor else None
    except ValueError:
        raise BadParameter("cursor", "is not a next_cursor that this API gave") from None
    rows = await request.app.state.pool.fetch(*select_page(direction and direction.lower(), after, limit))
    return page_of(rows, limit)


HANDLERS: list[ControllerRouterHandler] = [list_news]
