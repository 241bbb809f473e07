"""The operator's saved searches. Starting one opens a live search that comes after every visitor's."""

from datetime import datetime
from itertools import islice
from typing import Any

import msgspec
from msgspec import Struct
from psycopg.rows import class_row

from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.errors import OperatorError, UsageError
from resources.settings import Settings
from tazzz_assets.catalog.query import CarFilter, given_filters
from tazzz_assets.search.fetching.state import protocol_of
from tazzz_assets.search.sessions.creation import open_search, plan_platforms
from tazzz_assets.search.sessions.model import Origin, PlatformState

QUERIES = load_queries(__file__)
MAX_NAME_CHARS = 100
MIN_MINUTES, MAX_MINUTES = 5, 365 * 24 * 60
MAX_RESULTS = 1000
RETRY_MINUTES = 15
# Each open one holds a search's weight, which a visitor might need.
MAX_OPEN = 2


class SavedSearch(Struct):
    name: str
    filters: dict[str, Any]
    every_minutes: int
    max_results: int | None
    last_started_at: datetime | None
    last_session_id: int | None
    last_status: str | None
    last_reason: str | None
    last_found_count: int | None
    due_at: datetime
    is_due: bool
    is_open: bool

    @property
    def wanted(self) -> CarFilter:
        return msgspec.convert(self.filters, CarFilter)


def check_search(name: str, filters: CarFilter, every_minutes: int, max_results: int | None) -> None:
    if not (name.strip() and len(name) <= MAX_NAME_CHARS and name.isprintable()):
        raise UsageError(f"A name is 1 to {MAX_NAME_CHARS} printable characters.")
    if not MIN_MINUTES <= every_minutes <= MAX_MINUTES:
        raise UsageError(f"The interval must be from {MIN_MINUTES} minutes to 365 days.")
    if max_results is not None and not 1 <= max_results <= MAX_RESULTS:
        raise UsageError(f"The most results must be from 1 to {MAX_RESULTS:,}.")
    for platform in filters.platform:
        protocol_of(platform)


def save_search(
    conn: Connection, name: str, filters: CarFilter, every_minutes: int, max_results: int | None = None
) -> SavedSearch:
    """Saves a search, in place of any of the same name."""
    check_search(name, filters, every_minutes, max_results)
    given = msgspec.json.encode(given_filters(filters))
    options = {"every_minutes": every_minutes, "max_results": max_results}
    conn.execute(QUERIES["save"], {"name": name, "filters": given.decode(), **options})
    return find_saved(conn, name)


def list_saved(conn: Connection) -> list[SavedSearch]:
    cursor = conn.cursor(row_factory=class_row(SavedSearch))
    return cursor.execute(QUERIES["read"], {"retry_minutes": RETRY_MINUTES}).fetchall()


def find_saved(conn: Connection, name: str) -> SavedSearch:
    for search in list_saved(conn):
        if search.name == name:
            return search
    raise OperatorError(f"No search is saved as {name[:MAX_NAME_CHARS]!r}; see `tazzz search list`.")


def remove_saved(conn: Connection, name: str) -> None:
    conn.execute(QUERIES["remove"], {"name": find_saved(conn, name).name})


def can_be_asked(conn: Connection, settings: Settings, search: SavedSearch) -> bool:
    return any(plan.state is PlatformState.WAITING for plan in plan_platforms(conn, settings, search.wanted))


def start_saved(conn: Connection, settings: Settings, name: str) -> int:
    """Starts a saved search in the caller's transaction. Returns its session, which may be open already."""
    conn.execute(QUERIES["lock"])
    search = find_saved(conn, name)
    if search.is_open and search.last_session_id:
        return search.last_session_id
    if not can_be_asked(conn, settings, search):
        raise OperatorError(f"Every platform of {name!r} is off or suspended; see `tazzz platforms list`.")
    session = open_search(
        conn, settings, search.wanted, origin=Origin.BACKGROUND, max_results=search.max_results
    )
    conn.execute(QUERIES["note_start"], {"name": name, "session_id": session.id})
    return session.id


def startable_searches(conn: Connection, settings: Settings) -> list[str]:
    """Returns the names that may start now, the longest overdue first. One that cannot be asked stays due."""
    saved = sorted(list_saved(conn), key=lambda search: search.due_at)
    free_places = max(0, MAX_OPEN - sum(search.is_open for search in saved))
    due = (search for search in saved if search.is_due and not search.is_open)
    return list(islice((search.name for search in due if can_be_asked(conn, settings, search)), free_places))


def start_due(conn: Connection, settings: Settings) -> list[str]:
    """Starts the searches that may start now, in the caller's transaction, and returns their names."""
    conn.execute(QUERIES["lock"])
    names = startable_searches(conn, settings)
    for name in names:
        start_saved(conn, settings, name)
    return names
