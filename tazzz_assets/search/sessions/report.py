"""How the searches that ended lately fared, by dispatch mode and by platform."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from resources.db.connections import Connection
from resources.db.queries import load_queries
from tazzz_assets.search.sessions.model import Origin

QUERIES = load_queries(__file__)


class Spread(Struct):
    p50: int
    p95: int


class Group(Struct):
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


class Report(Struct):
    hours: int
    searches: int
    modes: list[Group]
    platforms: list[Group]


def report_searches(conn: Connection, hours: int, origins: Iterable[Origin]) -> Report:
    rows = conn.execute(QUERIES["report"], {"hours": hours, "origins": [each.value for each in origins]})
    cells: list[list[Any]] = [[*row[:6], *map(_spread, row[6:])] for row in rows]
    groups = [Group(*each) for each in cells]
    modes = [each for each in groups if each.platform == "all"]
    return Report(hours, sum(each.searches for each in modes), modes, groups[len(modes) :])


def _spread(percentiles: list[float] | None) -> Spread | None:
    return Spread(*map(round, percentiles)) if percentiles else None
