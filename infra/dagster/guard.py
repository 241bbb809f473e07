"""What stands before a Dagster UI, in its own process. Dagster has no login and asks no request's origin."""

from collections.abc import Callable
from http import HTTPStatus

from graphql import GraphQLError, OperationDefinitionNode, OperationType, parse
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from resources.guesses import Guesses
from resources.login_check import Refused, after_sign_in, require_login, require_own_host, require_own_origin
from resources.operator_login import SIGN_IN_PATH, Login
from resources.settings import Settings

HEALTH_PATH = "/server_info"


class GuardedUi:
    def __init__(
        self, ui: ASGIApp, settings: Settings, host: str, login: Callable[[Settings], Login]
    ) -> None:
        self._ui, self._settings, self._host, self._login = ui, settings, host, login
        self._guesses = Guesses()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def unframed(message: Message) -> None:
            # In another site's frame, the operator could be led to click Launch.
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["X-Frame-Options"] = "DENY"
            await send(message)

        app = self._ui if scope["type"] == "lifespan" else await self._choose_app(HTTPConnection(scope))
        await app(scope, receive, unframed)

    async def _choose_app(self, connection: HTTPConnection) -> ASGIApp:
        scope, headers = connection.scope, connection.headers
        if scope["path"] == HEALTH_PATH and scope.get("method") in ("GET", "HEAD"):
            return self._ui
        try:
            require_own_host(headers, self._settings, self._host)
            require_own_origin(scope, headers)
            await require_login(scope, headers, self._login(self._settings), self._guesses)
        except Refused as refusal:
            return PlainTextResponse(str(refusal), refusal.status, refusal.headers)
        # On every path, so that no other spelling of /graphql gets by.
        if scope.get("method") != "POST" and any(
            map(_has_mutation, connection.query_params.getlist("query"))
        ):
            return PlainTextResponse(
                "A mutation needs POST.", HTTPStatus.METHOD_NOT_ALLOWED, {"Allow": "POST"}
            )
        if scope["path"] == SIGN_IN_PATH:
            return RedirectResponse(after_sign_in(headers, "/"), HTTPStatus.FOUND)
        return self._ui


def _has_mutation(query: str) -> bool:
    try:
        definitions = parse(query).definitions
    except GraphQLError:  # Dagster has the same parser, and reports it.
        return False
    return any(
        isinstance(each, OperationDefinitionNode) and each.operation is OperationType.MUTATION
        for each in definitions
    )
