"""Deletes the events and results of searches that ended long ago. The session and its figures stay."""

from collections.abc import Sequence
from dataclasses import dataclass

from resources.db.connections import Connection
from resources.db.queries import load_queries

QUERIES = load_queries(__file__)
# A search goes whole, so that none is seen with half its events, and it has hundreds of rows.
SESSIONS_PER_BATCH = 2


@dataclass(frozen=True)
class EventRetention:
    keep_days: int
    table: tuple[str, ...] = ("search_events",)

    def next_ids(self, conn: Connection, after_id: int, limit: int) -> list[int]:
        parameters = {
            "after_id": after_id,
            "limit": min(limit, SESSIONS_PER_BATCH),
            "keep_days": self.keep_days,
        }
        return [session_id for (session_id,) in conn.execute(QUERIES["next_ids"], parameters)]

    def delete(self, conn: Connection, ids: Sequence[int]) -> int:
        return conn.execute(QUERIES["prune"], {"ids": list(ids)}).rowcount
