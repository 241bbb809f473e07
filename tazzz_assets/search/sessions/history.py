"""How the searches that ended lately fared, by dispatch mode and by platform."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec import Struct

from resources.db.connections import Connection
from resources.db.queries import load_queries
from tazzz_assets.search.sessions.model import Origin

QUERIES = load_queries(__file__)


class Spread(Struct):
    p50: int
    p95: int


class ReportRow(Struct):
    platform: str  # "all" for whole searches.
    mode: str  # "mixed" for a search whose platforms differ.
    searches: int
    failed: int  # Or cut short by the time limit.
    cancelled: int
    full_cards: int
    wait_ms: Spread | None
    first_card_ms: Spread | None
    first_live_card_ms: Spread | None
    all_details_ms: Spread | None


class SearchReport(Struct):
    hours: int
    searches: int
    modes: list[ReportRow]
    platforms: list[ReportRow]


def report_searches(conn: Connection, hours: int, origins: Iterable[Origin]) -> SearchReport:
    rows = conn.execute(QUERIES["report"], {"hours": hours, "origins": [each.value for each in origins]})
    cells: list[list[Any]] = [[*row[:6], *map(_spread, row[6:])] for row in rows]
    groups = [ReportRow(*each) for each in cells]
    modes = [each for each in groups if each.platform == "all"]
    return SearchReport(hours, sum(each.searches for each in modes), modes, groups[len(modes) :])


def _spread(percentiles: list[float] | None) -> Spread | None:
    return Spread(*map(round, percentiles)) if percentiles else None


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
