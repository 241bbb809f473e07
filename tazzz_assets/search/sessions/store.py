"""Reads, starts and ends sessions. Every change locks the session, edits it, and saves it with its events."""

from collections.abc import Iterable
from copy import deepcopy

import msgspec

from resources.db.connections import Connection
from resources.db.queries import fetch_values, load_queries, storable
from tazzz_assets.search.sessions.model import (
    DoneEvent,
    Event,
    ManifestEvent,
    PlatformProgress,
    PlatformState,
    SearchStatus,
    Session,
)

QUERIES = load_queries(__file__)
MAX_REASON_CHARS = 300


def decode_session(row_json: str) -> Session:
    session = msgspec.json.decode(row_json, type=Session)
    session.progress = dict(sorted(session.progress.items(), key=lambda pair: pair[1].platform_index))
    return session


def read_sessions(conn: Connection, session_ids: Iterable[int]) -> list[Session]:
    return list(map(decode_session, fetch_values(conn, QUERIES["read"], {"ids": list(session_ids)})))


def read_session(conn: Connection, session_id: int) -> Session:
    if sessions := read_sessions(conn, [session_id]):
        return sessions[0]
    raise LookupError(f"there is no search session {session_id}")


def stored_reason(reason: str | None) -> str | None:
    """Returns a reason that is short and storable, since it may quote a platform's reply."""
    return reason and storable(reason)[:MAX_REASON_CHARS]


class SessionChange:
    """An open session whose row this transaction holds."""

    def __init__(self, conn: Connection, session: Session) -> None:
        self.conn = conn
        self.session = session
        self.events: list[Event] = []
        self._before = deepcopy(session.progress)

    def manifest(self) -> ManifestEvent:
        return ManifestEvent(fetch_values(self.conn, QUERIES["manifest"], {"id": self.session.id}))

    def end(self, status: SearchStatus, reason: str | None, unfinished: PlatformState) -> None:
        self.session.status, self.session.reason = status, stored_reason(reason)
        for progress in self.session.progress.values():
            if progress.is_working:
                progress.state, progress.reason = unfinished, self.session.reason

    def save(self) -> None:
        """Writes the change. It also ends whatever has no work left, so no kill can fall before the end."""
        session = self.session
        for progress in session.progress.values():
            if progress.state is PlatformState.DETAILS and not progress.pending_count:
                _end_details(progress, session.age_ms)
        if session.is_open and not any(map(_has_work, session.progress.values())):
            self._conclude()
        changed = [each for code, each in session.progress.items() if each != self._before[code]]
        events = self.events + [each.as_event() for each in changed if self._is_news(each)]
        if not session.is_open:
            events.append(DoneEvent(session.status, session.reason))
        parameters = msgspec.structs.asdict(session) | {
            "status": session.status.value,
            "has_ended": not session.is_open,
            "progress": msgspec.json.encode(changed).decode(),
            "kinds": [event.kind for event in events],
            "data": [msgspec.json.encode(event).decode() for event in events],
        }
        self.conn.execute(QUERIES["save"], parameters)

    def _is_news(self, progress: PlatformProgress) -> bool:
        """Returns whether the platform needs an event. One detail does not, since its card has an event."""
        before = self._before[progress.platform]
        has_settled = before.pending_count and not _has_work(progress)
        return bool(has_settled) or (progress.state, progress.next_page) != (before.state, before.next_page)

    def _conclude(self) -> None:
        session = self.session
        if _has_answer(session):
            session.status, session.all_details_ms = SearchStatus.DONE, session.age_ms
        elif session.last_event:
            session.status, session.reason = SearchStatus.FAILED, "No platform answered."
        else:  # It is only being created.
            session.status, session.reason = SearchStatus.DONE, "No platform could be searched live."


def lock_open(conn: Connection, session_ids: Iterable[int]) -> list[SessionChange]:
    """Locks the sessions that are open. A second statement reads them, to see what the last holder wrote."""
    locked = fetch_values(conn, QUERIES["lock"], {"ids": list(session_ids)})
    return [SessionChange(conn, session) for session in read_sessions(conn, locked)] if locked else []


def _has_answer(session: Session) -> bool:
    return any(
        each.found_count or each.next_page > 1 or each.all_pages_ms is not None
        for each in session.progress.values()
    )


def _end_details(progress: PlatformProgress, age_ms: int) -> None:
    if progress.failed_count and progress.failed_count == progress.found_count:
        progress.state, progress.reason = PlatformState.FAILED, "No car's details could be fetched."
    else:
        progress.state, progress.all_details_ms = PlatformState.DONE, age_ms


def _has_work(progress: PlatformProgress) -> bool:
    """Returns whether the platform has work left. One that failed on a later page may still await details."""
    return progress.is_working or progress.pending_count > 0


def start_session(conn: Connection, session_id: int) -> bool:
    """Starts a queued search, and returns whether this call did. Its time limit runs from now."""
    for change in lock_open(conn, [session_id]):
        if change.session.status is SearchStatus.QUEUED and not change.session.is_overdue:
            conn.execute(QUERIES["start"], {"id": session_id})
            change.session.status = SearchStatus.RUNNING
            for progress in change.session.progress.values():
                if progress.state is PlatformState.WAITING:
                    progress.state = PlatformState.PAGING
            change.save()
            return True
    return False


def cancel_session(conn: Connection, session_id: int, reason: str = "Cancelled.") -> bool:
    return _end(conn, session_id, SearchStatus.CANCELLED, reason, PlatformState.CANCELLED)


def fail_session(conn: Connection, session_id: int, reason: str) -> bool:
    return _end(conn, session_id, SearchStatus.FAILED, reason, PlatformState.FAILED)


def expire_sessions(conn: Connection, session_ids: list[int] | None = None) -> list[int]:
    """Ends the searches past their deadline, and returns their ids. It waits for no lock."""
    changes = lock_open(conn, fetch_values(conn, QUERIES["overdue"], {"ids": session_ids}))
    for change in changes:
        if change.session.status is SearchStatus.QUEUED:
            change.end(
                SearchStatus.FAILED, "The search waited too long in the queue.", PlatformState.TIMED_OUT
            )
        else:
            status = SearchStatus.DONE if _has_answer(change.session) else SearchStatus.FAILED
            change.end(status, "The search reached its time limit.", PlatformState.TIMED_OUT)
        change.save()
    return [change.session.id for change in changes]


def _end(
    conn: Connection, session_id: int, status: SearchStatus, reason: str, unfinished: PlatformState
) -> bool:
    for change in lock_open(conn, [session_id]):
        change.end(status, reason, unfinished)
        change.save()
        return True
    return False
