"""What a crawl writes. A reply's posts and the note of how far the source was read share a transaction."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from threading import Lock

from psycopg.types.json import Jsonb

from resources.db.batches import BatchRunner
from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.settings import Settings
from tazzz_assets.news.collecting.entries import (
    FeedEntry,
    Fingerprint,
    KnownPosts,
    NewPost,
    identities_of,
    new_posts,
)
from tazzz_assets.news.collecting.sources import NewsSource

QUERIES = load_queries(__file__)
LONGEST_BACKOFF_SECONDS = 6 * 3600


class SourceRemoved(Exception):
    """The source was removed during its crawl."""


@dataclass(frozen=True)
class CrawlWriter:
    """One connection, which a crawl's threads take in turn."""

    conn: Connection
    _turn: Lock = field(default_factory=Lock)

    @contextmanager
    def transaction(self, source: NewsSource) -> Iterator[Connection]:
        with self._turn, self.conn.transaction():
            if not self.conn.execute(QUERIES["lock"], {"id": source.id}).fetchone():
                raise SourceRemoved
            yield self.conn


def queue_feed_entries(conn: Connection, source: NewsSource, entries: Sequence[FeedEntry]) -> int:
    """How many were new."""
    known = _known_posts(conn, source, {identity for entry in entries for identity in identities_of(entry)})
    return _queue_posts(conn, source, new_posts(entries, known))


def queue_channel_entries(conn: Connection, source: NewsSource, entries: Sequence[FeedEntry]) -> int:
    """How many were new. A channel's post is known by its id alone."""
    known = _known_posts(conn, source, [entry.guid for entry in entries]).by_identity
    posts = [NewPost(entry, entry.guid) for entry in entries if entry.guid not in known]
    return _queue_posts(conn, source, posts)


def _known_posts(conn: Connection, source: NewsSource, identities: Iterable[str]) -> KnownPosts:
    by_identity, latest = {}, {}
    rows = conn.execute(QUERIES["find_posts"], {"id": source.id, "identities": list(identities)})
    for identity, shared_identity, pruned, *fields in rows:
        by_identity[identity] = (
            Fingerprint.decode(pruned) if pruned else Fingerprint.of(FeedEntry("", *fields))
        )
        if shared_identity:
            latest[shared_identity] = by_identity[identity]
    return KnownPosts(by_identity, latest)


def _queue_posts(conn: Connection, source: NewsSource, posts: Sequence[NewPost]) -> int:
    rows = [{**post.entry._asdict(), **post._asdict(), "id": source.id} for post in posts]
    with conn.cursor() as cursor:
        cursor.executemany(QUERIES["insert_post"], rows)
        return max(cursor.rowcount, 0)


def save_name(conn: Connection, source: NewsSource, name: str) -> None:
    """Unless it has a better one than its slug."""
    conn.execute(QUERIES["save_name"], {"id": source.id, "name": name})


def save_validators(
    conn: Connection, source: NewsSource, etag: str | None, last_modified: str | None
) -> None:
    conn.execute(QUERIES["save_validators"], {"id": source.id, "etag": etag, "last_modified": last_modified})


def save_address(conn: Connection, source: NewsSource, url: str) -> None:
    """Unless another source has it."""
    conn.execute(QUERIES["save_address"], {"id": source.id, "url": url})


def save_place(conn: Connection, source: NewsSource, newest_id: int, gaps: Sequence[Sequence[int]]) -> None:
    conn.execute(QUERIES["save_place"], {"id": source.id, "newest_id": newest_id, "gaps": Jsonb(gaps)})


def record_success(conn: Connection, source: NewsSource) -> None:
    conn.execute(QUERIES["record_success"], {"id": source.id})


def record_failure(
    conn: Connection, source: NewsSource, settings: Settings, error: str, pause_seconds: float | None
) -> None:
    parameters = {
        "id": source.id,
        "error": error,
        "pause_seconds": pause_seconds,
        "dead_after": settings.news_dead_after_failures,
        "first_seconds": settings.news_backoff_seconds,
        "longest_seconds": LONGEST_BACKOFF_SECONDS,
    }
    conn.execute(QUERIES["record_failure"], parameters)


def count_old_posts(conn: Connection, before: datetime) -> int:
    """Returns how many posts `prune_posts` would delete."""
    ((count,),) = conn.execute(QUERIES["count_old_posts"], {"before": before})
    return int(count)


def prune_posts(runner: BatchRunner, before: datetime) -> int:
    """Deletes the posts that were published or collected before this time, and returns how many."""

    def next_ids(after_id: int, limit: int) -> list[int]:
        parameters = {"before": before, "after_id": after_id, "limit": limit}
        return [post_id for (post_id,) in runner.conn.execute(QUERIES["next_old_ids"], parameters)]

    return sum(runner.run(next_ids, partial(_prune, runner.conn)))


def _prune(conn: Connection, ids: Sequence[int]) -> int:
    deleted = conn.execute(QUERIES["delete_posts"], {"ids": list(ids)})
    rows = [(*row[:4], Fingerprint.of(FeedEntry("", *row[4:])).encode()) for row in deleted]
    with conn.cursor() as cursor:
        cursor.executemany(QUERIES["keep_fingerprint"], rows)
    return len(rows)
