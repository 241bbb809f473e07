"""The two durable queues of live search: a search's next page on a platform, and a car's details."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import msgspec
from psycopg.sql import SQL, Identifier

from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.db.queue import Claim, Queue
from resources.settings import Settings
from tazzz_assets.platforms.adapter import Advert, SearchTerms
from tazzz_assets.platforms.registry import REGISTRY
from tazzz_assets.search.fetching.gateway import Priority
from tazzz_assets.search.sessions.model import PRIORITIES, Origin

QUERIES = load_queries(__file__)
BACKGROUND = PRIORITIES[Origin.BACKGROUND]
# Short, because a visitor waits this long for what a killed worker held.
LEASE_SECONDS = 6.0


def _queue(table: str, order: SQL, columns: SQL, *, deletes_finished: bool) -> Queue:
    """Two attempts are enough, since the HTTP client makes several in each."""
    return Queue(
        table,
        order,
        columns,
        lease_seconds=LEASE_SECONDS,
        max_attempts=2,
        first_backoff_seconds=1,
        deletes_finished=deletes_finished,
    )


PAGES = _queue(
    "search_page_tasks", SQL("priority, pages_done, id"), QUERIES["page_columns"], deletes_finished=False
)
DETAILS = _queue(
    "search_detail_tasks", SQL("priority, turn, id"), QUERIES["detail_columns"], deletes_finished=True
)


class NextPage(NamedTuple):
    terms: SearchTerms
    number: int


class PageTask(NamedTuple):
    session_id: int
    platform: str
    priority: int
    pages_done: int
    line: list[NextPage]

    @classmethod
    def of(cls, claim: Claim) -> "PageTask":
        session_id, platform, priority, pages_done, line = claim.row
        return cls(session_id, platform, priority, pages_done, msgspec.json.decode(line, type=list[NextPage]))


class DetailTask(NamedTuple):
    car_id: int
    platform: str
    priority: int
    advert: Advert | None  # None if the car has been deleted.

    @classmethod
    def of(cls, claim: Claim) -> "DetailTask":
        platform, priority, advert = claim.row
        return cls(claim.id, platform, priority, advert and Advert(*msgspec.json.decode(advert)))

    @property
    def request_priority(self) -> Priority:
        return Priority.BACKGROUND if self.priority >= BACKGROUND else Priority.DETAIL


def lanes_with_work(conn: Connection, queue: Queue) -> dict[str, int]:
    """The most urgent priority that waits for each platform."""
    statement = QUERIES["lanes_with_work"].format(table=Identifier(queue.table))
    return dict(conn.execute(statement, prepare=False).fetchall())


def lost_claims(conn: Connection, claims: Collection[Claim]) -> list[Claim]:
    """Those whose task nobody wants any longer, or another worker has taken over."""
    rows = conn.execute(QUERIES["still_held"], {"ids": [claim.id for claim in claims]}, prepare=False)
    tokens = {token for (token,) in rows}
    return [claim for claim in claims if claim.token not in tokens]


def queue_awaited_details(conn: Connection, settings: Settings, session_ids: Iterable[int]) -> int:
    """Safe to repeat. Without the global pool only a session's share has tasks, so repeat it as they end."""
    share = None if settings.global_detail_pool else settings.details_per_search
    parameters = {"ids": list(session_ids), "share": share}
    return conn.execute(QUERIES["queue_awaited"], parameters, prepare=False).rowcount


def queue_rechecks(conn: Connection, car_ids: Sequence[int]) -> int:
    """Has these cars' details fetched in this order, after every visitor's. Returns how many were queued.

    `car_checks` gets the outcome. Generated cars, and those of a platform that cannot be asked, are left out.
    """
    platforms = [adapter.code for adapter in REGISTRY if adapter.protocol]
    parameters = {"car_ids": list(car_ids), "platforms": platforms, "priority": BACKGROUND}
    queued_count = conn.execute(QUERIES["queue_rechecks"], parameters).rowcount
    if queued_count:
        wake_workers(conn, [0])
    return queued_count


def count_rechecks(conn: Connection) -> int:
    """How many are queued or under way."""
    return int(conn.execute(QUERIES["count_rechecks"]).fetchall()[0][0])


def listen_for_work(conn: Connection) -> None:
    conn.execute(QUERIES["listen"])


def wake_workers(conn: Connection, session_ids: Iterable[int]) -> None:
    conn.execute(QUERIES["wake"], {"ids": list(session_ids)})


def woken_for(conn: Connection) -> set[int]:
    """The sessions named by the notices that have come. It does not wait."""
    return {int(notice.payload) for notice in conn.notifies(timeout=0) if notice.payload.isdecimal()}
