"""The searches that found nothing: visitors' words on GET /cars, and their live searches."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from resources.db.connections import Connection
from resources.db.pool import ReadPool
from resources.db.queries import fetch_rows, load_queries
from resources.logs import get_logger
from resources.write_behind import WriteBehind
from tazzz_assets.catalog.query import CarFilter, given_filters

QUERIES = load_queries(__file__)

FLUSH_SECONDS = 5.0
# Anyone can make up words. These two bound a process's memory and the table, whatever comes.
MAX_WAITING_SEARCHES = 1000
MAX_SEARCHES_A_DAY = 5000
KEEP_DAYS = 30
SHOWN_DAYS = 7
MAX_READ_LIVE_SEARCHES = 20_000

_Counts = Counter[tuple[CarFilter, tuple[str, ...]]]


class EmptySearchRecorder(WriteBehind[_Counts]):
    """Counts a process's requests that found nothing, and writes them later, apart from any request."""

    def __init__(self, pool: ReadPool) -> None:
        super().__init__(Counter)
        self._pool = pool

    def add(self, wanted: CarFilter, unmatched_words: Sequence[str]) -> None:
        search = wanted, tuple(unmatched_words)
        if len(self._waiting) < MAX_WAITING_SEARCHES or search in self._waiting:
            self._waiting[search] += 1
            self._write_within(FLUSH_SECONDS)

    async def _write(self, batch: _Counts) -> None:
        searches = []
        for (wanted, unmatched_words), count in batch.items():
            filters = given_filters(wanted)
            q = " ".join(filters.pop("q").lower().split())
            searches.append({"q": q, "filters": filters, "unmatched_words": unmatched_words, "count": count})
        parameters = {"searches": msgspec.json.encode(searches).decode(), "max_a_day": MAX_SEARCHES_A_DAY}
        await self._pool.write(QUERIES["record"], parameters)

    def _on_failure(self, batch: _Counts, cause: str) -> None:
        get_logger().warning("empty_searches_not_recorded", error=cause)


class EmptySearch(Struct):
    is_live: bool
    q: str | None
    filters: dict[str, Any]
    unmatched_words: list[str]  # No car has them.
    unanswered_platforms: list[str]  # They were off, failed or ran out of time, so they may have such cars.
    requests_count: int
    last_at: datetime


def read_empty_searches(conn: Connection, limit: int) -> list[EmptySearch]:
    """Returns the last week's, the most frequent first."""
    parameters = {"days": SHOWN_DAYS, "limit": limit, "max_live": MAX_READ_LIVE_SEARCHES}
    return [EmptySearch(**row._asdict()) for row in fetch_rows(conn, QUERIES["read"], parameters)]
