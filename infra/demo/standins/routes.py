"""The parts of a stand-in site: its routes, their requests and responses, and its challenge page."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import msgspec

from infra.demo.standins.scenario import RequestKind

HTML = "text/html; charset=utf-8"
JSON = "application/json; charset=utf-8"


class SiteRequest(NamedTuple):
    path_values: Mapping[str, str | None]  # The named groups of the route's pattern.
    values: Mapping[str, str]  # The query and the form together.
    headers: Mapping[str, str]  # The names are in lower case.
    base_url: str  # It includes the site's prefix.


class SiteResponse(NamedTuple):
    body: bytes = b""
    content_type: str = HTML
    status: int = 200
    headers: Mapping[str, str] = {}


class Route(NamedTuple):
    """A path and its handler, which runs in the event loop and must be quick. A ValueError becomes a 400."""

    pattern: str  # It matches the whole path below the prefix. A group named `advert` is logged.
    answer: Callable[[SiteRequest], SiteResponse]
    kind: RequestKind = "other"
    method: str = "GET"
    advert_parameter: str | None = None  # Where the advert's id is in the query.


NOT_FOUND = SiteResponse(b"Not found", "text/plain", 404)


class StandInSite(NamedTuple):
    routes: Sequence[Route]
    challenge: SiteResponse = SiteResponse(b"<html><body><script>challenge()</script></body></html>")

    def find(self, method: str, path: str) -> tuple[Route, Mapping[str, str | None]]:
        for route in self.routes:
            if route.method == method and (found := re.fullmatch(route.pattern, path)):
                return route, found.groupdict()
        return Route(path, lambda request: NOT_FOUND), {}


def json_response(value: object, status: int = 200) -> SiteResponse:
    return SiteResponse(msgspec.json.encode(value), JSON, status)


def html_page(title: str, body: str, encoding: str = "utf-8") -> SiteResponse:
    page = f'<!DOCTYPE html><html><head><meta charset="{encoding}"><title>{title}</title></head>'
    content = f"{page}<body>{body}</body></html>".encode(encoding, "xmlcharrefreplace")
    return SiteResponse(content, f"text/html; charset={encoding}")
