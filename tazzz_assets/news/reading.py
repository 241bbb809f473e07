"""Reading the news: pages of classified posts, and the overview on the operator's page.

The cost of neither grows with the number of posts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, Struct
from psycopg.sql import SQL, Composed

from resources.cursors import BadCursor, decode_cursor, encode_cursor
from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_value, load_queries
from tazzz_assets.news.collecting.requests import Crawl, latest_crawls
from tazzz_assets.news.collecting.sources import NewsSource, list_sources

QUERIES = load_queries(__file__)

MAX_COUNTED_POSTS = 100_000
LATEST_POSTS = 5
# This is enough for a tick of the sensor and the start of a run on a busy machine.
MAX_PICK_UP_SECONDS = 60


class NewsPost(Struct):
    id: int
    source: Annotated[str, Meta(description="The source's slug.")]
    source_name: str
    url: str | None
    title: Annotated[str, Meta(description="Plain text; empty if the post has none.")]
    summary: Annotated[str, Meta(description="Plain text.")]
    direction: str
    relevance: Annotated[float, Meta(ge=0, le=1, description="How surely it belongs to its direction.")]
    interest: Annotated[float, Meta(ge=0, le=1, description="Its worth to the site's readers.")]
    method: Literal["source-rule", "keywords", "llm", "none"]
    published_at: Annotated[datetime, Meta(description="When it was collected, if undated or post-dated.")]


class NewsPage(Struct):
    items: list[NewsPost]
    next_cursor: Annotated[str | None, Meta(description="Null on the last page.")]


class NewsPosition(NamedTuple):
    listed_at: Annotated[datetime, Meta(tz=True)]
    post_id: Annotated[int, Meta(ge=0, le=2**63 - 1)]


def decode_news_position(cursor: str) -> NewsPosition:
    position = decode_cursor(cursor, NewsPosition)
    if position.listed_at.utcoffset():
        raise BadCursor
    return position


def select_page(
    direction: str | None, after: NewsPosition | None, limit: int
) -> tuple[Composed, dict[str, Any]]:
    """Returns the statement of a page and one row more, which tells whether another page follows."""
    conditions = [
        SQL("direction = %(direction)s" if direction else "true"),
        SQL("(listed_at, id) < (%(listed_at)s, %(post_id)s)" if after else "true"),
    ]
    parameters = {"direction": direction, "limit": limit + 1, **(after._asdict() if after else {})}
    return QUERIES["page"].format(conditions=SQL(" AND ").join(conditions)), parameters


def page_of(rows: Sequence[tuple[Any, ...]], limit: int) -> NewsPage:
    items = [NewsPost(*row) for row in rows[:limit]]
    for item in items:
        item.published_at = item.published_at.astimezone(UTC)
    if len(rows) <= limit:
        return NewsPage(items, None)
    return NewsPage(items, encode_cursor(NewsPosition(items[-1].published_at, items[-1].id)))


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
