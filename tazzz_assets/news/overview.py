"""The crawler's state for the operator's page, at a cost that does not grow with the posts."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_value, load_queries
from tazzz_assets.news.collecting.requests import Crawl, latest_crawls
from tazzz_assets.news.collecting.sources import NewsSource, list_sources
from tazzz_assets.news.reading import NewsPost, page_of, select_page

QUERIES = load_queries(__file__)
MAX_COUNTED_POSTS = 100_000
LATEST_POSTS = 5
# This is enough for a tick of the sensor and the start of a run on a busy machine.
MAX_PICK_UP_SECONDS = 60


class Count(NamedTuple):
    posts: int
    is_estimate: bool = False


class QueueCounts(NamedTuple):
    pending: Count  # It includes the posts that wait for another attempt.
    processing: Count
    done: Count
    parked: Count


@dataclass(frozen=True)
class Overview:
    now: datetime  # By the database's clock, as every other time here.
    sources: list[NewsSource]
    counts: QueueCounts
    open_crawl: Crawl | None
    last_crawl: Crawl | None
    latest_posts: list[NewsPost]

    @property
    def is_request_ignored(self) -> bool:
        crawl = self.open_crawl
        if crawl is None or crawl.state != "requested":
            return False
        return (self.now - crawl.requested_at).total_seconds() > MAX_PICK_UP_SECONDS


def read_overview(conn: Connection) -> Overview:
    now = fetch_value(conn, "SELECT now()")
    crawls = latest_crawls(conn, 2)
    posts = conn.execute(*select_page(None, None, LATEST_POSTS)).fetchall()
    return Overview(
        now,
        list_sources(conn),
        count_queue(conn),
        next((crawl for crawl in crawls if crawl.is_open), None),
        next((crawl for crawl in crawls if not crawl.is_open), None),
        page_of(posts, LATEST_POSTS).items,
    )


def count_queue(conn: Connection, cap: int = MAX_COUNTED_POSTS) -> QueueCounts:
    """Counts the posts in each state.

    Above `cap` it gives the size of the state's index at its last vacuum or analysis.
    """
    rows = fetch_rows(conn, QUERIES["count_posts"], {"cap": cap + 1}, prepare=False)
    counts = {
        row.name: Count(max(row.counted, row.estimate or 0), is_estimate=True)
        if row.counted > cap
        else Count(row.counted)
        for row in rows
    }
    queued, timed = counts["pending"], counts.pop("timed")
    waiting = timed.posts - counts["processing"].posts
    counts["pending"] = Count(queued.posts + waiting, queued.is_estimate or timed.is_estimate)
    return QueueCounts(**counts)
