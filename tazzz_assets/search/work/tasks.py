"""The durable queue of cars whose details are wanted, and the notices that wake the workers."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple, Self

from psycopg.sql import SQL

from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_value, fetch_values, load_queries
from resources.db.queue import Queue, QueueClaim
from resources.settings import Settings
from tazzz_assets.platforms.adapter import Advert
from tazzz_assets.search.fetching.state import live_platforms
from tazzz_assets.search.sessions.model import PRIORITIES, Origin
from tazzz_assets.search.work.saving import BACKOFF_SECONDS, FETCH_ATTEMPTS

QUERIES = load_queries(__file__)
BACKGROUND = PRIORITIES[Origin.BACKGROUND]
# In `legacy` mode or without the global pool, a search fetches so many cars of a platform at once.
DETAILS_PER_SEARCH = 8
DETAILS = Queue(
    "search_detail_tasks",
    SQL("priority, turn, id"),
    QUERIES["detail_columns"],
    lease_seconds=6.0,  # A visitor waits this long for what a killed worker held.
    max_attempts=FETCH_ATTEMPTS,
    first_backoff_seconds=BACKOFF_SECONDS,
    deletes_finished=True,
)


class DetailTask(NamedTuple):
    car_id: int
    platform: str
    priority: int
    advert: Advert | None  # It is None if the car has been deleted.

    @classmethod
    def of(cls, car_id: int, row: Any) -> Self:
        return cls(car_id, row.platform, row.priority, row.advert and Advert(**row.advert))


def waiting_priorities(conn: Connection) -> dict[str, int]:
    """Returns the most urgent priority that waits for each platform."""
    return dict(conn.execute(QUERIES["waiting_priorities"], prepare=False).fetchall())


def lost_claims(conn: Connection, claims: Collection[QueueClaim]) -> list[QueueClaim]:
    """Returns the claims whose task nobody wants any longer, or another worker has taken over."""
    parameters = {"ids": [claim.id for claim in claims]}
    tokens = set(fetch_values(conn, QUERIES["still_held"], parameters, prepare=False))
    return [claim for claim in claims if claim.token not in tokens]


def queue_awaited_details(conn: Connection, settings: Settings, session_ids: Iterable[int]) -> int:
    """Queues the cars that these searches await and that have no task, and returns how many.

    Without the global pool only a search's share has tasks, so call it again as those end.
    """
    share = None if settings.global_detail_pool else DETAILS_PER_SEARCH
    parameters = {"ids": list(session_ids), "share": share}
    return conn.execute(QUERIES["queue_awaited"], parameters, prepare=False).rowcount


def queue_rechecks(conn: Connection, car_ids: Sequence[int]) -> int:
    """Queues these cars in this order, after every visitor's, and returns how many.

    `car_checks` gets the outcome. Generated cars, and those of a platform that cannot be asked, are left out.
    """
    parameters = {"car_ids": list(car_ids), "platforms": live_platforms(), "priority": BACKGROUND}
    queued_count = conn.execute(QUERIES["queue_rechecks"], parameters).rowcount
    if queued_count:
        wake_workers(conn)
    return queued_count


def count_rechecks(conn: Connection) -> int:
    """Returns how many rechecks are queued or under way."""
    return int(fetch_value(conn, QUERIES["count_rechecks"]))


def drop_unwanted_tasks(conn: Connection) -> None:
    """Drops the tasks that no search awaits. A worker that sees its task gone stops the request."""
    conn.execute(QUERIES["drop_unwanted"], prepare=False)


def take_parked_tasks(conn: Connection) -> list[DetailTask]:
    """Removes and returns the tasks that have lost too many workers."""
    rows = fetch_rows(conn, QUERIES["take_parked"])
    return [DetailTask(row.id, row.platform, row.priority, None) for row in rows]


def legacy_tasks(conn: Connection, session_id: int) -> list[DetailTask] | None:
    """Returns the search's share of each legacy platform's cars, or None once no more can come."""
    parameters = {"id": session_id, "share": DETAILS_PER_SEARCH}
    is_paging = fetch_value(conn, QUERIES["is_legacy_paging"], parameters)
    rows = fetch_rows(conn, QUERIES["legacy_awaited"], parameters)
    return [DetailTask.of(row.car_id, row) for row in rows] if rows or is_paging else None


def listen_for_work(conn: Connection) -> None:
    conn.execute("LISTEN search_work")


def wake_workers(conn: Connection) -> None:
    conn.execute("NOTIFY search_work")


def is_woken(conn: Connection) -> bool:
    """Takes the notices that have come, without waiting, and returns whether there were any."""
    return bool(list(conn.notifies(timeout=0)))
