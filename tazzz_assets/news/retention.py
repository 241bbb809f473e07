"""Pruning old posts. Each leaves a fingerprint, so a source that still lists it does not bring it back."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

from resources.db.batches import BatchRunner
from resources.db.connections import Connection
from resources.db.queries import load_queries
from tazzz_assets.news.collecting.entries import Entry
from tazzz_assets.news.collecting.fingerprints import Fingerprint

QUERIES = load_queries(__file__)


def count_old_posts(conn: Connection, before: datetime) -> int:
    """Returns how many posts `prune_posts` would delete."""
    ((count,),) = conn.execute(QUERIES["count"], {"before": before})
    return int(count)


def prune_posts(runner: BatchRunner, before: datetime) -> int:
    """Deletes the posts that were published or collected before this time, and returns how many."""

    def next_ids(after_id: int, limit: int) -> list[int]:
        parameters = {"before": before, "after_id": after_id, "limit": limit}
        return [post_id for (post_id,) in runner.conn.execute(QUERIES["next_ids"], parameters)]

    return sum(runner.run(next_ids, partial(_prune, runner.conn)))


def _prune(conn: Connection, ids: Sequence[int]) -> int:
    deleted = conn.execute(QUERIES["delete"], {"ids": list(ids)})
    rows = [(*row[:4], Fingerprint.of(Entry("", *row[4:])).encode()) for row in deleted]
    with conn.cursor() as cursor:
        cursor.executemany(QUERIES["remember"], rows)
    return len(rows)
