"""Fetches a car's details, and saves them for every search that waits, in either dispatch mode."""

from collections.abc import Sequence
from threading import Event
from typing import NamedTuple

from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_values, load_queries
from resources.db.queue import QueueClaim
from resources.logs import get_logger
from resources.settings import Settings
from tazzz_assets.ingest.saving.save import save_listings, set_status
from tazzz_assets.ingest.saving.sightings import key_of
from tazzz_assets.listings.codes import Status
from tazzz_assets.listings.model import Listing
from tazzz_assets.listings.storage import lock_rows
from tazzz_assets.platforms.adapter import Advert
from tazzz_assets.search.fetching.errors import Gone
from tazzz_assets.search.fetching.gateway import Gateway, Priority
from tazzz_assets.search.fetching.listings import fetch_details
from tazzz_assets.search.fetching.proxies import Borrow
from tazzz_assets.search.sessions.model import PlatformState
from tazzz_assets.search.sessions.results import DetailOutcome, end_platform, record_details
from tazzz_assets.search.sessions.store import lock_open
from tazzz_assets.search.work.saving import UNSAVED, FetchFailure, commit_patiently
from tazzz_assets.search.work.tasks import BACKGROUND, DETAILS, DetailTask, queue_awaited_details

QUERIES = load_queries(__file__)
# A site that throttles says so of cars on sale. The car stays until a later recheck confirms it.
MISSING = FetchFailure("The platform says that the advert is gone, which is not confirmed yet.")


class DetailAnswer(NamedTuple):
    task: DetailTask
    listings: Sequence[Listing] = ()  # With neither these nor a failure, the car is known to be gone.
    failure: FetchFailure | None = None
    claim: QueueClaim | None = None  # Legacy mode has no queue.

    @property
    def is_missing(self) -> bool:
        return self.failure == MISSING

    @property
    def outcome(self) -> DetailOutcome:
        if self.failure:
            return DetailOutcome.FAILED
        # A copy's row can hide which car it is. That car is saved, and the one made from the row goes.
        source_ids = {listing.source_id for listing in self.listings}
        is_same_car = self.task.advert is not None and self.task.advert.source_id in source_ids
        return DetailOutcome.FETCHED if is_same_car else DetailOutcome.GONE


def fetch_car(gateway: Gateway, task: DetailTask, cancel: Event) -> DetailAnswer:
    if task.advert is None:
        return DetailAnswer(task)
    priority = Priority.BACKGROUND if task.priority >= BACKGROUND else Priority.DETAIL
    try:
        listings = fetch_details(
            gateway, task.platform, task.advert, cancel=cancel, priority=priority
        ).listings
    except Gone:
        return DetailAnswer(task, failure=MISSING)
    except Exception as error:
        return DetailAnswer(task, failure=FetchFailure.of(error))
    return DetailAnswer(task, listings, None if listings else FetchFailure("The advert could not be read."))


def commit_details(
    borrow: Borrow, settings: Settings, stopping: Event, answers: Sequence[DetailAnswer]
) -> None:
    """Commits a batch of answers. An answer that cannot be saved fails alone."""
    try:
        commit_patiently(borrow, stopping, lambda conn: save_details(conn, settings, answers))
    except Exception:
        if stopping.is_set():
            raise
        if len(answers) > 1:
            for answer in answers:
                commit_details(borrow, settings, stopping, [answer])
        else:
            get_logger().exception("search_save_failed")
            failed = [answers[0]._replace(listings=(), failure=UNSAVED)]
            commit_patiently(borrow, stopping, lambda conn: save_details(conn, settings, failed))


def save_details(conn: Connection, settings: Settings, answers: Sequence[DetailAnswer]) -> None:
    """Saves the answers in the caller's transaction. A lost claim writes nothing.

    The cars are locked first. So a search that finds one of them meanwhile either is among those that wait,
    or sees that the details are fresh.
    """
    keys = {(each.task.platform, each.task.advert.source_id) for each in answers if each.task.advert}
    lock_rows(conn, list(keys | {key_of(listing) for each in answers for listing in each.listings}))
    answers = _settle_claims(conn, answers)
    if listings := [listing for answer in answers for listing in answer.listings]:
        save_listings(conn, listings)
        answers = _follow_renames(conn, answers)
    outcomes = {answer.task.car_id: answer.outcome for answer in answers}
    if gone_ids := [car_id for car_id, outcome in outcomes.items() if outcome is DetailOutcome.GONE]:
        set_status(conn, fetch_values(conn, QUERIES["still_active"], {"car_ids": gone_ids}), Status.REMOVED)
    checks = {"car_ids": list(outcomes), "outcomes": [outcome.value for outcome in outcomes.values()]}
    conn.execute(QUERIES["note_checks"], {**checks, "fresh_seconds": settings.detail_fresh_minutes * 60})
    _note_missing(conn, answers)
    _update_sessions(conn, settings, answers)


def _note_missing(conn: Connection, answers: Sequence[DetailAnswer]) -> None:
    missing_ids = [each.task.car_id for each in answers if each.is_missing]
    settled_ids = [each.task.car_id for each in answers if not each.failure]
    conn.execute(QUERIES["note_missing"], {"missing_ids": missing_ids, "settled_ids": settled_ids})


def _settle_claims(conn: Connection, answers: Sequence[DetailAnswer]) -> list[DetailAnswer]:
    """Returns the answers to save: not those to be tried again, nor those that another worker took over."""
    final = []
    for answer in answers:
        claim, failure = answer.claim, answer.failure
        if claim and failure and not failure.is_final and claim.attempts + 1 < DETAILS.max_attempts:
            DETAILS.fail(conn, claim, failure.reason)
        else:
            final.append(answer)
    held_ids = DETAILS.finish(conn, [answer.claim for answer in final if answer.claim])
    return [answer for answer in final if answer.claim is None or answer.claim.id in held_ids]


def _follow_renames(conn: Connection, answers: Sequence[DetailAnswer]) -> list[DetailAnswer]:
    """Returns the answers with their cars' current ids. A car copied under its advert's id takes its own."""
    car_ids = [each.task.car_id for each in answers if each.listings and each.outcome is DetailOutcome.GONE]
    rows = fetch_rows(conn, QUERIES["source_ids"], {"car_ids": car_ids}) if car_ids else []
    adverts = {row.id: Advert(row.source_id) for row in rows}
    return [
        each._replace(task=each.task._replace(advert=adverts.get(each.task.car_id, each.task.advert)))
        for each in answers
    ]


def _update_sessions(conn: Connection, settings: Settings, answers: Sequence[DetailAnswer]) -> None:
    by_car = {answer.task.car_id: answer for answer in answers}
    awaiting = fetch_rows(conn, QUERIES["awaiting"], {"car_ids": list(by_car)})
    session_ids = {row.session_id for row in awaiting}
    outcomes = {by_car[row.car_id].outcome for row in awaiting}
    # Several passes over the sessions must not each take its own locks.
    if outcomes - {DetailOutcome.FETCHED}:
        lock_open(conn, session_ids)
    closures = {
        (row.session_id, row.platform): failure
        for row in awaiting
        if (failure := by_car[row.car_id].failure) and failure.state is not PlatformState.FAILED
    }
    for (session_id, platform), failure in closures.items():
        end_platform(conn, session_id, platform, failure.state, failure.reason)
    for outcome in outcomes:
        record_details(conn, [car_id for car_id, each in by_car.items() if each.outcome is outcome], outcome)
    if not settings.global_detail_pool:
        queue_awaited_details(conn, settings, session_ids)
