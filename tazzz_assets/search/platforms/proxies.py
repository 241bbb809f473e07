"""Lending a healthy proxy for one request, within its cap across all processes."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event
from typing import NamedTuple

from resources.db.connections import Connection
from resources.http import HttpFailure
from resources.http.addresses import is_loopback
from resources.limiter.line import Later, Line
from resources.limiter.slots import POLL_SECONDS, release_slot, try_slot
from resources.settings import Settings
from tazzz_assets.search.platforms.errors import NoHealthyProxy
from tazzz_assets.search.platforms.proxy_health import (
    Proxy,
    configured_proxies,
    proxy_health,
    record_failure,
    record_success,
)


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
