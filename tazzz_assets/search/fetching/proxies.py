"""The operator's proxies: lending one for a request, and tracking which of them work."""

import random
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from threading import Event
from typing import NamedTuple, TypeAlias
from uuid import UUID

import psycopg
from msgspec import Struct
from psycopg.rows import class_row

from resources.db.connections import Connection
from resources.db.queries import fetch_value, load_queries
from resources.http.addresses import is_loopback
from resources.http.client import HttpClient, parse_url
from resources.http.replies import HttpFailure
from resources.limiter.rates import RetryIn, WaitQueue
from resources.settings import Settings
from tazzz_assets.search.fetching.errors import NoHealthyProxy

QUERIES = load_queries(__file__)
MAX_FAILURES_IN_A_ROW = 3
# This is longer than the time between two checks, so a dead proxy is not tried in between.
DOWN_SECONDS = 90
CHECK_SECONDS = 5
CHECK_THREADS = 32
# A slot outlasts its request's deadline by this much, which covers the wait for the platform's rate.
SLOT_MARGIN_SECONDS = 30
POLL_SECONDS = 0.05
# A caller that connects for each attempt polls less often.
BORROWER_POLL_SECONDS = 0.2

# Lends an autocommit connection for the length of a `with` block.
Borrow: TypeAlias = Callable[[], AbstractContextManager[Connection]]


@dataclass(frozen=True)
class Proxy:
    name: str  # Only this is ever shown or stored.
    host: str
    port: int
    url: str = field(repr=False)


class ProxyHealth(Struct, frozen=True):
    name: str
    is_healthy: bool = True
    last_fault: str | None = None


class _Slot(NamedTuple):
    proxy: Proxy
    has_failed: bool
    token: UUID


class ProxyPool:
    """Lends healthy proxies, within each one's cap across all processes."""

    def __init__(self, borrow: Borrow, settings: Settings, *, keeps_connection: bool) -> None:
        self._borrow, self._settings, self._keeps_connection = borrow, settings, keeps_connection
        self._proxies = configured_proxies(settings)
        self._waiters = WaitQueue()

    @contextmanager
    def lend(self, host: str, rank: int, cancel: Event | None) -> Iterator[str | None]:
        """Yields a proxy's URL, or None without a pool. Rank 0 goes before the others of every process.

        What the block raises counts for or against the proxy.
        """
        # A proxy elsewhere would take a stand-in's address for its own.
        proxies = [each for each in self._proxies if is_loopback(each.host) or not is_loopback(host)]
        if not proxies:
            yield None
            return
        slot = self._waiters.wait_for(lambda: self._take(proxies, is_urgent=rank == 0), rank, cancel)
        try:
            yield slot.proxy.url
            self._note_success(slot)
        except HttpFailure as failure:
            if _is_proxy_fault(failure):
                with self._borrow() as conn:
                    _record_failure(conn, slot.proxy, str(failure))
                raise HttpFailure("A proxy failed.", is_transient=True, is_proxy_fault=True) from None
            if failure.status:
                self._note_success(slot)
            raise
        finally:
            # If the database is down, the slot ends with its connection or its time.
            with suppress(psycopg.OperationalError), self._borrow() as conn:
                conn.execute(QUERIES["release_slot"], {"proxy": slot.proxy.name, "token": slot.token})
            self._waiters.wake_first()

    def _take(self, proxies: list[Proxy], *, is_urgent: bool) -> _Slot | RetryIn:
        terms = {
            "count": self._settings.proxy_max_concurrent,
            "seconds": self._settings.platform_timeout_seconds + SLOT_MARGIN_SECONDS,
            "keeps_connection": self._keeps_connection,
            "is_urgent": is_urgent,
        }
        with self._borrow() as conn:
            states = zip(proxies, proxy_health(conn, proxies), strict=True)
            healthy = [(proxy, bool(health.last_fault)) for proxy, health in states if health.is_healthy]
            if not healthy:
                raise NoHealthyProxy("None of the proxies works.")
            random.shuffle(healthy)
            # A proxy that has just failed comes last, so a retry goes through another.
            for proxy, has_failed in sorted(healthy, key=lambda each: each[1]):
                if token := fetch_value(conn, QUERIES["take_slot"], terms | {"proxy": proxy.name}):
                    return _Slot(proxy, has_failed, token)
            if is_urgent:
                conn.execute(QUERIES["ask_others_to_yield"])
        seconds = POLL_SECONDS if self._keeps_connection else BORROWER_POLL_SECONDS
        return RetryIn(seconds * random.uniform(0.5, 1.5))

    def _note_success(self, slot: _Slot) -> None:
        if slot.has_failed:
            with self._borrow() as conn:
                conn.execute(QUERIES["clear"], {"name": slot.proxy.name})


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
    """Returns what past requests and checks have shown of each proxy."""
    known = {
        each.name: each for each in conn.cursor(row_factory=class_row(ProxyHealth)).execute(QUERIES["read"])
    }
    return [known.get(each.name) or ProxyHealth(each.name) for each in proxies]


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
        _record_failure(conn, proxy, fault, failures=MAX_FAILURES_IN_A_ROW, is_port_closed=True)
    except HttpFailure as failure:
        _record_failure(conn, proxy, str(failure), failures=MAX_FAILURES_IN_A_ROW)
    else:
        conn.execute(QUERIES["clear"], {"name": proxy.name})


def _record_failure(
    conn: Connection, proxy: Proxy, fault: str, *, failures: int = 1, is_port_closed: bool = False
) -> None:
    parameters = {"name": proxy.name, "fault": fault, "failures": failures, "is_port_closed": is_port_closed}
    limits = {"max_failures": MAX_FAILURES_IN_A_ROW, "down_seconds": DOWN_SECONDS}
    conn.execute(QUERIES["fail"], parameters | limits)


def _is_proxy_fault(failure: HttpFailure) -> bool:
    """Returns whether the proxy is to blame. Over https, a 407 from the tunnel is the site's."""
    reply = failure.reply
    if reply and reply.url and reply.status == 407:
        return reply.url.scheme == "http" and "proxy-authenticate" in reply.headers
    return failure.is_proxy_fault
