"""One exchange with one server, under a deadline.

It runs on an event loop in a thread of its own, because only cancelling bounds the whole of it: a
socket's timeout starts afresh with each byte that a slow server drips, and does not cover a name lookup.
"""

import asyncio
import threading
from concurrent.futures import Future
from contextlib import aclosing, suppress
from typing import NamedTuple
from urllib.request import getproxies, proxy_bypass

import httpx

from resources.cancelling import NOTICE_SECONDS, Cancelled
from resources.http.addresses import Resolver, is_loopback, is_public, system_resolver
from resources.http.connections import Connections, Destination
from resources.http.failures import CONNECT_TIMEOUT_SECONDS, failure_of_error
from resources.http.replies import HttpFailure, NotPublic, Reply, host_of, read_body


class Handling(NamedTuple):
    proxy: str | None = None  # None: the environment's, if it has one.
    is_public_only: bool = False
    reads_error_body: bool = False
    cancel: threading.Event | None = None


_PLAIN = Handling()


class Wire:
    """httpx's bare transports: its client would keep cookies, and log addresses that hold secrets."""

    def __init__(self, resolve: Resolver = system_resolver) -> None:
        self._resolve = resolve
        self._connections = Connections()
        self._closing = threading.Lock()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="http", daemon=True)
        self._thread.start()

    def exchange(
        self, request: httpx.Request, seconds: float, max_bytes: int, handling: Handling = _PLAIN
    ) -> Reply:
        with self._closing:  # Or an exchange could be left on a loop that has stopped, and never end.
            if self._loop.is_closed():
                raise RuntimeError("the HTTP client is closed")
            exchange = self._exchange(request, seconds, max_bytes, handling)
            future = asyncio.run_coroutine_threadsafe(exchange, self._loop)
        return future.result() if handling.cancel is None else _unless_cancelled(future, handling.cancel)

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
        await self._connections.close()
        await self._loop.shutdown_asyncgens()

    async def _exchange(
        self, request: httpx.Request, seconds: float, max_bytes: int, handling: Handling
    ) -> Reply:
        host = host_of(request.url)
        destination = Destination(
            request.url.scheme, host, handling.proxy or ambient_proxy(request.url), None
        )
        try:
            async with asyncio.timeout(seconds):
                addresses = await self._public_addresses(request.url) if handling.is_public_only else []
                # A proxy looks the name up for itself.
                if addresses and not destination.proxy:
                    for address in addresses[:-1]:
                        with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                            pinned = destination._replace(address=address)
                            return await self._send(request, pinned, max_bytes, handling)
                    destination = destination._replace(address=addresses[-1])
                return await self._send(request, destination, max_bytes, handling)
        except TimeoutError:
            raise HttpFailure(f"{host} did not answer in time.", is_passing=True) from None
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
        self, request: httpx.Request, destination: Destination, max_bytes: int, handling: Handling
    ) -> Reply:
        url = request.url
        if destination.address:  # The one that was checked: a second lookup could give another.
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
            self._connections.to(destination) as transport,
            aclosing(await transport.handle_async_request(request)) as response,
        ):
            if response.is_success:
                body = await read_body(url, response, max_bytes)
            elif response.is_error and handling.reads_error_body:
                with suppress(HttpFailure, httpx.TransportError):  # The status matters more than its page.
                    body = await read_body(url, response, max_bytes)
        return Reply(response.status_code, response.headers, body, url)


def _unless_cancelled(future: Future[Reply], cancel: threading.Event) -> Reply:
    while not cancel.is_set():
        with suppress(TimeoutError):
            return future.result(NOTICE_SECONDS)
    future.cancel()
    raise Cancelled


def ambient_proxy(url: httpx.URL) -> str | None:
    """The environment's proxy, except for loopback, which a proxy would take for its own."""
    if is_loopback(url.raw_host.decode("ascii")) or proxy_bypass(host_of(url)):
        return None
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy
