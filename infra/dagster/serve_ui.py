"""Dagster's UI behind a login: `python -m infra.dagster.serve_ui HOST PORT [--read-only]`."""

import os
import sys
from collections.abc import Callable
from http import HTTPStatus

import dagster as dg
import uvicorn
from graphql import GraphQLError, OperationDefinitionNode, OperationType, parse
from sqlalchemy import make_url
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from infra.dagster.instance import STORAGE_URL_VARIABLE
from infra.dagster.internals import PooledStorage, open_ui
from infra.processes.connection_budget import UI_POOL_OVERFLOW, UI_POOLS
from resources.guesses import Guesses
from resources.logins import (
    SIGN_IN_PATH,
    AccessRefused,
    Login,
    after_sign_in,
    operator_login,
    read_only_login,
    require_login,
    require_own_host,
    require_own_origin,
)
from resources.settings import Settings, load_settings

HEALTH_PATH = "/server_info"
STATEMENT_TIMEOUT_MS = 15_000  # This is dagster-webserver's own default.


class GuardedUi:
    """An ASGI app that checks the login, the host and the origin of each request. Dagster checks none."""

    def __init__(
        self, ui: ASGIApp, settings: Settings, host: str, login: Callable[[Settings], Login]
    ) -> None:
        self._ui, self._settings, self._host, self._login = ui, settings, host, login
        self._guesses = Guesses()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_unframed(message: Message) -> None:
            # In another site's frame, the operator could be led to click Launch.
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["X-Frame-Options"] = "DENY"
            await send(message)

        app = self._ui if scope["type"] == "lifespan" else await self._choose_app(HTTPConnection(scope))
        await app(scope, receive, send_unframed)

    async def _choose_app(self, connection: HTTPConnection) -> ASGIApp:
        scope, headers = connection.scope, connection.headers
        if scope["path"] == HEALTH_PATH and scope.get("method") in ("GET", "HEAD"):
            return self._ui
        try:
            require_own_host(headers, self._settings, self._host)
            require_own_origin(scope, headers)
            await require_login(scope, headers, self._login(self._settings), self._guesses)
        except AccessRefused as refusal:
            return PlainTextResponse(str(refusal), refusal.status, refusal.headers)
        # This covers every path, so that no other spelling of /graphql gets by.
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


def _limit_statement_time() -> None:
    url = make_url(os.environ[STORAGE_URL_VARIABLE])
    options = f"{url.query.get('options', '')} -c statement_timeout={STATEMENT_TIMEOUT_MS}"
    limited = url.update_query_dict({"options": options})
    os.environ[STORAGE_URL_VARIABLE] = limited.render_as_string(hide_password=False)


def main(host: str, port: int, *, is_read_only: bool) -> None:
    settings = load_settings()
    _limit_statement_time()
    PooledStorage.keep_connections(UI_POOLS, max_overflow=UI_POOLS * UI_POOL_OVERFLOW)
    with dg.DagsterInstance.get() as instance, open_ui(instance, is_read_only=is_read_only) as ui:
        uvicorn.run(
            GuardedUi(ui, settings, host, read_only_login if is_read_only else operator_login),
            host=host,
            port=port,
            log_level="warning",
            # Otherwise any local user could name a new client in X-Forwarded-For with each guess.
            proxy_headers=False,
            timeout_graceful_shutdown=3,
        )


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), is_read_only="--read-only" in sys.argv[3:])
