"""Open connections, kept for the next request. Used on the event loop only."""

import ssl
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from typing import NamedTuple

import httpx

from resources.http.replies import HttpFailure

MAX_IDLE = 256
IDLE_SECONDS = 5.0


class Destination(NamedTuple):
    scheme: str
    host: str
    proxy: str | None
    address: str | None  # Set if the connection may go to this checked address alone.


class _Idle(NamedTuple):
    destination: Destination
    transport: httpx.AsyncHTTPTransport
    since: float


class Connections:
    """A transport for each request under way. httpcore's one pool walks all its connections at each request,
    and once for each idle one, which at 200 costs more than the requests do."""

    def __init__(self) -> None:
        self._idle: list[_Idle] = []

    @asynccontextmanager
    async def to(self, destination: Destination) -> AsyncIterator[httpx.AsyncHTTPTransport]:
        transport = self._take(destination)
        try:
            yield transport
        except BaseException:
            await transport.aclose()
            raise
        now = time.monotonic()
        self._idle.append(_Idle(destination, transport, now))
        while self._idle and (len(self._idle) > MAX_IDLE or self._idle[0].since < now - IDLE_SECONDS):
            await self._idle.pop(0).transport.aclose()

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().transport.aclose()

    def _take(self, destination: Destination) -> httpx.AsyncHTTPTransport:
        for place in reversed(range(len(self._idle))):
            if self._idle[place].destination == destination:
                return self._idle.pop(place).transport
        try:
            return httpx.AsyncHTTPTransport(verify=_tls_context(), proxy=destination.proxy)
        except (ValueError, ImportError, httpx.InvalidURL):
            message = "HTTP_PROXY, HTTPS_PROXY and ALL_PROXY must be http:// or https:// addresses."
            raise HttpFailure(message, is_passing=True) from None


@cache
def _tls_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()
