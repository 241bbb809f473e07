"""Decides which waiting searches start. A search holds its weight exactly while its status is `running`."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from psycopg.rows import class_row

from resources.capacity import Capacity, measure_capacity
from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.settings import Settings
from resources.settings.search import LEGACY_SLOTS
from tazzz_assets.search.sessions.store import start_session
from tazzz_assets.search.work.tasks import BACKGROUND

QUERIES = load_queries(__file__)
# The live guard does not yet see the memory of a search that is younger than this.
GROWING_SECONDS = 10
# The first searches of a burst start their runs while the rest are still being admitted.
MAX_ADMITTED_AT_ONCE = 10


class OpenSearch(NamedTuple):
    id: int
    is_running: bool
    priority: int
    is_growing: bool
    platforms: Sequence[str]
    needs_slot: bool  # One of its platforms is in legacy mode.


def admit_searches(conn: Connection, settings: Settings, capacity: Capacity | None = None) -> list[int]:
    """Starts the searches that fit, and returns their ids. Call it in a transaction, until it admits none."""
    if conn.execute(QUERIES["any_queued"]).fetchone() is None:
        return []
    lock_admission(conn)
    chosen = list(_fitting_ids(open_searches(conn), settings, capacity or measure_capacity(settings)))
    return [each for each in sorted(chosen[:MAX_ADMITTED_AT_ONCE]) if start_session(conn, each)]


def open_searches(conn: Connection) -> list[OpenSearch]:
    """Returns the running and the queued searches, in the order of the queue."""
    cursor = conn.cursor(row_factory=class_row(OpenSearch))
    return cursor.execute(QUERIES["open_searches"], {"growing_seconds": GROWING_SECONDS}).fetchall()


def _fitting_ids(searches: Sequence[OpenSearch], settings: Settings, capacity: Capacity) -> Iterator[int]:
    """Yields the searches that fit, in order. Only one that waits for a legacy slot can be overtaken."""
    weights_mb = {search.id: settings.search_weight_mb(search.platforms) for search in searches}
    running = [search for search in searches if search.is_running]
    room_mb = min(
        capacity.room_mb(sum(weights_mb[search.id] for search in running)),
        capacity.headroom_mb - sum(weights_mb[search.id] for search in running if search.is_growing),
    )
    free_places = (settings.max_concurrent_searches or len(searches)) - len(running)
    free_slots = LEGACY_SLOTS - sum(search.needs_slot for search in running)
    is_visitor_waiting = False
    for search in (each for each in searches if not each.is_running):
        if search.priority >= BACKGROUND and is_visitor_waiting:
            return
        if search.needs_slot and free_slots <= 0:
            is_visitor_waiting |= search.priority < BACKGROUND
            continue
        if free_places <= 0 or weights_mb[search.id] > room_mb:
            return
        room_mb -= weights_mb[search.id]
        free_places -= 1
        free_slots -= search.needs_slot
        yield search.id


def lock_admission(conn: Connection) -> None:
    """Locks admission until the end of the caller's transaction."""
    conn.execute(QUERIES["lock"])
