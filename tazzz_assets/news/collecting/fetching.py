"""Requests to sources: within limits, and politely to each host, whichever process asks."""

import ipaddress
from collections.abc import Mapping
from dataclasses import dataclass
from threading import Event

import httpx

from resources.cancelling import pause
from resources.db.connections import Connection
from resources.http import HttpClient, HttpFailure, Reply, host_of, parse_url
from resources.http.addresses import is_loopback, is_public
from resources.limiter.rates import is_resting, reserve_turn, rest
from resources.limiter.slots import hold_slot
from resources.settings import Settings
from tazzz_assets.news.collecting.sources import NewsSource

# For a 429 that names no time.
DEFAULT_PAUSE_SECONDS = 60


def limit_name(url: httpx.URL) -> str:
    """Returns the limiter's name for a host, which its feeds and articles share."""
    return f"news at {host_of(url)}"


def own_hosts(url: httpx.URL, first_url: str | None) -> set[str]:
    """The host that the operator typed. One that a public source has moved to is a stranger's choice."""
    added = parse_url(first_url) if first_url else url
    return {host_of(added), host_of(url)} if is_local(added.host) else {host_of(added)}


def is_local(host: str) -> bool:
    """By its spelling alone: what a name resolves to is up to the name's owner."""
    try:
        return not is_public(str(ipaddress.ip_address(host)))
    except ValueError:
        return is_loopback(host)


class AskedToWait(Exception):
    """An earlier reply asked for a pause, so no request was sent."""


@dataclass(frozen=True)
class SourceFetcher:
    """Threads may share one."""

    limits: Connection
    http: HttpClient
    settings: Settings
    cancel: Event

    def get(self, source: NewsSource, address: str, headers: Mapping[str, str]) -> Reply:
        url = parse_url(address)
        if is_resting(self.limits, _source_limit(source)):
            raise AskedToWait(f"{host_of(url)} has asked for a pause")
        hops: list[httpx.URL] = []

        def before_hop(hop: httpx.URL) -> None:
            if hops:
                self._wait_turn(hop)
            hops.append(hop)

        with hold_slot(self.limits, f"requests for {limit_name(url)}", self.settings.news_host_connections):
            self._wait_turn(url)  # Before the deadline starts: a line at the host is no timeout.
            try:
                return self.http.request(
                    "GET",
                    address,
                    headers=headers,
                    deadline_seconds=self.settings.news_source_timeout_seconds,
                    max_bytes=self.settings.news_source_max_mb * 2**20,
                    attempts=1,  # The next crawl is the retry.
                    guard=before_hop,
                    cancel=self.cancel,
                    public_only=not is_local(parse_url(source.first_url or url).host),
                    trusted_hosts=own_hosts(url, source.first_url),
                )
            except HttpFailure as failure:
                if seconds := pause_asked_for(failure):
                    self._rest(source, hops[-1], seconds)
                raise

    def _wait_turn(self, url: httpx.URL) -> None:
        name = limit_name(url)
        if not is_resting(self.limits, name):
            pause(reserve_turn(self.limits, name, self.settings.news_host_requests_per_second), self.cancel)
            if not is_resting(self.limits, name):  # A rest may have begun during the wait.
                return
        raise AskedToWait(f"{host_of(url)} has asked for a pause")

    def _rest(self, source: NewsSource, url: httpx.URL, seconds: float) -> None:
        """One feed may speak only for itself. A second one, or Telegram, speaks for the host."""
        rest(self.limits, _source_limit(source), seconds)
        warning = f"warning to {limit_name(url)}"
        if source.crawler == "telegram" or is_resting(self.limits, warning):
            rest(self.limits, limit_name(url), seconds)
        rest(self.limits, warning, seconds)


def pause_asked_for(failure: HttpFailure) -> float | None:
    if failure.is_passing and failure.retry_after_seconds:
        return failure.retry_after_seconds
    return DEFAULT_PAUSE_SECONDS if failure.status == 429 else None


def _source_limit(source: NewsSource) -> str:
    return f"news source {source.id}"
