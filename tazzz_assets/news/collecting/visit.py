"""One source's turn in a crawl: whether it is fetched, and what came of that."""

from dataclasses import replace
from datetime import UTC
from typing import Literal

import msgspec
import psycopg

from resources.cancelling import Cancelled
from resources.errors import OperatorError
from resources.http import HttpFailure
from resources.limiter.slots import release_slot, try_slot
from resources.logs import get_logger
from tazzz_assets.news.collecting.crawlers import crawl_channel, crawl_feed
from tazzz_assets.news.collecting.fetching import AskedToWait, Fetcher, pause_asked_for
from tazzz_assets.news.collecting.sources import Source, find_source
from tazzz_assets.news.collecting.store import Removed, Writer, record_failure, record_success

_CRAWLERS = {"rss": crawl_feed, "telegram": crawl_channel}


class Visit(msgspec.Struct, frozen=True):
    slug: str
    outcome: Literal["fetched", "failed", "skipped"]
    new: int = 0
    reason: str | None = None


def visit(listed: Source, fetcher: Fetcher, writer: Writer, *, force: bool) -> Visit:
    slot = try_slot(fetcher.limits, f"crawling news source {listed.id}", 1)
    if slot is None:
        return Visit(listed.slug, "skipped", reason="another crawl is reading it")
    try:
        source = find_source(fetcher.limits, listed.id)  # Another crawl may have been here since the listing.
        if source is None:
            raise Removed
        if force:
            source = replace(source, etag=None, last_modified=None)
        elif reason := _why_not_due(source):
            return Visit(source.slug, "skipped", reason=reason)
        return _collect(source, fetcher, writer)
    except Removed:
        return Visit(listed.slug, "skipped", reason="it was removed")
    finally:
        release_slot(fetcher.limits, slot)


def _why_not_due(source: Source) -> str | None:
    if source.is_due:
        return None
    if source.status == "dead":
        return f"dead after {source.error_count} failures"
    return f"backing off until {source.next_fetch_at.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def _collect(source: Source, fetcher: Fetcher, writer: Writer) -> Visit:
    new = 0
    try:
        for count in _CRAWLERS[source.crawler](source, fetcher, writer):
            new += count
    except AskedToWait as wait:
        return Visit(source.slug, "skipped", new, str(wait))
    except (Removed, Cancelled, psycopg.OperationalError):  # No fault of the source's.
        raise
    except Exception as error:
        reason = _describe(source, error)
        pause_seconds = pause_asked_for(error) if isinstance(error, HttpFailure) else None
        with writer.transaction(source) as conn:
            record_failure(conn, source, fetcher.settings, reason, pause_seconds)
        return Visit(source.slug, "failed", new, reason)
    with writer.transaction(source) as conn:
        record_success(conn, source)
        read = find_source(conn, source.id)
    is_behind = read is not None and read.telegram_gaps
    return Visit(source.slug, "fetched", new, "older posts follow in the next crawl" if is_behind else None)


def _describe(source: Source, error: Exception) -> str:
    if isinstance(error, OperatorError):
        return str(error)
    # A parser's own words may quote the reply.
    get_logger().error("a news source could not be read", source=source.slug, exc_info=error)
    return f"The reply could not be read ({type(error).__name__})."
