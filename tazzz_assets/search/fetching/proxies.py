"""Lending a healthy proxy for one request, within its cap across all processes."""

import random
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from threading import Event
from typing import NamedTuple

from msgspec import Struct

from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.http import HttpClient, HttpFailure, parse_url
from resources.http.addresses import is_loopback
from resources.limiter.line import Later, Line
from resources.limiter.slots import POLL_SECONDS, release_slot, try_slot
from resources.settings import Settings
from tazzz_assets.search.fetching.errors import NoHealthyProxy

QUERIES = load_queries(__file__)
MAX_FAILURES_IN_A_ROW = 3
# Longer than the time between two checks, so that a dead proxy is not tried in between.
DOWN_SECONDS = 90
CHECK_SECONDS = 5
CHECK_THREADS = 32


@dataclass(frozen=True)
class Proxy:
    name: str  # All that is ever shown or stored.
    host: str
    port: int
    url: str = field(repr=False)


class ProxyHealth(Struct, frozen=True):
    name: str
    is_healthy: bool = True
    last_fault: str | None = None


def configured_proxies(settings: Settings) -> list[Proxy]:
    proxies: list[Proxy] = []
    for secret in settings.proxies:
        url = parse_url(secret.get_secret_value())
        host, port = url.host, url.port or (443 if url.scheme == "https" else 80)
        # A provider's exits often differ only in the user's name.
        namesakes = sum((each.host, each.port) == (host, port) for each in proxies)
        name = f"{host}:{port}" + (f" #{namesakes + 1}" if namesakes else "")
        proxies.append(Proxy(name, host, port, secret.get_secret_value()))
    return proxies


def proxy_health(conn: Connection, proxies: list[Proxy]) -> list[ProxyHealth]:
    known = {
        name: ProxyHealth(name, not is_down, fault) for name, fault, is_down in conn.execute(QUERIES["read"])
    }
    return [known.get(each.name) or ProxyHealth(each.name) for each in proxies]


def record_failure(
    conn: Connection, proxy: Proxy, fault: str, *, failures: int = 1, is_port_closed: bool = False
) -> None:
    parameters = {"name": proxy.name, "fault": fault, "failures": failures, "is_port_closed": is_port_closed}
    limits = {"max_failures": MAX_FAILURES_IN_A_ROW, "down_seconds": DOWN_SECONDS}
    conn.execute(QUERIES["fail"], parameters | limits)


def record_success(conn: Connection, proxy: Proxy) -> None:
    conn.execute(QUERIES["clear"], {"name": proxy.name})


def check_proxies(conn: Connection, settings: Settings) -> list[ProxyHealth]:
    """Connects to each proxy. It sends a request through one only to TAZZZ_PROXY_CHECK_URL."""
    proxies = configured_proxies(settings)
    with HttpClient() as http, ThreadPoolExecutor(CHECK_THREADS) as pool:
        list(pool.map(partial(_check, conn, http, settings), proxies))
    return proxy_health(conn, proxies)


def _check(conn: Connection, http: HttpClient, settings: Settings, proxy: Proxy) -> None:
    try:
        socket.create_connection((proxy.host, proxy.port), CHECK_SECONDS).close()
        if settings.proxy_check_url is None:  # An open port says nothing of a refused password.
            conn.execute(QUERIES["clear_closed_port"], {"name": proxy.name})
            return
        url = str(settings.proxy_check_url)
        http.request("GET", url, proxy=proxy.url, deadline_seconds=CHECK_SECONDS, attempts=1)
    except OSError as error:
        fault = f"No connection: {(error.strerror or 'timed out').lower()}."
        record_failure(conn, proxy, fault, failures=MAX_FAILURES_IN_A_ROW, is_port_closed=True)
    except HttpFailure as failure:
        record_failure(conn, proxy, str(failure), failures=MAX_FAILURES_IN_A_ROW)
    else:
        record_success(conn, proxy)


class _Slot(NamedTuple):
    proxy: Proxy
    has_failed: bool
    conn: Connection
    lock_id: int


def is_proxy_fault(failure: HttpFailure) -> bool:
    """Only a proxy asks for its password. Over https the request is inside a tunnel, and a 407 the site's."""
    reply = failure.reply
    if reply and reply.url and reply.status == 407:
        return reply.url.scheme == "http" and "proxy-authenticate" in reply.headers
    return failure.is_proxy_fault


class ProxyPool:
    def __init__(self, connection: Callable[[], Connection], settings: Settings) -> None:
        self._connection = connection
        self._proxies = configured_proxies(settings)
        self._max_concurrent = settings.proxy_max_concurrent
        self._line = Line()

    @contextmanager
    def lend(self, host: str, rank: int, cancel: Event | None) -> Iterator[str | None]:
        """A proxy's URL, or None without a pool. What the block raises counts for or against the proxy."""
        # A proxy elsewhere would take a stand-in's address for its own.
        proxies = [each for each in self._proxies if is_loopback(each.host) or not is_loopback(host)]
        if not proxies:
            yield None
            return
        slot = self._line.wait_for(lambda: self._take(proxies), rank, cancel)
        try:
            yield slot.proxy.url
            if slot.has_failed:
                record_success(self._connection(), slot.proxy)
        except HttpFailure as failure:
            if is_proxy_fault(failure):
                record_failure(self._connection(), slot.proxy, str(failure))
                raise HttpFailure("A proxy failed.", is_passing=True, is_proxy_fault=True) from None
            if slot.has_failed and failure.status:
                record_success(self._connection(), slot.proxy)
            raise
        finally:
            release_slot(slot.conn, slot.lock_id)
            self._line.nudge()

    def _take(self, proxies: list[Proxy]) -> _Slot | Later:
        conn = self._connection()
        states = zip(proxies, proxy_health(conn, proxies), strict=True)
        healthy = [(proxy, bool(health.last_fault)) for proxy, health in states if health.is_healthy]
        if not healthy:
            raise NoHealthyProxy("None of the proxies works.")
        random.shuffle(healthy)
        # One that has just failed comes last, so that a retry goes through another.
        for proxy, has_failed in sorted(healthy, key=lambda each: each[1]):
            if (lock_id := try_slot(conn, f"proxy {proxy.name}", self._max_concurrent)) is not None:
                return _Slot(proxy, has_failed, conn, lock_id)
        return Later(POLL_SECONDS * random.uniform(0.5, 1.5))
