"""Requests with retries and redirects, all within one deadline."""

import random
import re
import time
from base64 import b64encode
from collections.abc import Callable, Mapping
from typing import Self

import httpx

from resources.http.replies import ACCEPTED_ENCODING, HttpFailure, Reply, failure_of_status, host_of
from resources.http.wire import Wire

MAX_REDIRECTS = 5
FIRST_RETRY_SECONDS = 0.5
_OWN_HEADERS = {"User-Agent": "tazzz", "Accept": "*/*", "Accept-Encoding": ACCEPTED_ENCODING}
_HOST = re.compile(rb"[\w.:-]{1,253}")

# Called in the caller's thread before each hop. It may wait its turn, and raises HttpFailure to refuse.
Guard = Callable[[httpx.URL], None]


class HttpClient:
    """Threads may share one. It keeps connections open until it is closed."""

    def __init__(self, *, sleep: Callable[[float], None] = time.sleep) -> None:
        self._wire = Wire()
        self._sleep = sleep

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._wire.close()

    def request(
        self,
        method: str,
        url: str,
        *,
        json: object = None,
        headers: Mapping[str, str] | None = None,
        deadline_seconds: float = 30,
        max_bytes: int = 10 * 2**20,
        attempts: int = 3,
        guard: Guard | None = None,
    ) -> Reply:
        """Returns a 2xx reply or raises HttpFailure. A retry may repeat a POST that did arrive."""
        deadline = time.monotonic() + deadline_seconds
        request = _build(method, parse_url(url), json, headers or {})
        attempt = 1
        while True:
            try:
                return self._follow(request, json, deadline, max_bytes, guard)
            except HttpFailure as failure:
                backoff_seconds = FIRST_RETRY_SECONDS * 2 ** (attempt - 1) * random.uniform(0.5, 1.5)
                seconds = (failure.retry_after_seconds or 0) + backoff_seconds
                if not failure.is_passing or attempt >= attempts or time.monotonic() + seconds >= deadline:
                    raise
            self._sleep(seconds)
            attempt += 1

    def _follow(
        self, request: httpx.Request, json: object, deadline: float, max_bytes: int, guard: Guard | None
    ) -> Reply:
        for _ in range(MAX_REDIRECTS + 1):
            if guard:
                guard(request.url)
            reply = self._wire.exchange(request, deadline - time.monotonic(), max_bytes)
            if httpx.codes.is_success(reply.status):
                return reply
            # The other redirects turn a POST into a GET, which would pass for a delivery.
            followed = (301, 302, 303, 307, 308) if request.method == "GET" else (307, 308)
            if reply.status not in followed or "location" not in reply.headers:
                raise failure_of_status(request.url, reply)
            request = _redirect(request, reply.headers["location"], json)
        raise HttpFailure(f"{host_of(request.url)} redirected more than {MAX_REDIRECTS} times.")


def parse_url(text: str, base: httpx.URL | None = None) -> httpx.URL:
    unusable = HttpFailure(
        f"{host_of(base)} redirected to something that is not a valid http or https URL."
        if base
        else "The address is not a valid http or https URL."
    )
    try:
        url = base.join(text) if base else httpx.URL(text)
        is_usable = url.scheme in ("http", "https") and url.host and _HOST.fullmatch(url.raw_host)
    except (httpx.InvalidURL, ValueError):
        raise unusable from None
    if not is_usable or not 0 <= (url.port or 0) <= 65535:
        raise unusable
    return url


def _build(method: str, url: httpx.URL, json: object, headers: Mapping[str, str]) -> httpx.Request:
    all_headers = httpx.Headers(_OWN_HEADERS)
    if url.userinfo:
        all_headers["Authorization"] = (
            "Basic " + b64encode(f"{url.username}:{url.password}".encode()).decode()
        )
    all_headers.update({name.encode(): value.encode() for name, value in headers.items()})
    return httpx.Request(method, url, json=json, headers=all_headers)


def _redirect(request: httpx.Request, location: str, json: object) -> httpx.Request:
    url = parse_url(location, request.url)
    # The caller's headers may hold a key, which no other server may see.
    is_same_server = (url.scheme, url.netloc) == (request.url.scheme, request.url.netloc)
    return _build(request.method, url, json, request.headers if is_same_server else {})
