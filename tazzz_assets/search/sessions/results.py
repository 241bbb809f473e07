"""What the platforms answer. Call each in the transaction that saved the cars, after saving them."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from resources.database import Connection
from resources.queries import load_queries
from tazzz_assets.cards.selection import filter_conditions
from tazzz_assets.search.sessions.model import CardEvent, PlatformProgress, PlatformState, Stage, Withdrawal
from tazzz_assets.search.sessions.store import Change, lock_open, storable

QUERIES = load_queries(__file__)
_MAX_COUNT = 2**31 - 1


class Details(StrEnum):
    FETCHED = "fetched"
    FRESH = "fresh"  # Stored recently enough, so not fetched again.
    GONE = "gone"
    FAILED = "failed"  # The basic card stays.


class RecordedPage(NamedTuple):
    car_ids: list[int]  # The new results, each of which now awaits `record_details`.
    wants_more: bool  # Whether the platform's `next_page` should be fetched.


def record_page(
    conn: Connection,
    session_id: int,
    platform: str,
    page: int,
    car_ids: Sequence[int],
    *,
    has_more: bool,
    total_count: int | None = None,
    rejected_count: int = 0,
) -> RecordedPage:
    """Takes the page's cars in the platform's order, and leaves out those that contradict the filters."""
    for change in lock_open(conn, [session_id]):
        session, progress = change.session, change.session.progress[platform]
        if page != progress.next_page or not progress.wants_pages:
            return RecordedPage([], progress.wants_pages)
        found = _list_cars(change, progress, car_ids)
        progress.next_page += 1
        progress.rejected_count += rejected_count
        if total_count is not None:
            progress.total_count = min(max(total_count, 0), _MAX_COUNT)
        for owner, name in (
            (progress, "first_live_card_ms"),
            (session, "first_live_card_ms"),
            (session, "first_card_ms"),
        ):
            if found and getattr(owner, name) is None:
                setattr(owner, name, session.age_ms)
        if has_more and progress.found_count < progress.max_results:
            progress.state = PlatformState.PAGING
        else:
            progress.state, progress.all_pages_ms = PlatformState.DETAILS, session.age_ms
        change.save()
        return RecordedPage(found, progress.wants_pages)
    return RecordedPage([], False)


def end_platform(
    conn: Connection, session_id: int, platform: str, state: PlatformState, reason: str | None = None
) -> None:
    """No more pages will come. Visitors see the reason. The cars found so far still await their details."""
    for change in lock_open(conn, [session_id]):
        progress = change.session.progress[platform]
        if state is PlatformState.DONE and progress.wants_pages:
            progress.state, progress.all_pages_ms = PlatformState.DETAILS, change.session.age_ms
        elif state is not PlatformState.DONE and progress.is_working:
            progress.state = state
        else:
            return
        progress.reason = storable(reason)
        change.save()


def record_details(
    conn: Connection, car_ids: Sequence[int], outcome: Details, *, session_ids: Iterable[int] | None = None
) -> list[int]:
    """For the given sessions, else for all that await these cars. Returns the ids of those it changed."""
    if session_ids is None:
        session_ids = [each for (each,) in conn.execute(QUERIES["awaiting"], {"car_ids": list(car_ids)})]
    return [change.session.id for change in lock_open(conn, session_ids) if _settle(change, car_ids, outcome)]


def _list_cars(change: Change, progress: PlatformProgress, car_ids: Sequence[int]) -> list[int]:
    session = change.session
    parameters = {"id": session.id, "car_ids": list(car_ids)}
    known = {row[0]: row[1:3] for row in change.conn.execute(QUERIES["known"], parameters)}
    faults = _faults(change, car_ids, is_strict=False)
    cards = []
    for car_id in dict.fromkeys(car_ids):
        position, stage = known.get(car_id, (None, Stage.STORED))
        if stage != Stage.STORED:  # Pages shift as adverts come and go, so a car can be on two.
            continue
        if car_id in faults:
            if position is not None:
                cards.append(CardEvent(car_id, position, Stage.WITHDRAWN, faults[car_id]))
        elif progress.found_count < progress.max_results:
            # The platforms take turns, so the position depends on no other platform's answer.
            turn = progress.found_count * len(session.progress) + progress.platform_index
            cards.append(
                CardEvent(car_id, session.stored_count + turn if position is None else position, Stage.BASIC)
            )
            progress.found_count += 1
    if cards:
        parameters = {
            "id": session.id,
            "platform": progress.platform,
            "positions": [card.position for card in cards],
        }
        change.conn.execute(QUERIES["list"], parameters | _columns(cards))
        change.events += [change.manifest(), *cards]
    return [card.id for card in cards if card.stage is Stage.BASIC]


def _settle(change: Change, car_ids: Sequence[int], outcome: Details) -> bool:
    session = change.session
    rows = change.conn.execute(QUERIES["known"], {"id": session.id, "car_ids": list(car_ids)})
    awaited = [(car_id, position, platform) for car_id, position, _, platform, awaits in rows if awaits]
    if not awaited:
        return False
    if outcome is Details.GONE:
        faults = dict.fromkeys(car_ids, Withdrawal.GONE)
    else:
        faults = _faults(change, car_ids, is_strict=True)
    cards = []
    for car_id, position, platform in awaited:
        progress = session.progress[platform]
        if car_id in faults:
            cards.append(CardEvent(car_id, position, Stage.WITHDRAWN, faults[car_id]))
            progress.withdrawn_count += 1
        elif outcome is Details.FAILED:
            cards.append(CardEvent(car_id, position, Stage.BASIC))
            progress.failed_count += 1
        else:
            cards.append(CardEvent(car_id, position, Stage.FULL))
            progress.full_count += 1
    parameters = {"id": session.id, "is_fetched": outcome is Details.FETCHED}
    change.conn.execute(QUERIES["settle"], parameters | _columns(cards))
    change.events += [card for card in cards if card.stage is not Stage.BASIC]
    if any(card.stage is Stage.WITHDRAWN for card in cards):
        change.events.append(change.manifest())
    change.save()
    return True


def _faults(change: Change, car_ids: Sequence[int], *, is_strict: bool) -> dict[int, Withdrawal]:
    """A search page may lack what a filter asks about. Until the details are in, that is no mismatch."""
    conditions, parameters = filter_conditions(change.session.filters)
    statement = QUERIES["cars"].as_string().format(conditions=conditions)
    faults = dict.fromkeys(car_ids, Withdrawal.GONE)
    for car_id, is_active, matches in change.conn.execute(statement, parameters | {"car_ids": list(car_ids)}):
        if matches or (matches is None and not is_strict):
            del faults[car_id]
        elif is_active:
            faults[car_id] = Withdrawal.MISMATCH
    return faults


def _columns(cards: Sequence[CardEvent]) -> dict[str, object]:
    return {"car_ids": [card.id for card in cards], "stages": [card.stage.value for card in cards]}
