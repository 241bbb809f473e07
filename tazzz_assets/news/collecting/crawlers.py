"""The feed crawler and the channel crawler. Each yields the number of new posts whenever it commits some."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from resources.http import Reply, parse_url
from tazzz_assets.news.collecting import store
from tazzz_assets.news.collecting.adding import address_to_fetch
from tazzz_assets.news.collecting.entries import UnreadableReply
from tazzz_assets.news.collecting.feeds import read_feed
from tazzz_assets.news.collecting.fetching import SourceFetcher
from tazzz_assets.news.collecting.parsing import MAX_URL_CHARACTERS, parse_date, read_isolated
from tazzz_assets.news.collecting.sources import NewsSource
from tazzz_assets.news.collecting.telegram import ChannelPage, read_page

_FEED_TYPES = (
    "application/rss+xml, application/atom+xml, application/feed+json, application/xml;q=0.9, */*;q=0.8"
)
# A server may go on answering 304 after its feed has changed, so the feed is read whole this often.
VALIDATORS_LIFETIME = timedelta(days=1)
# It must be at least 2, the newest page and one more, or a gap would never close.
MAX_CHANNEL_PAGES = 10
_SENDABLE = re.compile(r"[ -~]{1,1000}")


class Gap(NamedTuple):
    """The range of a channel's post ids that is still to be read."""

    after: int
    before: int


def crawl_feed(source: NewsSource, fetcher: SourceFetcher, writer: store.CrawlWriter) -> Iterator[int]:
    reply = fetcher.get(source, source.url, {"Accept": _FEED_TYPES, **_conditions(source)})
    added_url = parse_url(source.url)
    url, content_type = reply.url or added_url, reply.headers.get("content-type", "")
    feed = None if reply.status == 304 else read_isolated(read_feed, reply.body, url, content_type)
    new_count = 0
    with writer.transaction(source) as conn:
        if feed:
            new_count = store.queue_feed_entries(conn, source, feed.entries[::-1])  # The oldest first.
            store.save_name(conn, source, feed.title)
            store.save_validators(conn, source, _header(reply, "etag"), _last_modified(reply))
        # The new address would lack the password.
        if reply.has_moved_permanently and not added_url.userinfo and len(str(url)) <= MAX_URL_CHARACTERS:
            store.save_address(conn, source, str(url))
    yield new_count


def crawl_channel(source: NewsSource, fetcher: SourceFetcher, writer: store.CrawlWriter) -> Iterator[int]:
    """Reads the newest page, then back to the last post seen.

    What the page limit leaves unread is kept as a gap.
    """
    address = address_to_fetch(source.url, fetcher.settings)
    gaps = [Gap(*each) for each in source.telegram_gaps]

    def fetch(url: str) -> ChannelPage:
        body = fetcher.get(source, url, {"Accept": "text/html"}).body
        return read_isolated(read_page, body, parse_url(address))

    def save(page: ChannelPage) -> int:
        with writer.transaction(source) as conn:
            store.save_name(conn, source, page.title)
            store.save_position(conn, source, newest_id, gaps)
            return store.queue_channel_entries(conn, source, page.entries)

    page = fetch(address)
    newest_id = max(page.newest_id, source.last_telegram_post or 0)
    if source.last_telegram_post is not None:  # A new channel starts at its newest page.
        gaps[:0] = _gap_below(page, source.last_telegram_post)
    yield save(page)
    for _ in range(MAX_CHANNEL_PAGES - 1):
        if not gaps:
            return
        gap = gaps[0]
        page = fetch(f"{address}?before={gap.before}")
        if (page.older_before or 0) >= gap.before:
            raise UnreadableReply(f"The channel gave no posts older than {gap.before}, though it has some.")
        gaps[:1] = _gap_below(page, gap.after)
        yield save(page)


def _gap_below(page: ChannelPage, seen_id: int) -> list[Gap]:
    before = page.older_before
    return [Gap(seen_id, before)] if before is not None and before > seen_id + 1 else []


def _conditions(source: NewsSource) -> dict[str, str]:
    """Returns the headers that let the server answer 304."""
    if datetime.now(UTC) - source.validators_saved_at > VALIDATORS_LIFETIME:
        return {}
    conditions = {"If-None-Match": source.etag}
    # A time that was in the future when it came would hide every change until then.
    if (modified_at := parse_date(source.last_modified)) and modified_at <= source.validators_saved_at:
        conditions["If-Modified-Since"] = source.last_modified
    return {name: value for name, value in conditions.items() if value}


def _header(reply: Reply, name: str) -> str | None:
    value = reply.headers.get(name, "")
    return value if _SENDABLE.fullmatch(value) else None


def _last_modified(reply: Reply) -> str | None:
    """Returns the Last-Modified to keep.

    It keeps none if the feed changed in the second of the reply, since a further change in that second would
    be missed.
    """
    modified = _header(reply, "last-modified")
    return None if modified == _header(reply, "date") and not _header(reply, "etag") else modified
