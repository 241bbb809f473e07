"""The operator's proxies, and which of them work: learnt from requests, and from a check."""

import socket
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from msgspec import Struct

from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.http import HttpClient, HttpFailure, parse_url
from resources.settings import Settings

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
