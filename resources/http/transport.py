"""Sends one request to one server under a deadline, and keeps the connection for the next.

An exchange runs on an event loop in a thread of its own, because only cancelling bounds the whole of it: a
socket's timeout starts afresh with each byte that a slow server sends, and does not cover a name lookup.
"""

import asyncio
import ssl
import threading
import time
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import aclosing, asynccontextmanager, suppress
from functools import cache
from typing import NamedTuple
from urllib.request import getproxies, proxy_bypass

import httpx

from resources.cancelling import CANCEL_POLL_SECONDS, Cancelled
from resources.http.addresses import Resolver, is_loopback, is_public
from resources.http.replies import (
    CONNECT_TIMEOUT_SECONDS,
    HttpFailure,
    NotPublic,
    Reply,
    failure_of_error,
    host_of,
    read_body,
)

MAX_IDLE = 256
IDLE_SECONDS = 5.0


class Destination(NamedTuple):
    scheme: str
    host: str
    proxy: str | None
    address: str | None  # If set, the connection may go to this checked address alone.


class _Idle(NamedTuple):
    destination: Destination
    transport: httpx.AsyncHTTPTransport
    since: float


class ConnectionPool:
    """Lends each request an httpx transport of its own. Use it on the event loop only.

    httpcore's shared pool walks all its connections at each request, and again for each idle one. At 200
    connections that costs more than the requests do.
    """

    def __init__(self) -> None:
        self._idle: list[_Idle] = []

    @asynccontextmanager
    async def lend(self, destination: Destination) -> AsyncIterator[httpx.AsyncHTTPTransport]:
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
            raise HttpFailure(message, is_transient=True) from None


@cache
def _tls_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()


class ExchangeOptions(NamedTuple):
    proxy: str | None = None  # With None, the environment's proxy is used.
    is_public_only: bool = False
    reads_error_body: bool = False
    cancel: threading.Event | None = None


class Transport:
    """Runs exchanges on httpx's bare transports: its client would keep cookies, and log secret addresses."""

    def __init__(self, resolve: Resolver) -> None:
        self._resolve = resolve
        self._connections = ConnectionPool()
        self._close_lock = threading.Lock()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="http", daemon=True)
        self._thread.start()

    def exchange(
        self, request: httpx.Request, seconds: float, max_bytes: int, options: ExchangeOptions
    ) -> Reply:
        with self._close_lock:  # An exchange left on a loop that has stopped would never end.
            if self._loop.is_closed():
                raise RuntimeError("the HTTP client is closed")
            exchange = self._exchange(request, seconds, max_bytes, options)
            future = asyncio.run_coroutine_threadsafe(exchange, self._loop)
        return future.result() if options.cancel is None else _unless_cancelled(future, options.cancel)

    def close(self) -> None:
        """Cancels the exchanges under way."""
        with self._close_lock:
            asyncio.run_coroutine_threadsafe(self._shut_down(), self._loop).result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    async def _shut_down(self) -> None:
        unfinished = asyncio.all_tasks() - {asyncio.current_task()}
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)
        await self._connections.close()
        await self._loop.shutdown_asyncgens()

    async def _exchange(
        self, request: httpx.Request, seconds: float, max_bytes: int, options: ExchangeOptions
    ) -> Reply:
        host = host_of(request.url)
        destination = Destination(
            request.url.scheme, host, options.proxy or environment_proxy(request.url), None
        )
        try:
            async with asyncio.timeout(seconds):
                addresses = await self._public_addresses(request.url) if options.is_public_only else []
                # A proxy looks the name up for itself.
                if addresses and not destination.proxy:
                    for address in addresses[:-1]:
                        with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                            pinned = destination._replace(address=address)
                            return await self._send(request, pinned, max_bytes, options)
                    destination = destination._replace(address=addresses[-1])
                return await self._send(request, destination, max_bytes, options)
        except TimeoutError:
            raise HttpFailure(f"{host} did not answer in time.", is_transient=True) from None
        except httpx.LocalProtocolError:
            raise HttpFailure(f"A header for {host} holds a character that HTTP does not allow.") from None
        except (httpx.TransportError, OSError) as error:
            raise failure_of_error(host, error, is_proxied=bool(destination.proxy)) from None

    async def _public_addresses(self, url: httpx.URL) -> list[str]:
        addresses = list(await asyncio.to_thread(self._resolve, url.raw_host.decode("ascii")))
        if not addresses or not all(map(is_public, addresses)):
            raise NotPublic(f"{host_of(url)} is not a public address.")
        return addresses

    async def _send(
        self, request: httpx.Request, destination: Destination, max_bytes: int, options: ExchangeOptions
    ) -> Reply:
        url = request.url
        if destination.address:  # A second lookup could give an address that was not checked.
            request = httpx.Request(
                request.method,
                url.copy_with(host=destination.address),
                headers=request.headers,
                stream=request.stream,
                extensions={"sni_hostname": url.raw_host.decode("ascii")},
            )
        request.extensions["timeout"] = {"connect": CONNECT_TIMEOUT_SECONDS}
        body = b""
        async with (
            self._connections.lend(destination) as transport,
            aclosing(await transport.handle_async_request(request)) as response,
        ):
            if response.is_success:
                body = await read_body(url, response, max_bytes)
            elif response.is_error and options.reads_error_body:
                with suppress(HttpFailure, httpx.TransportError):  # The status matters more than its page.
                    body = await read_body(url, response, max_bytes)
        return Reply(response.status_code, response.headers, body, url)


def _unless_cancelled(future: Future[Reply], cancel: threading.Event) -> Reply:
    while not cancel.is_set():
        with suppress(TimeoutError):
            return future.result(CANCEL_POLL_SECONDS)
    future.cancel()
    raise Cancelled


def environment_proxy(url: httpx.URL) -> str | None:
    """Returns the environment's proxy, except for loopback, which a proxy would take for its own."""
    if is_loopback(url.raw_host.decode("ascii")) or proxy_bypass(host_of(url)):
        return None
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy
