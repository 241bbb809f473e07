"""Storing what a crawl finds, and pruning old posts.

A reply's posts and the record of how far the source was read share a transaction. A pruned post leaves its
fingerprint, so a source that still lists it does not bring it back.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from threading import Lock
from typing import Any

from psycopg.types.json import Jsonb

from resources.db.batches import BatchRunner
from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_value, fetch_values, load_queries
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
DEAD_AFTER_FAILURES = 10
FIRST_BACKOFF_SECONDS = 60
LONGEST_BACKOFF_SECONDS = 6 * 3600


class SourceRemoved(Exception):
    """The source was removed during its crawl."""


@dataclass(frozen=True)
class CrawlWriter:
    """One connection that a crawl's threads share under a lock."""

    conn: Connection
    _lock: Lock = field(default_factory=Lock)

    @contextmanager
    def transaction(self, source: NewsSource) -> Iterator[Connection]:
        with self._lock, self.conn.transaction():
            if not self.conn.execute(QUERIES["lock"], {"id": source.id}).fetchone():
                raise SourceRemoved
            yield self.conn


def queue_feed_entries(conn: Connection, source: NewsSource, entries: Sequence[FeedEntry]) -> int:
    """Queues the entries that are new, and returns how many."""
    known = _known_posts(conn, source, {identity for entry in entries for identity in identities_of(entry)})
    return _queue_posts(conn, source, new_posts(entries, known))


def queue_channel_entries(conn: Connection, source: NewsSource, entries: Sequence[FeedEntry]) -> int:
    """Queues the entries that are new, and returns how many. A channel's post is known by its id alone."""
    known = _known_posts(conn, source, [entry.guid for entry in entries]).by_identity
    posts = [NewPost(entry, entry.guid) for entry in entries if entry.guid not in known]
    return _queue_posts(conn, source, posts)


def _known_posts(conn: Connection, source: NewsSource, identities: Iterable[str]) -> KnownPosts:
    by_identity, latest = {}, {}
    for post in fetch_rows(conn, QUERIES["find_posts"], {"id": source.id, "identities": list(identities)}):
        fingerprint = Fingerprint.decode(post.fingerprint) if post.fingerprint else _fingerprint_of(post)
        by_identity[post.identity] = fingerprint
        if post.shared_identity:
            latest[post.shared_identity] = fingerprint
    return KnownPosts(by_identity, latest)


def _fingerprint_of(post: Any) -> Fingerprint:
    return Fingerprint.of(FeedEntry("", post.url, post.title, post.feed_text, post.published_at))


def _queue_posts(conn: Connection, source: NewsSource, posts: Sequence[NewPost]) -> int:
    rows = [{**post.entry._asdict(), **post._asdict(), "id": source.id} for post in posts]
    with conn.cursor() as cursor:
        cursor.executemany(QUERIES["insert_post"], rows)
        return max(cursor.rowcount, 0)


def save_name(conn: Connection, source: NewsSource, name: str) -> None:
    """Names the source, unless it already has a name other than its slug."""
    conn.execute(QUERIES["save_name"], {"id": source.id, "name": name})


def save_validators(
    conn: Connection, source: NewsSource, etag: str | None, last_modified: str | None
) -> None:
    conn.execute(QUERIES["save_validators"], {"id": source.id, "etag": etag, "last_modified": last_modified})


def save_address(conn: Connection, source: NewsSource, url: str) -> None:
    """Moves the source to this address, unless another source has it."""
    conn.execute(QUERIES["save_address"], {"id": source.id, "url": url})


def save_position(
    conn: Connection, source: NewsSource, newest_id: int, gaps: Sequence[Sequence[int]]
) -> None:
    conn.execute(QUERIES["save_position"], {"id": source.id, "newest_id": newest_id, "gaps": Jsonb(gaps)})


def record_success(conn: Connection, source: NewsSource) -> None:
    conn.execute(QUERIES["record_success"], {"id": source.id})


def record_failure(conn: Connection, source: NewsSource, error: str, pause_seconds: float | None) -> None:
    parameters = {
        "id": source.id,
        "error": error,
        "pause_seconds": pause_seconds,
        "dead_after": DEAD_AFTER_FAILURES,
        "first_seconds": FIRST_BACKOFF_SECONDS,
        "longest_seconds": LONGEST_BACKOFF_SECONDS,
    }
    conn.execute(QUERIES["record_failure"], parameters)


def count_old_posts(conn: Connection, before: datetime) -> int:
    """Returns how many posts `prune_posts` would delete."""
    return int(fetch_value(conn, QUERIES["count_old_posts"], {"before": before}))


def prune_posts(runner: BatchRunner, before: datetime) -> int:
    """Deletes the posts that were published or collected before this time, and returns how many."""

    def next_ids(after_id: int, limit: int) -> list[int]:
        parameters = {"before": before, "after_id": after_id, "limit": limit}
        return fetch_values(runner.conn, QUERIES["next_old_ids"], parameters)

    return sum(runner.run(next_ids, partial(_prune, runner.conn)))


def _prune(conn: Connection, ids: Sequence[int]) -> int:
    deleted = fetch_rows(conn, QUERIES["delete_posts"], {"ids": list(ids)})
    rows = [post._asdict() | {"fingerprint": _fingerprint_of(post).encode()} for post in deleted]
    with conn.cursor() as cursor:
        cursor.executemany(QUERIES["keep_fingerprint"], rows)
    return len(rows)
