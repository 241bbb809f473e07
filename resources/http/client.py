"""Requests with retries and redirects, all within one deadline."""

import os
import random
import re
import time
from base64 import b64encode
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from threading import Event
from typing import NamedTuple, Self

import httpx

from resources.cancelling import pause, raise_if_cancelled
from resources.http.addresses import Resolver, system_resolver
from resources.http.replies import ACCEPTED_ENCODING, HttpFailure, Reply, failure_of_status, host_of
from resources.http.transport import ExchangeOptions, Transport

MAX_REDIRECTS = 5
FIRST_RETRY_SECONDS = 0.5
_OWN_HEADERS = {"User-Agent": "tazzz", "Accept": "*/*", "Accept-Encoding": ACCEPTED_ENCODING}
_CONDITIONS = ("If-None-Match", "If-Modified-Since")
_HOST = re.compile(rb"[\w.:-]{1,253}")

# A guard runs in the caller's thread before each hop. It may wait, and raises HttpFailure to refuse.
Guard = Callable[[httpx.URL], None]


class _Body(NamedTuple):
    json: object
    form: Mapping[str, str] | None


class HttpClient:
    """A client that threads may share. It keeps connections until closed; a forked child opens its own."""

    def __init__(
        self, *, sleep: Callable[[float], None] = time.sleep, resolve: Resolver = system_resolver
    ) -> None:
        self._transports = {os.getpid(): Transport(resolve)}
        self._resolve = resolve
        self._sleep = sleep

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if transport := self._transports.get(os.getpid()):
            transport.close()

    def request(
        self,
        method: str,
        url: str | httpx.URL,
        *,
        json: object = None,
        form: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
        deadline_seconds: float = 30,
        max_bytes: int = 10 * 2**20,
        attempts: int = 3,
        guard: Guard | None = None,
        proxy: str | None = None,
        cancel: Event | None = None,
        read_error_body: bool = False,
        public_only: bool = False,
        trusted_hosts: Collection[str] = (),
    ) -> Reply:
        """Returns a 2xx reply, or a 304 to a conditional request; else raises HttpFailure or Cancelled.

        A retry may repeat a POST that did arrive. With `public_only`, each hop goes to a public address or to
        one of `trusted_hosts`, which are spelled as `host_of` spells them.
        """
        deadline = time.monotonic() + deadline_seconds
        request = _build(method, parse_url(url), _Body(json, form), headers or {})

        def exchange(hop: httpx.Request) -> Reply:
            if guard:
                guard(hop.url)
            raise_if_cancelled(cancel)
            is_public_only = public_only and host_of(hop.url) not in trusted_hosts
            options = ExchangeOptions(proxy, is_public_only, read_error_body, cancel)
            return self._transport().exchange(hop, deadline - time.monotonic(), max_bytes, options)

        attempt = 1
        while True:
            try:
                return _follow(request, _Body(json, form), exchange)
            except HttpFailure as failure:
                seconds = retry_seconds(failure, attempt)
                if not failure.is_transient or attempt >= attempts or time.monotonic() + seconds >= deadline:
                    raise
            if cancel is None:
                self._sleep(seconds)
            else:
                pause(seconds, cancel)
            attempt += 1

    def _transport(self) -> Transport:
        """Returns this process's transport: a forked child can neither use nor close its parent's."""
        pid = os.getpid()
        return self._transports.get(pid) or self._transports.setdefault(pid, Transport(self._resolve))


def retry_seconds(failure: HttpFailure, attempt: int) -> float:
    """Returns the wait before the next attempt: any Retry-After, plus an exponential backoff with jitter."""
    backoff_seconds = FIRST_RETRY_SECONDS * 2.0 ** (attempt - 1) * random.uniform(0.5, 1.5)
    return (failure.retry_after_seconds or 0) + backoff_seconds


def _follow(request: httpx.Request, body: _Body, exchange: Callable[[httpx.Request], Reply]) -> Reply:
    statuses: set[int] = set()
    for _ in range(MAX_REDIRECTS + 1):
        reply = exchange(request)
        is_conditional = any(name in request.headers for name in _CONDITIONS)
        if httpx.codes.is_success(reply.status) or (reply.status == 304 and is_conditional):
            return replace(reply, has_moved_permanently=bool(statuses) and statuses <= {301, 308})
        # The other redirects turn a POST into a GET, which would pass for a delivery.
        followed = (301, 302, 303, 307, 308) if request.method == "GET" else (307, 308)
        if reply.status not in followed or "location" not in reply.headers:
            raise failure_of_status(request.url, reply)
        statuses.add(reply.status)
        request = _redirect(request, reply.headers["location"], body)
    raise HttpFailure(f"{host_of(request.url)} redirected more than {MAX_REDIRECTS} times.")


def parse_url(text: str | httpx.URL, base: httpx.URL | None = None) -> httpx.URL:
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


def _build(method: str, url: httpx.URL, body: _Body, headers: Mapping[str, str]) -> httpx.Request:
    all_headers = httpx.Headers(_OWN_HEADERS)
    if url.userinfo:
        all_headers["Authorization"] = (
            "Basic " + b64encode(f"{url.username}:{url.password}".encode()).decode()
        )
    all_headers.update({name.encode(): value.encode() for name, value in headers.items()})
    return httpx.Request(method, url, json=body.json, data=body.form, headers=all_headers)


def _redirect(request: httpx.Request, location: str, body: _Body) -> httpx.Request:
    url = parse_url(location, request.url)
    # The caller's headers may hold a key, which no other server may see.
    is_same_server = (url.scheme, url.netloc) == (request.url.scheme, request.url.netloc)
    conditions = {name: request.headers[name] for name in _CONDITIONS if name in request.headers}
    return _build(request.method, url, body, request.headers if is_same_server else conditions)
