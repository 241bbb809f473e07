"""Turns every error into RFC 9457 problem details, and describes them for OpenAPI."""

from http import HTTPStatus
from typing import Annotated, Any

import msgspec
from litestar import Request, Response
from litestar.exceptions import HTTPException, ValidationException
from litestar.openapi import ResponseSpec
from litestar.types import Send
from msgspec import UNSET, Meta, Struct, UnsetType

from api.parameters import declared_parameters
from resources.cursors import BadCursor
from resources.db.pool import DatabaseUnavailable
from resources.logs import get_logger
from tazzz_assets.audience.changes.alerts import TooManyAlerts
from tazzz_assets.audience.changes.feed import OutdatedCursor
from tazzz_assets.audience.visitors.access import Missing, NotAllowed
from tazzz_assets.catalog.follower import IndexUnavailable
from tazzz_assets.catalog.parameters import BadParameter, explain_error
from tazzz_assets.listings.errors import BadListing
from tazzz_assets.search.sessions.creation import QueueFull, TooManySearches

MEDIA_TYPE = "application/problem+json"
# The messages of these errors are written for the client.
_STATUSES = {
    BadListing: HTTPStatus.BAD_REQUEST,
    Missing: HTTPStatus.NOT_FOUND,
    NotAllowed: HTTPStatus.CONFLICT,
    TooManyAlerts: HTTPStatus.CONFLICT,
    OutdatedCursor: HTTPStatus.GONE,
    TooManySearches: HTTPStatus.TOO_MANY_REQUESTS,
    QueueFull: HTTPStatus.SERVICE_UNAVAILABLE,
    IndexUnavailable: HTTPStatus.SERVICE_UNAVAILABLE,
}


class Problem(Struct):
    type: str
    title: str
    status: int
    detail: str
    parameter: Annotated[str, Meta(description="The parameter at fault.")] | UnsetType = UNSET


def documented(**descriptions: str) -> dict[int, ResponseSpec]:
    """Returns a route's `responses` for its errors, which are given by the names of `HTTPStatus`."""
    return {
        HTTPStatus[name].value: ResponseSpec(
            Problem, description=description, media_type=MEDIA_TYPE, generate_examples=False
        )
        for name, description in descriptions.items()
    }


OUTAGE = documented(SERVICE_UNAVAILABLE="The database is not answering.")
READ_FAULTS = documented(BAD_REQUEST="A parameter is wrong.") | OUTAGE
CARD_FAULTS = READ_FAULTS | documented(UNAUTHORIZED="The token is wrong or expired.")
BODY_FAULTS = documented(
    REQUEST_ENTITY_TOO_LARGE="The body is too large.", UNSUPPORTED_MEDIA_TYPE="The body is not sent as JSON."
)


def handle_exception(request: Request[Any, Any, Any], error: Exception) -> Response[Problem]:
    if isinstance(error, ValidationException) and isinstance(error.extra, list):
        declared, first = declared_parameters(request.route_handler), error.extra[0]
        error = explain_error(first["message"], declared.query | declared.path, first.get("key", "")) or error
    # A search's id is a secret, so its path is not logged.
    path = request.scope["path"]
    return problem_of(error, "/searches/{id}" if path.startswith("/searches/") else path)


def problem_of(error: Exception, path: str) -> Response[Problem]:
    """Returns the reply to an error. An unexpected one is logged with `path`, and its cause is not shown."""
    for kind, status in _STATUSES.items():
        if isinstance(error, kind):
            is_search_limit = isinstance(error, TooManySearches | QueueFull)
            return _problem(status, str(error), headers={"Retry-After": "5"} if is_search_limit else None)
    match error:
        case BadParameter():
            return _problem(HTTPStatus.BAD_REQUEST, str(error), error.name)
        case BadCursor():
            return _problem(HTTPStatus.BAD_REQUEST, f"cursor: {error}", "cursor")
        case HTTPException():
            return _problem(error.status_code, error.detail, headers=error.headers)
        case DatabaseUnavailable():
            return _problem(HTTPStatus.SERVICE_UNAVAILABLE, "The database is not answering.")
    get_logger().error("request_failed", path=path, exc_info=error)
    return _problem(HTTPStatus.INTERNAL_SERVER_ERROR, "The cause is in the server's log.")


async def send_problem(send: Send, problem: Response[Problem]) -> None:
    """Sends a problem from outside a handler."""
    body = msgspec.json.encode(problem.content)
    own = {"content-type": MEDIA_TYPE, "content-length": len(body), "cache-control": "private, no-cache"}
    headers = [(name.lower().encode(), str(text).encode()) for name, text in (problem.headers | own).items()]
    await send({"type": "http.response.start", "status": problem.content.status, "headers": headers})
    await send({"type": "http.response.body", "body": body, "more_body": False})


def _problem(
    status: int, detail: str, parameter: str | UnsetType = UNSET, headers: dict[str, str] | None = None
) -> Response[Problem]:
    problem = Problem("about:blank", HTTPStatus(status).phrase, int(status), detail, parameter)
    retry = {"Retry-After": "2"} if status == HTTPStatus.SERVICE_UNAVAILABLE else {}
    return Response(problem, status_code=status, media_type=MEDIA_TYPE, headers=retry | (headers or {}))
