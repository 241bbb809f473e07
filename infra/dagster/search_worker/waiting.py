"""Waits for a search from a command, with a search worker of its own if none is running."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from resources.db.connections import Connection
from resources.db.queries import fetch_value, load_queries, table_exists
from resources.errors import OperatorError
from tazzz_assets.search.sessions.model import Session
from tazzz_assets.search.sessions.store import expire_sessions, read_session

QUERIES = load_queries(__file__)
POLL_SECONDS = 0.2
# A worker admits a search at once, unless it is busy with others.
UNATTENDED_MS = 2000
WIND_UP_SECONDS = 30


def wait_for_search(conn: Connection, session_id: int, show: Callable[[str], None]) -> Session:
    """Returns the search once it has ended. `conn` is in autocommit mode."""
    worker: subprocess.Popen[bytes] | None = None
    with ExitStack() as stack:
        while (session := read_session(conn, session_id)).is_open:
            show(f"{session.status}: {sum(each.found_count for each in session.progress.values()):,} cars")
            if session.is_overdue:
                with conn.transaction():
                    expire_sessions(conn)
            elif worker is None and _is_unattended(conn, session):
                worker = stack.enter_context(_own_worker())
            elif worker and worker.poll() is not None:
                raise OperatorError(
                    "The search worker ended; `python -m infra.dagster.search_worker` shows why."
                )
            time.sleep(POLL_SECONDS)
        ends_at = time.monotonic() + WIND_UP_SECONDS
        while worker and time.monotonic() < ends_at and _has_unfinished_run(conn, session_id):
            time.sleep(POLL_SECONDS)
    return session


def _is_unattended(conn: Connection, session: Session) -> bool:
    return session.age_ms > UNATTENDED_MS and not fetch_value(conn, QUERIES["is_attended"])


def _has_unfinished_run(conn: Connection, session_id: int) -> bool:
    # A search may end before its worker has made Dagster's tables.
    is_prepared = table_exists(conn, "tazzz_dagster.runs")
    return is_prepared and fetch_value(conn, QUERIES["has_unfinished_run"], {"id": session_id})


@contextmanager
def _own_worker() -> Iterator[subprocess.Popen[bytes]]:
    command, nowhere = [sys.executable, "-P", "-m", "infra.dagster.search_worker"], subprocess.DEVNULL
    with subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere) as worker:
        try:
            yield worker
        finally:
            worker.terminate()
