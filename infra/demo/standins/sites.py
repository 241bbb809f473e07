"""What is mounted under a prefix of the server: routes, and a page that stands for a robot check."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import msgspec

from infra.demo.standins.scenario import RequestKind

HTML = "text/html; charset=utf-8"
JSON = "application/json; charset=utf-8"


class Request(NamedTuple):
    path_values: Mapping[str, str | None]  # The named groups of the route's pattern.
    values: Mapping[str, str]  # The query and the form together.
    headers: Mapping[str, str]  # By lower-case name.
    base_url: str  # The site's own.


class Response(NamedTuple):
    body: bytes = b""
    content_type: str = HTML
    status: int = 200
    headers: Mapping[str, str] = {}


class Route(NamedTuple):
    """`answer` runs in the event loop, so it must be quick. Its ValueError becomes a 400."""

    pattern: str  # For the whole path below the prefix. A group named `advert` goes into the log.
    answer: Callable[[Request], Response]
    kind: RequestKind = "other"
    method: str = "GET"
    advert_parameter: str | None = None  # Where the advert's id is in the query.


NOT_FOUND = Response(b"Not found", "text/plain", 404)


class Site(NamedTuple):
    routes: Sequence[Route]
    challenge: Response = Response(b"<html><body><script>challenge()</script></body></html>")

    def find(self, method: str, path: str) -> tuple[Route, Mapping[str, str | None]]:
        for route in self.routes:
            if route.method == method and (found := re.fullmatch(route.pattern, path)):
                return route, found.groupdict()
        return Route(path, lambda request: NOT_FOUND), {}


def json_response(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), JSON, status)


def html_page(title: str, body: str, encoding: str = "utf-8") -> Response:
    page = f'<!DOCTYPE html><html><head><meta charset="{encoding}"><title>{title}</title></head>'
    content = f"{page}<body>{body}</body></html>".encode(encoding, "xmlcharrefreplace")
    return Response(content, f"text/html; charset={encoding}")
