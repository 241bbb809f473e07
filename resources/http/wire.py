"""One exchange with one server, under a deadline.

It runs on an event loop in a thread of its own, because only cancelling bounds the whole of it: a
socket's timeout starts afresh with each byte that a slow server drips, and does not cover a name lookup.
"""

import asyncio
import ipaddress
import os
import socket
import ssl
import threading
from contextlib import aclosing
from functools import cache
from urllib.request import getproxies, proxy_bypass

import httpx

from resources.http.replies import HttpFailure, Reply, host_of, read_body

CONNECT_TIMEOUT_SECONDS = 10.0


class Wire:
    """httpx's bare transports: its client would keep cookies, and log addresses that hold secrets."""

    def __init__(self) -> None:
        self._transports_by_proxy: dict[str | None, httpx.AsyncHTTPTransport] = {}
        self._closing = threading.Lock()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="http", daemon=True)
        self._thread.start()

    def exchange(self, request: httpx.Request, seconds: float, max_bytes: int) -> Reply:
        with self._closing:  # Or an exchange could be left on a loop that has stopped, and never end.
            if self._loop.is_closed():
                raise RuntimeError("the HTTP client is closed")
            future = asyncio.run_coroutine_threadsafe(self._exchange(request, seconds, max_bytes), self._loop)
        return future.result()

    def close(self) -> None:
        """Cancels the exchanges under way."""
        with self._closing:
            asyncio.run_coroutine_threadsafe(self._wind_up(), self._loop).result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    async def _wind_up(self) -> None:
        unfinished = asyncio.all_tasks() - {asyncio.current_task()}
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)
        for transport in self._transports_by_proxy.values():
            await transport.aclose()
        await self._loop.shutdown_asyncgens()

    async def _exchange(self, request: httpx.Request, seconds: float, max_bytes: int) -> Reply:
        host = host_of(request.url)
        request.extensions["timeout"] = {"connect": CONNECT_TIMEOUT_SECONDS}
        try:
            async with (
                asyncio.timeout(seconds),
                aclosing(await self._transport_for(request.url).handle_async_request(request)) as response,
            ):
                body = await read_body(request.url, response, max_bytes) if response.is_success else b""
        except TimeoutError:
            raise HttpFailure(f"{host} did not answer in time.", is_passing=True) from None
        except httpx.LocalProtocolError:
            raise HttpFailure(f"A header for {host} holds a character that HTTP does not allow.") from None
        except (httpx.TransportError, OSError) as error:
            raise HttpFailure(
                f"The request to {host} failed: {_cause(error)}.",
                is_passing=True,
                is_unreachable=isinstance(
                    error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError
                ),
            ) from None
        return Reply(response.status_code, response.headers, body)

    def _transport_for(self, url: httpx.URL) -> httpx.AsyncHTTPTransport:
        proxy = ambient_proxy(url)
        if proxy not in self._transports_by_proxy:
            try:
                transport = httpx.AsyncHTTPTransport(verify=_tls_context(), proxy=proxy)
            except (ValueError, ImportError, httpx.InvalidURL):
                message = "HTTP_PROXY, HTTPS_PROXY and ALL_PROXY must be http:// or https:// addresses."
                raise HttpFailure(message, is_passing=True) from None
            self._transports_by_proxy[proxy] = transport
        return self._transports_by_proxy[proxy]


def ambient_proxy(url: httpx.URL) -> str | None:
    """The environment's proxy, except for loopback, which a proxy would take for its own."""
    if _is_loopback(url.raw_host.decode("ascii")) or proxy_bypass(host_of(url)):
        return None
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"


@cache
def _tls_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _cause(error: BaseException) -> str:
    """In the system's words or ours, since the libraries' messages quote what was sent and received."""
    link: BaseException | None = error
    while link is not None:
        if isinstance(link, ssl.SSLCertVerificationError):
            return f"its certificate is not trusted ({link.verify_message})"
        if isinstance(link, ssl.SSLError):
            return "no secure connection could be made"
        if isinstance(link, socket.gaierror):
            return "the name does not resolve"
        if isinstance(link, OSError) and link.errno:
            return os.strerror(link.errno).lower()
        link = link.exceptions[0] if isinstance(link, ExceptionGroup) else link.__cause__ or link.__context__
    if isinstance(error, httpx.ProxyError):
        return "the proxy refused it"
    if isinstance(error, httpx.ConnectTimeout):
        return f"no connection within {CONNECT_TIMEOUT_SECONDS:g} seconds"
    return "the reply broke off or was not HTTP"
