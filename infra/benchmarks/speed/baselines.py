"""`python -m infra.benchmarks.speed.baselines`: the product's server, with two more routes to compare."""

from pathlib import Path
from typing import Any
from unittest.mock import patch

import msgspec
from litestar import Litestar, MediaType, Request, Response, get

from api.app import create_app
from api.cards import route_parameters
from infra import serve_api
from resources.queries import load_queries
from resources.settings import Settings
from tazzz_assets.cards.overlays import AGING_FROM_DAYS, STALE_FROM_DAYS
from tazzz_assets.cards.query import parse_query
from tazzz_assets.cards.selection import next_cursor, select_page

QUERIES = load_queries(__file__)
JSONB_PREFIX, FIXED_PREFIX = "/jsonb", "/fixed"
FIXED_REPLY_FILE = "fixed-reply.json"  # In the working directory.
_PAGE = QUERIES["page"].as_string()


@get(f"{JSONB_PREFIX}/cars", include_in_schema=False)
async def jsonb_page(request: Request[Any, Any, Any]) -> Response[bytes]:
    query = parse_query(route_parameters(request))
    selection = select_page(query)
    statement = _PAGE.format(
        picked=selection.sql,
        order=selection.order,
        limit=query.limit,
        aging_days=AGING_FROM_DAYS,
        stale_days=STALE_FROM_DAYS,
    )
    rows = await request.app.state.pool.fetch(
        statement, selection.parameters, prepare=selection.has_fixed_plan
    )
    ((items, has_more, last_key, last_id),) = rows
    cursor = msgspec.json.encode(next_cursor(query, (last_key, last_id) if has_more else None))
    return Response(b'{"items":%b,"next_cursor":%b}' % (items, cursor), media_type=MediaType.JSON)


def app_with_baselines(settings: Settings, database_url: str) -> Litestar:
    body = Path(FIXED_REPLY_FILE).read_bytes()

    @get(f"{FIXED_PREFIX}/cars", include_in_schema=False)
    async def fixed_page() -> Response[bytes]:
        return Response(body, media_type=MediaType.JSON)

    app = create_app(settings, database_url)
    app.register(jsonb_page)
    app.register(fixed_page)
    return app


if __name__ == "__main__":
    with patch.object(serve_api, "create_app", app_with_baselines):
        serve_api.main()
