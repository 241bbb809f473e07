"""A crawl: fetches the due sources in parallel, by priority, and records how each fetch ended."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from datetime import UTC
from functools import partial
from threading import Event
from typing import Literal

import httpx
import msgspec
import psycopg

from resources.cancelling import Cancelled
from resources.db.connections import connect
from resources.errors import OperatorError
from resources.http import HttpClient, HttpFailure, host_of
from resources.limiter.slots import release_slot, try_slot
from resources.logs import get_logger
from resources.settings import Settings
from tazzz_assets.news.collecting.crawlers import crawl_channel, crawl_feed
from tazzz_assets.news.collecting.fetching import (
    HOST_CONNECTIONS,
    HostAskedToWait,
    SourceFetcher,
    pause_asked_for,
)
from tazzz_assets.news.collecting.sources import Crawler, NewsSource, find_source, list_sources, sources_named
from tazzz_assets.news.collecting.store import CrawlWriter, SourceRemoved, record_failure, record_success

THREADS = 8
_CRAWLERS = {"rss": crawl_feed, "telegram": crawl_channel}


class SourceResult(msgspec.Struct, frozen=True):
    slug: str
    outcome: Literal["fetched", "failed", "skipped"]
    new: int = 0
    reason: str | None = None


def _crawl_source(
    listed: NewsSource, fetcher: SourceFetcher, writer: CrawlWriter, *, force: bool
) -> SourceResult:
    slot = try_slot(fetcher.limits, f"crawling news source {listed.id}", 1)
    if slot is None:
        return SourceResult(listed.slug, "skipped", reason="another crawl is reading it")
    try:
        source = find_source(fetcher.limits, listed.id)  # Another crawl may have been here since the listing.
        if source is None:
            raise SourceRemoved
        if force:
            source = replace(source, etag=None, last_modified=None)
        elif reason := _why_not_due(source):
            return SourceResult(source.slug, "skipped", reason=reason)
        return _collect(source, fetcher, writer)
    except SourceRemoved:
        return SourceResult(listed.slug, "skipped", reason="it was removed")
    finally:
        release_slot(fetcher.limits, slot)


def _why_not_due(source: NewsSource) -> str | None:
    if source.is_due:
        return None
    if source.status == "dead":
        return f"dead after {source.error_count} failures"
    return f"backing off until {source.next_fetch_at.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def _collect(source: NewsSource, fetcher: SourceFetcher, writer: CrawlWriter) -> SourceResult:
    new = 0
    try:
        for count in _CRAWLERS[source.crawler](source, fetcher, writer):
            new += count
    except HostAskedToWait as wait:
        return SourceResult(source.slug, "skipped", new, str(wait))
    except (SourceRemoved, Cancelled, psycopg.OperationalError):  # The source is not at fault.
        raise
    except Exception as error:
        reason = _describe(source, error)
        pause_seconds = pause_asked_for(error) if isinstance(error, HttpFailure) else None
        with writer.transaction(source) as conn:
            record_failure(conn, source, reason, pause_seconds)
        return SourceResult(source.slug, "failed", new, reason)
    with writer.transaction(source) as conn:
        record_success(conn, source)
        read = find_source(conn, source.id)
    is_behind = read is not None and read.telegram_gaps
    return SourceResult(
        source.slug, "fetched", new, "older posts follow in the next crawl" if is_behind else None
    )


def _describe(source: NewsSource, error: Exception) -> str:
    if isinstance(error, OperatorError):
        return str(error)
    # A parser's own words may quote the reply.
    get_logger().error("a news source could not be read", source=source.slug, exc_info=error)
    return f"The reply could not be read ({type(error).__name__})."


class CrawlResult(msgspec.Struct, frozen=True):
    new: int  # This counts posts; the other fields count sources.
    fetched: int
    failed: int
    skipped: int
    sources: list[SourceResult]


def crawl(
    database_url: str,
    settings: Settings,
    *,
    crawler: Crawler | None = None,
    slugs: Sequence[str] = (),
    force: bool = False,
    on_progress: Callable[[CrawlResult], None] | None = None,
) -> CrawlResult:
    """Fetches every source that is due. With `force` it fetches all of them, and whole."""
    results: list[SourceResult] = []
    cancel = Event()
    with (
        connect(database_url) as limits,
        connect(database_url) as writes,
        HttpClient() as http,
        ThreadPoolExecutor(THREADS, "crawl") as pool,
    ):
        listed = sources_named(limits, slugs) if slugs else list_sources(limits)
        sources = [source for source in listed if crawler in (None, source.crawler)]
        fetcher = SourceFetcher(limits, http, settings, cancel)
        crawl_one = partial(_crawl_source, fetcher=fetcher, writer=CrawlWriter(writes), force=force)
        try:
            for finished in _in_parallel(sources, partial(pool.submit, crawl_one)):
                results.append(finished)
                if on_progress:
                    on_progress(_total(results))
        finally:
            cancel.set()  # Otherwise Ctrl-C would wait for the slowest server.
    place = {source.slug: number for number, source in enumerate(sources)}
    return _total(sorted(results, key=lambda each: place.get(each.slug, 0)))


def _in_parallel(
    sources: Sequence[NewsSource], start: Callable[[NewsSource], Future[SourceResult]]
) -> Iterator[SourceResult]:
    """Yields each source's result as it ends. It skips a busy host, so that one cannot take every thread."""
    waiting = {source.id: (source, host_of(httpx.URL(source.url))) for source in sources}
    running: dict[Future[SourceResult], str] = {}
    while waiting or running:
        busy = Counter(running.values())
        for source, host in list(waiting.values()):
            if len(running) == THREADS:
                break
            if busy[host] < HOST_CONNECTIONS:
                running[start(source)] = host
                busy[host] += 1
                del waiting[source.id]
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            del running[future]
            yield future.result()


def _total(results: list[SourceResult]) -> CrawlResult:
    outcomes = Counter(each.outcome for each in results)
    new = sum(each.new for each in results)
    return CrawlResult(new, outcomes["fetched"], outcomes["failed"], outcomes["skipped"], list(results))
