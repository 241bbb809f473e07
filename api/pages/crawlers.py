"""The operator's news page and its two buttons, which also answer curl and a browser without scripts.

The page is one document: its style and script are inside it, and its policy allows only those two.
"""

import base64
import hashlib
import math
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar
from urllib.parse import urlsplit

from anyio import to_thread
from litestar import Controller, MediaType, Response, get, post
from litestar.datastructures import CacheControlHeader
from litestar.openapi import ResponseSpec
from litestar.params import QueryParameter
from litestar.status_codes import HTTP_200_OK, HTTP_202_ACCEPTED, HTTP_303_SEE_OTHER
from msgspec import Meta, Struct

from api.auth import page_token, requires_operator
from api.bodies import JsonRequest
from api.dependencies import WithServices
from api.errors import documented
from tazzz_assets.news.collecting.requests import request_crawl
from tazzz_assets.news.collecting.sources import reset_sources
from tazzz_assets.news.reading import Count, Overview, read_overview

if TYPE_CHECKING:
    from jinja2 import Template

_FOLDER = Path(__file__).parent
SOURCES_A_PAGE = 100
_UNITS = (("d", 86_400), ("h", 3600), ("min", 60))
_Result = TypeVar("_Result")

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
        services: WithServices,
        page: Annotated[int, _PAGE] = 1,
        failing: Annotated[bool, _FAILING] = False,
    ) -> Response[str]:
        overview = await services.write_pool.run(read_overview)
        token = page_token(services.settings)
        html = await to_thread.run_sync(partial(_render_page, overview, token, page, only_failing=failing))
        return Response(html, media_type=MediaType.HTML, headers=_page_headers())

    @post(
        "/run",
        operation_id="runCrawlers",
        summary="Crawl and classify, as a Dagster run",
        status_code=HTTP_202_ACCEPTED,
        responses=_POST_RESPONSES,
    )
    async def run(self, services: WithServices, request: JsonRequest) -> Response[CrawlRequested]:
        return _reply(request, CrawlRequested(await services.write_pool.run(request_crawl)))

    @post(
        "/reset",
        operation_id="resetCrawlers",
        summary="Set every source to alive, with no errors",
        status_code=HTTP_200_OK,
        responses=_POST_RESPONSES,
    )
    async def reset(self, services: WithServices, request: JsonRequest) -> Response[SourcesReset]:
        return _reply(request, SourcesReset(await services.write_pool.run(reset_sources)))


def _reply(request: JsonRequest, result: _Result) -> Response[_Result]:
    if request.accept.best_match([MediaType.JSON, MediaType.HTML]) == MediaType.HTML:
        return Response(result, status_code=HTTP_303_SEE_OTHER, headers={"Location": "/crawlers"})
    return Response(result)


def _render_page(overview: Overview, token: str, page: int, *, only_failing: bool) -> str:
    failing = [source for source in overview.sources if source.error_count or source.status == "dead"]
    listed = failing if only_failing else overview.sources
    pages = max(1, math.ceil(len(listed) / SOURCES_A_PAGE))
    page = min(page, pages)
    return _template().render(
        overview=overview,
        token=token,
        shown=listed[(page - 1) * SOURCES_A_PAGE : page * SOURCES_A_PAGE],
        failing_count=len(failing),
        only_failing=only_failing,
        page=page,
        pages=pages,
    )


@cache
def _page_headers() -> dict[str, str]:
    policy = (
        f"default-src 'none'; style-src {_hash('crawlers.css')}; script-src {_hash('crawlers.js')}; "
        "img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    )
    return {
        "Content-Security-Policy": policy,
        "X-Frame-Options": "DENY",
        "X-Content-Type-Options": "nosniff",
        # With no-referrer, a form's Origin would be null.
        "Referrer-Policy": "same-origin",
    }


@cache
def _template() -> "Template":
    import jinja2  # It is imported here, so that the API starts sooner.

    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"span": _span, "utc": _utc, "host": _host, "figure": _figure}
    return environment.from_string(
        _text("crawlers.html"), {"style": _text("crawlers.css"), "script": _text("crawlers.js")}
    )


@cache
def _text(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")


def _hash(name: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(_text(name).encode()).digest()).decode()}'"


def _span(moment: datetime, other: datetime) -> str:
    seconds = int(abs((moment - other).total_seconds()))
    return next((f"{seconds // size} {unit}" for unit, size in _UNITS if seconds >= size), f"{seconds} s")


def _utc(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def _host(url: str) -> str:
    """Returns only the host of an address, since its user, path and query may each hold a key."""
    return urlsplit(url).hostname or ""


def _figure(count: Count) -> str:
    return f"≈{round(count.posts, -3):,}" if count.is_estimate else f"{count.posts:,}"
