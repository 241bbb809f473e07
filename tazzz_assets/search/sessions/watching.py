"""The statements and selections by which the API follows a search. The caller runs them."""

from typing import NamedTuple

from resources.db.queries import load_queries
from tazzz_assets.cards.read.selection import Selection, select_cars

QUERIES = load_queries(__file__)
CURSORS_BY_IDS = QUERIES["cursors"].format(condition=QUERIES["by_ids"])
CURSOR_BY_KEY = QUERIES["cursors"].format(condition=QUERIES["by_key"])
EVENTS_AFTER = QUERIES["events"]


class SessionCursor(NamedTuple):
    """A search's current position. While it stays the same, a stream has nothing to send."""

    session_id: int
    last_event: int
    queue_place: int | None
    is_open: bool
    is_overdue: bool
    is_pruned: bool


def select_results(session_id: int) -> Selection:
    sql = f"""{select_cars("result.position")} JOIN search_results AS result ON result.car_id = car.id
        WHERE result.session_id = %(session_id)s AND result.stage IN ('stored', 'basic', 'full')
          AND car.status = 'active'"""
    return Selection(sql, {"session_id": session_id})
