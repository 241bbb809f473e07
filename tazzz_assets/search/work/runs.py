"""Which Dagster run carries which search. A run keeps no state of its own, so another can take over."""

from collections.abc import Iterable
from typing import NamedTuple
from uuid import uuid4

from resources.db.connections import Connection
from resources.db.leases import renew_leases
from resources.db.queries import load_queries
from tazzz_assets.search.sessions.model import Session
from tazzz_assets.search.sessions.store import cancel_session, fail_session, read_session
from tazzz_assets.search.work.admission import lock_admission

QUERIES = load_queries(__file__)
JOB_NAME = "live_search"
SEARCH_KIND = "search"
# The internal number, never the id that opens a search's results.
SESSION_TAG = "tazzz/search"
MAX_RUNS = 5


class NewRun(NamedTuple):
    session: Session
    run_id: str
    dead_run_id: str | None


def assign_runs(conn: Connection) -> list[NewRun]:
    """A leased run id for each running search that has no live run. The caller commits, then starts them."""
    if conn.execute(QUERIES["without_a_live_run"]).fetchone() is None:
        return []
    lock_admission(conn)
    runs = []
    for (session_id,) in conn.execute(QUERIES["without_a_live_run"]).fetchall():
        run_id = str(uuid4())
        run_number, dead_run_id = assign_run(conn, session_id, run_id)
        if run_number > MAX_RUNS:
            fail_session(conn, session_id, f"Its run died {MAX_RUNS} times.")
        else:
            runs.append(NewRun(read_session(conn, session_id), run_id, dead_run_id))
    renew_leases(conn, [run.run_id for run in runs], SEARCH_KIND)
    return runs


def assign_run(conn: Connection, session_id: int, run_id: str) -> tuple[int, str | None]:
    """Returns how many runs the search has now had, and the one before."""
    ((run_number, earlier),) = conn.execute(
        QUERIES["assign"], {"id": session_id, "run_id": run_id}
    ).fetchall()
    return run_number, earlier


def sessions_of_runs(conn: Connection, run_ids: Iterable[str]) -> dict[str, int]:
    """Without the runs that have been replaced."""
    return dict(conn.execute(QUERIES["sessions_of_runs"], {"run_ids": list(run_ids)}).fetchall())


def cancel_search_of_run(conn: Connection, run_id: str) -> None:
    for session_id in sessions_of_runs(conn, [run_id]).values():
        cancel_session(conn, session_id, "Cancelled by the operator.")
