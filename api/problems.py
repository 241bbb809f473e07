"""Every error as RFC 9457 problem details."""

from http import HTTPStatus
from typing import Annotated, Any

from litestar import Request, Response
from litestar.exceptions import HTTPException
from litestar.openapi import ResponseSpec
from litestar.types import ExceptionHandlersMap
from msgspec import UNSET, Meta, Struct, UnsetType

from resources.cursors import BadCursor
from resources.db.pool import DatabaseUnavailable
from resources.logs import get_logger
from tazzz_assets.catalog.follower import IndexUnavailable
from tazzz_assets.catalog.query import BadParameter

MEDIA_TYPE = "application/problem+json"


class Problem(Struct):
    type: str
    title: str
    status: int
    detail: str
    parameter: Annotated[str, Meta(description="The parameter at fault.")] | UnsetType = UNSET


def documented(**descriptions: str) -> dict[int, ResponseSpec]:
    """For a route's `responses`, by the names of `HTTPStatus`."""
    return {
        HTTPStatus[name].value: ResponseSpec(
            Problem, description=description, media_type=MEDIA_TYPE, generate_examples=False
        )
        for name, description in descriptions.items()
    }


def _problem(
    status: int, detail: str, parameter: str | UnsetType = UNSET, headers: dict[str, str] | None = None
) -> Response[Problem]:
    problem = Problem("about:blank", HTTPStatus(status).phrase, int(status), detail, parameter)
    retry = {"Retry-After": "2"} if status == HTTPStatus.SERVICE_UNAVAILABLE else {}
    return Response(problem, status_code=status, media_type=MEDIA_TYPE, headers=retry | (headers or {}))


def _from_exception(request: Request[Any, Any, Any], error: Exception) -> Response[Problem]:
    # A search's id is a secret, so its path is not logged.
    path = request.scope["path"]
    return problem_of(error, "/searches/{id}" if path.startswith("/searches/") else path)


def problem_of(error: Exception, path: str) -> Response[Problem]:
    match error:
        case BadParameter():
            return _problem(HTTPStatus.BAD_REQUEST, str(error), error.name)
        case BadCursor():
            return _problem(HTTPStatus.BAD_REQUEST, f"cursor: {error}", "cursor")
        case HTTPException():
            return _problem(error.status_code, error.detail, headers=error.headers)
        case IndexUnavailable():
            return _problem(HTTPStatus.SERVICE_UNAVAILABLE, str(error))
        case DatabaseUnavailable():
            return _problem(HTTPStatus.SERVICE_UNAVAILABLE, "The database is not answering.")
    get_logger().error("request_failed", path=path, exc_info=error)
    return _problem(HTTPStatus.INTERNAL_SERVER_ERROR, "The cause is in the server's log.")


EXCEPTION_HANDLERS: ExceptionHandlersMap = {Exception: _from_exception}
