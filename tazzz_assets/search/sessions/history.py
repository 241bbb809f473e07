"""The searches that have ended: the report on how they fared, and the pruning of their events."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec import Struct

from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_values, load_queries
from tazzz_assets.search.sessions.model import Origin

QUERIES = load_queries(__file__)
# A search goes whole, so that none is seen with half its events, and it has hundreds of rows.
SESSIONS_PER_BATCH = 2


class Spread(Struct):
    p50: int
    p95: int


class ReportRow(Struct):
    platform: str  # It is "all" for whole searches.
    mode: str  # It is "mixed" for a search whose platforms differ.
    searches: int
    failed: int  # Searches that the time limit cut short count too.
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
    rows = fetch_rows(conn, QUERIES["report"], {"hours": hours, "origins": [each.value for each in origins]})
    groups = [_report_row(row._asdict()) for row in rows]
    modes = [each for each in groups if each.platform == "all"]
    return SearchReport(hours, sum(each.searches for each in modes), modes, groups[len(modes) :])


def _report_row(row: dict[str, Any]) -> ReportRow:
    for name in [name for name, value in row.items() if name.endswith("_ms") and value]:
        row[name] = Spread(*map(round, row[name]))
    return ReportRow(**row)


@dataclass(frozen=True)
class EventRetention:
    """Deletes the events and results of searches that ended long ago. The session and its figures stay."""

    keep_days: int = 1
    table: tuple[str, ...] = ("search_events",)

    def next_ids(self, conn: Connection, after_id: int, limit: int) -> list[int]:
        parameters = {
            "after_id": after_id,
            "limit": min(limit, SESSIONS_PER_BATCH),
            "keep_days": self.keep_days,
        }
        return fetch_values(conn, QUERIES["next_ids"], parameters)

    def delete(self, conn: Connection, ids: Sequence[int]) -> int:
        return conn.execute(QUERIES["prune"], {"ids": list(ids)}).rowcount
