"""Starting a search, and ending it early. One whose work is all recorded ends by itself."""

from resources.db.connections import Connection
from resources.db.queries import load_queries
from tazzz_assets.search.sessions.model import PlatformState, Status
from tazzz_assets.search.sessions.store import has_answer, lock_open

QUERIES = load_queries(__file__)


def start_session(conn: Connection, session_id: int) -> bool:
    """Whether this call took it from the queue. Its time limit runs from now."""
    for change in lock_open(conn, [session_id]):
        if change.session.status is Status.QUEUED and not change.session.is_overdue:
            conn.execute(QUERIES["start"], {"id": session_id})
            change.session.status = Status.RUNNING
            for progress in change.session.progress.values():
                if progress.state is PlatformState.WAITING:
                    progress.state = PlatformState.PAGING
            change.save()
            return True
    return False


def cancel_session(conn: Connection, session_id: int, reason: str = "Cancelled.") -> bool:
    return _end(conn, session_id, Status.CANCELLED, reason, PlatformState.CANCELLED)


def fail_session(conn: Connection, session_id: int, reason: str) -> bool:
    return _end(conn, session_id, Status.FAILED, reason, PlatformState.FAILED)


def expire_sessions(conn: Connection, session_ids: list[int] | None = None) -> list[int]:
    """Ends those past their deadline, and returns their ids. It waits for no lock."""
    changes = lock_open(conn, [each for (each,) in conn.execute(QUERIES["overdue"], {"ids": session_ids})])
    for change in changes:
        if change.session.status is Status.QUEUED:
            change.end(Status.FAILED, "The search waited too long for its turn.", PlatformState.TIMED_OUT)
        else:
            status = Status.DONE if has_answer(change.session) else Status.FAILED
            change.end(status, "The search reached its time limit.", PlatformState.TIMED_OUT)
        change.save()
    return [change.session.id for change in changes]


def _end(conn: Connection, session_id: int, status: Status, reason: str, unfinished: PlatformState) -> bool:
    for change in lock_open(conn, [session_id]):
        change.end(status, reason, unfinished)
        change.save()
        return True
    return False
