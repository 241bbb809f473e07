"""Refusing requests at the door while too many wait for the database."""

import asyncio

import msgspec
from litestar.enums import ScopeType
from litestar.exceptions import ServiceUnavailableException
from litestar.middleware import ASGIMiddleware
from litestar.types import ASGIApp, Receive, Scope, Send

from api.problems import MEDIA_TYPE, problem_of
from resources.db.pool import ReadPool, WritePool

# A busy process is alive, and its operator needs the metrics most then.
NEVER_SHED = ("/health", "/ready", "/metrics")
# Clients that ask again at once would otherwise take all the CPU from the requests that were let in.
PAUSE_SECONDS = 0.5

# Made once, since a flood of refusals must cost little.
_REFUSAL = problem_of(ServiceUnavailableException("The server is overloaded; try again."), "")
_BODY = msgspec.json.encode(_REFUSAL.content)
_HEADERS = [
    (name.lower().encode(), str(text).encode())
    for name, text in {**_REFUSAL.headers, "content-type": MEDIA_TYPE, "content-length": len(_BODY)}.items()
]


class LoadShedding(ASGIMiddleware):
    """It counts waits for a connection and not open requests, so slow clients cannot shut others out."""

    scopes = (ScopeType.HTTP,)

    def __init__(self, pool: ReadPool, write_pool: WritePool, max_waiting: int) -> None:
        self._pool, self._write_pool, self._max_waiting = pool, write_pool, max_waiting

    async def handle(self, scope: Scope, receive: Receive, send: Send, next_app: ASGIApp) -> None:
        # Writes that wait for a lock must not cost a page its turn.
        line = self._pool if scope.get("method") == "GET" else self._write_pool
        if line.waiting_count >= self._max_waiting and scope["path"] not in NEVER_SHED:
            await asyncio.sleep(PAUSE_SECONDS)
            await send({"type": "http.response.start", "status": 503, "headers": list(_HEADERS)})
            await send({"type": "http.response.body", "body": _BODY, "more_body": False})
        else:
            await next_app(scope, receive, send)
