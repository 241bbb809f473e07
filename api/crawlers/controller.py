"""The page and its two buttons, which also answer curl and a browser without scripts."""

from functools import partial
from typing import Annotated, Any, TypeVar

from anyio import to_thread
from litestar import Controller, MediaType, Request, Response, get, post
from litestar.datastructures import CacheControlHeader
from litestar.openapi import ResponseSpec
from litestar.params import QueryParameter
from litestar.status_codes import HTTP_200_OK, HTTP_202_ACCEPTED, HTTP_303_SEE_OTHER
from msgspec import Meta, Struct

from api.crawlers.page import SOURCES_A_PAGE, page_headers, render_page
from api.operator import page_token, requires_operator
from api.problems import documented
from tazzz_assets.news.collecting.requests import request_crawl
from tazzz_assets.news.collecting.sources import reset_sources
from tazzz_assets.news.overview import read_overview

Reply = TypeVar("Reply")

_FAULTS = documented(
    UNAUTHORIZED="The login is missing or wrong.",
    FORBIDDEN="Another site's page sent the request, or its Host is not in TAZZZ_OPERATOR_HOSTS.",
    TOO_MANY_REQUESTS="Too many wrong passwords came from this address.",
    SERVICE_UNAVAILABLE="The database is not answering.",
)
_POST_RESPONSES = {
    HTTP_303_SEE_OTHER: ResponseSpec(None, description="Back to the page, for a client that asks for HTML."),
    **_FAULTS,
}
_PAGE = QueryParameter(ge=1, description=f"Of the sources, {SOURCES_A_PAGE} to a page.")
_FAILING = QueryParameter(description="Only the sources that are dead or have errors.")


class CrawlRequested(Struct):
    started: Annotated[bool, Meta(description="False if a crawl was requested or running already.")]


class SourcesReset(Struct):
    reset: Annotated[int, Meta(description="The number of sources.")]


class CrawlersController(Controller):
    path = "/crawlers"
    tags = ("Operator",)
    guards = (requires_operator,)
    security = ({"operator": []},)
    cache_control = CacheControlHeader(no_store=True)

    @get(
        operation_id="getCrawlersPage",
        summary="The operator's page of news sources and their queue",
        media_type=MediaType.HTML,
        responses=_FAULTS | documented(BAD_REQUEST="A parameter is wrong."),
    )
    async def show(
        self,
        request: Request[Any, Any, Any],
        page: Annotated[int, _PAGE] = 1,
        failing: Annotated[bool, _FAILING] = False,
    ) -> Response[str]:
        overview = await request.app.state.write_pool.run(read_overview)
        token = page_token(request.app.state.settings)
        html = await to_thread.run_sync(partial(render_page, overview, token, page, only_failing=failing))
        return Response(html, media_type=MediaType.HTML, headers=page_headers())

    @post(
        "/run",
        operation_id="runCrawlers",
        summary="Crawl and classify, as a Dagster run",
        status_code=HTTP_202_ACCEPTED,
        responses=_POST_RESPONSES,
    )
    async def run(self, request: Request[Any, Any, Any]) -> Response[CrawlRequested]:
        return _reply(request, CrawlRequested(await request.app.state.write_pool.run(request_crawl)))

    @post(
        "/reset",
        operation_id="resetCrawlers",
        summary="Set every source to alive, with no errors",
        status_code=HTTP_200_OK,
        responses=_POST_RESPONSES,
    )
    async def reset(self, request: Request[Any, Any, Any]) -> Response[SourcesReset]:
        return _reply(request, SourcesReset(await request.app.state.write_pool.run(reset_sources)))


def _reply(request: Request[Any, Any, Any], result: Reply) -> Response[Reply]:
    if request.accept.best_match([MediaType.JSON, MediaType.HTML]) == MediaType.HTML:
        return Response(result, status_code=HTTP_303_SEE_OTHER, headers={"Location": "/crawlers"})
    return Response(result)
