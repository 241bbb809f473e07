"""Pages of classified posts, the newest first."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, Struct
from psycopg.sql import SQL, Composed

from resources.cursors import BadCursor, decode_cursor, encode_cursor
from resources.db.queries import load_queries

QUERIES = load_queries(__file__)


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
