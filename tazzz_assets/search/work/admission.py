"""Which waiting searches may start. A search holds its weight exactly while its status is `running`."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from resources.capacity import Capacity, measure_capacity
from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.settings import Settings
from tazzz_assets.search.sessions.store import start_session
from tazzz_assets.search.work.paging import queue_first_pages
from tazzz_assets.search.work.tasks import BACKGROUND

QUERIES = load_queries(__file__)
# For this long a new search's memory is not yet seen by the live guard.
GROWING_SECONDS = 10
# So that the first of a burst are fetching while the rest are still being admitted.
MAX_ADMITTED_AT_ONCE = 10


class OpenSearch(NamedTuple):
    id: int
    is_running: bool
    priority: int
    is_growing: bool
    platforms: Sequence[str]
    needs_slot: bool  # Some platform of it is in legacy mode.


def admit_searches(conn: Connection, settings: Settings, capacity: Capacity | None = None) -> list[int]:
    """Starts those that fit, and queues their first pages. Call it in a transaction, until it admits none."""
    if conn.execute(QUERIES["any_queued"]).fetchone() is None:
        return []
    lock_admission(conn)
    rows = conn.execute(QUERIES["open_searches"], {"growing_seconds": GROWING_SECONDS})
    searches = [OpenSearch(*row) for row in rows]
    chosen = list(_those_that_fit(searches, settings, capacity or measure_capacity(settings)))
    admitted = [each for each in sorted(chosen[:MAX_ADMITTED_AT_ONCE]) if start_session(conn, each)]
    queue_first_pages(conn, admitted)
    return admitted


def _those_that_fit(searches: Sequence[OpenSearch], settings: Settings, capacity: Capacity) -> Iterator[int]:
    """No light search overtakes a heavy one. Only one that waits for a legacy slot can be passed."""
    weights_mb = {search.id: settings.search_weight_mb(search.platforms) for search in searches}
    running = [search for search in searches if search.is_running]
    room_mb = min(
        capacity.room_mb(sum(weights_mb[search.id] for search in running)),
        capacity.headroom_mb - sum(weights_mb[search.id] for search in running if search.is_growing),
    )
    free_places = (settings.max_concurrent_searches or len(searches)) - len(running)
    free_slots = settings.search_legacy_slots - sum(search.needs_slot for search in running)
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
    """Until the end of the caller's transaction."""
    conn.execute(QUERIES["lock"])
