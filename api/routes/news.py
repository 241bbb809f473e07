"""The list of classified posts."""

from typing import Annotated

from litestar import get
from litestar.params import QueryParameter

from api.dependencies import WithServices
from api.errors import READ_FAULTS
from api.parameters import Cursor, Limit
from tazzz_assets.news.reading import NewsPage, decode_news_position, page_of, select_page

DEFAULT_POSTS = 20

_DIRECTION = QueryParameter(
    pattern="^[A-Za-z][A-Za-z0-9_-]{0,31}$",
    title="one direction's name, such as tech",
    description="Such as auto, games, tech or other. Without it, all.",
)


@get(
    "/news",
    operation_id="listNews",
    summary="Classified news posts, the newest first",
    tags=["News"],
    responses=READ_FAULTS,
)
async def list_news(
    services: WithServices,
    direction: Annotated[str | None, _DIRECTION] = None,
    cursor: Cursor = None,
    limit: Limit = DEFAULT_POSTS,
) -> NewsPage:
    after = decode_news_position(cursor) if cursor else None
    rows = await services.pool.fetch(*select_page(direction and direction.lower(), after, limit))
    return page_of(rows, limit)
