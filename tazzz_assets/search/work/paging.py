"""A platform's pages: queueing them, fetching one, and saving its cars as results."""

from collections.abc import Iterable, Sequence
from threading import Event
from typing import NamedTuple

import msgspec

from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.db.queue import Claim
from resources.settings import Settings
from tazzz_assets.ingest.save import save_listings
from tazzz_assets.ingest.sightings import key_of
from tazzz_assets.listings.model import Listing
from tazzz_assets.listings.storage import CarKey, key_arrays
from tazzz_assets.search.fetching.gateway import Gateway, Priority
from tazzz_assets.search.fetching.listings import FetchedPage, fetch_page
from tazzz_assets.search.fetching.terms import search_terms
from tazzz_assets.search.sessions.model import PRIORITIES, PlatformState
from tazzz_assets.search.sessions.results import DetailOutcome, end_platform, record_details, record_page
from tazzz_assets.search.sessions.store import read_sessions
from tazzz_assets.search.work.failures import Failure
from tazzz_assets.search.work.tasks import (
    BACKGROUND,
    PAGES,
    NextPage,
    PageTask,
    queue_awaited_details,
    wake_workers,
)

QUERIES = load_queries(__file__)
PREVIEW_CARS = 2


class PageAnswer(NamedTuple):
    claim: Claim
    task: PageTask
    page: FetchedPage | Failure
    # The first cars of a first page are saved ahead of everything else, so that in a burst all see a card.
    is_preview: bool = False

    @property
    def listings(self) -> Sequence[Listing]:
        if isinstance(self.page, Failure):
            return []
        return self.page.listings[:PREVIEW_CARS] if self.is_preview else self.page.listings


class _KnownCar(NamedTuple):
    id: int
    advert_ids: list[str]
    recent_outcome: str | None


def queue_first_pages(conn: Connection, session_ids: Sequence[int]) -> None:
    for session in read_sessions(conn, session_ids):
        for platform in [code for code, progress in session.progress.items() if progress.wants_pages]:
            try:
                line = [NextPage(terms, 1) for terms in search_terms(conn, platform, session.filters)]
            except Exception as error:  # One search's filters must not stop the admission of all.
                end_platform(conn, session.id, platform, PlatformState.FAILED, Failure.of(error).reason)
                continue
            if line:
                row = (session.id, platform, PRIORITIES[session.origin], msgspec.json.encode(line).decode())
                conn.execute(QUERIES["queue_first_page"], row)
            else:
                end_platform(conn, session.id, platform, PlatformState.DONE)


def queue_next_page(conn: Connection, session_id: int, platform: str, pages_done: int) -> None:
    """The page after `pages_done`. Asking twice asks once."""
    parameters = {"id": session_id, "platform": platform, "pages_done": pages_done}
    if conn.execute(QUERIES["queue_next_page"], parameters).rowcount:
        wake_workers(conn, [0])


def resting_pages(conn: Connection, session_ids: Iterable[int]) -> dict[tuple[int, str], int]:
    """By session and platform, how many pages are saved, where no further one is on its way."""
    rows = conn.execute(QUERIES["resting"], {"ids": list(session_ids)}, prepare=False)
    return {(session_id, platform): pages_done for session_id, platform, pages_done in rows}


def fetch_next_page(gateway: Gateway, task: PageTask, cancel: Event) -> FetchedPage | Failure:
    terms, number = task.line[0]
    priority = Priority.BACKGROUND if task.priority >= BACKGROUND else Priority.PAGE
    try:
        return fetch_page(gateway, task.platform, terms, number, cancel=cancel, priority=priority)
    except Exception as error:
        return Failure.of(error)


def save_pages(conn: Connection, settings: Settings, answers: Sequence[PageAnswer]) -> None:
    """Cars, cards, results and detail tasks, in the caller's transaction. A lost claim writes nothing."""
    held = sorted((each for each in answers if _settle_claim(conn, each)), key=lambda each: each.task[:2])
    listings = [listing for answer in held for listing in answer.listings]
    cars = _known_cars(conn, settings, listings)
    # A platform's lists lag behind its adverts, and must not bring back a car that was just found gone.
    listings = [each for each in listings if not _is_known_gone(each, cars.get(key_of(each)))]
    if listings:
        save_listings(conn, listings)
    cars = _known_cars(conn, settings, listings)
    fresh_ids = {car.id for car in cars.values() if car.recent_outcome == DetailOutcome.FETCHED}
    for answer in held:
        car_ids = [cars[key].id for key in map(key_of, answer.listings) if key in cars]
        if fresh := [each for each in _record(conn, settings, answer, car_ids) if each in fresh_ids]:
            record_details(conn, fresh, DetailOutcome.FRESH, session_ids=[answer.task.session_id])
    session_ids = {answer.task.session_id for answer in held}
    queue_awaited_details(conn, settings, session_ids)
    wake_workers(conn, session_ids)


def _settle_claim(conn: Connection, answer: PageAnswer) -> bool:
    """Whether the answer is to be recorded."""
    if isinstance(answer.page, Failure):
        return PAGES.fail(conn, answer.claim, answer.page.reason, is_final=answer.page.is_final) == "parked"
    return bool((PAGES.renew if answer.is_preview else PAGES.finish)(conn, [answer.claim]))


def _record(conn: Connection, settings: Settings, answer: PageAnswer, car_ids: Sequence[int]) -> list[int]:
    """Returns the new results."""
    task, page = answer.task, answer.page
    if isinstance(page, Failure):
        end_platform(conn, task.session_id, task.platform, page.state, page.reason)
        return []
    number = task.pages_done + 1
    if answer.is_preview:
        return record_page(
            conn, task.session_id, task.platform, number, car_ids, has_more=True, is_partial=True
        ).car_ids
    # Several makes or models take turns, and each gets its first page whatever the limit.
    asked, *line = task.line
    if page.has_more:
        line.append(NextPage(asked.terms, asked.number + 1))
    if number >= settings.search_max_pages:
        line = [each for each in line if each.number == 1]
    conn.execute(QUERIES["advance"], {"id": answer.claim.id, "line": msgspec.json.encode(line).decode()})
    return record_page(
        conn,
        task.session_id,
        task.platform,
        number,
        car_ids,
        has_more=bool(line),
        total_count=page.total if number == 1 and len(task.line) == 1 else None,
        rejected_count=len(page.rejected),
    ).car_ids


def _known_cars(conn: Connection, settings: Settings, listings: Sequence[Listing]) -> dict[CarKey, _KnownCar]:
    keys = key_arrays(list({key_of(listing) for listing in listings}))
    rows = conn.execute(QUERIES["known_cars"], {**keys, "fresh_seconds": settings.detail_fresh_minutes * 60})
    return {(row[0], row[1]): _KnownCar(*row[2:]) for row in rows}


def _is_known_gone(listing: Listing, car: _KnownCar | None) -> bool:
    if car is None or car.recent_outcome != DetailOutcome.GONE:
        return False
    return set(listing.advert_ids or ()) <= set(car.advert_ids)
