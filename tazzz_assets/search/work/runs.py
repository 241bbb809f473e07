"""The Dagster run that carries a search: assigning one, and what its ops share.

A run keeps no state of its own, so another can take its search over.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from threading import Event, Thread
from typing import Any, NamedTuple, Self, TypeVar
from uuid import uuid4

from resources.cancelling import Cancelled, pause
from resources.db.connections import Connection, connect
from resources.db.leases import renew_leases
from resources.db.queries import fetch_rows, fetch_values, load_queries
from resources.settings import Settings
from tazzz_assets.catalog.query import CarFilter
from tazzz_assets.search.fetching.gateway import PageGateway
from tazzz_assets.search.sessions.creation import open_search
from tazzz_assets.search.sessions.model import Origin, SearchStatus, Session
from tazzz_assets.search.sessions.store import cancel_session, expire_sessions, fail_session, read_session
from tazzz_assets.search.work.admission import lock_admission
from tazzz_assets.search.work.saving import commit_patiently

QUERIES = load_queries(__file__)
LEASE_KIND = "search"
MAX_RUNS = 5
POLL_SECONDS = 0.5

Result = TypeVar("Result")


class AssignedRun(NamedTuple):
    session: Session
    run_id: str
    dead_run_id: str | None


class SearchRun:
    """What the ops of one run share: their search, the gateway, and brief use of the database.

    The worker gives its runs their session, and sets `ended`. A run launched from the UI calls `open`.
    """

    def __init__(
        self,
        url: str,
        settings: Settings,
        slot: AbstractContextManager[Any],
        session: Session | None = None,
        page_slot: AbstractContextManager[Any] | None = None,
    ) -> None:
        """`slot` is held for as long as a connection is. Saving a whole page takes `page_slot` first."""
        self.url, self.settings, self.page_slot = url, settings, page_slot or nullcontext()
        self.paging = Event()  # It is set when the first op begins to page.
        self.ended = Event()  # It is set when the search has ended, or the run must.
        self.gateway = PageGateway(url, settings, self.borrow)
        self._slot, self._session = slot, session

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.ended.set()
        self.gateway.close()

    @property
    def is_opened(self) -> bool:
        return self._session is not None

    @property
    def session(self) -> Session:
        """Returns the search as it was when it left the queue."""
        assert self._session is not None
        return self._session

    def open(self, run_id: str, filters: CarFilter) -> None:
        """Creates the operator's search for this run, and waits until it leaves the queue."""
        with self.borrow() as conn, conn.transaction():
            session_id = open_search(conn, self.settings, filters, origin=Origin.OPERATOR).id
            _assign_run(conn, session_id, run_id)
            self._session = read_session(conn, session_id)
        while self._session.status is SearchStatus.QUEUED:
            pause(POLL_SECONDS, self.ended)
            self._session = self.read()
        Thread(target=self._watch_for_end, name="watcher", daemon=True).start()

    def read(self) -> Session:
        """Returns the search as it is now. One that is overdue is ended first, in case no worker runs."""

        def read_current(conn: Connection) -> Session:
            session = read_session(conn, self.session.id)
            has_expired = session.is_overdue and expire_sessions(conn, [session.id])
            return read_session(conn, session.id) if has_expired else session

        return self.commit(read_current)

    def commit(self, work: Callable[[Connection], Result]) -> Result:
        return commit_patiently(self.borrow, self.ended, work)

    @contextmanager
    def borrow(self) -> Iterator[Connection]:
        with self._slot, connect(self.url) as conn:
            yield conn

    def _watch_for_end(self) -> None:
        try:
            with suppress(Cancelled):
                while self.read().is_open:
                    pause(POLL_SECONDS, self.ended)
        finally:
            self.ended.set()


def assign_runs(conn: Connection) -> list[AssignedRun]:
    """Leases a run id for each running search without a live run. The caller commits, then starts them."""
    if not fetch_values(conn, QUERIES["without_a_live_run"]):
        return []
    lock_admission(conn)
    runs = []
    for session_id in fetch_values(conn, QUERIES["without_a_live_run"]):
        run_id = str(uuid4())
        run_number, dead_run_id = _assign_run(conn, session_id, run_id)
        if run_number > MAX_RUNS:
            fail_session(conn, session_id, f"Its run died {MAX_RUNS} times.")
        else:
            runs.append(AssignedRun(read_session(conn, session_id), run_id, dead_run_id))
    renew_leases(conn, [run.run_id for run in runs], LEASE_KIND)
    return runs


def read_open_by_run(conn: Connection, run_ids: Iterable[str]) -> dict[str, bool]:
    """Returns whether each run's search is still open. A run that has been replaced is left out."""
    rows = fetch_rows(conn, QUERIES["searches_of_runs"], {"run_ids": list(run_ids)})
    return {row.run_id: row.is_open for row in rows}


def cancel_search_of_run(conn: Connection, run_id: str) -> bool:
    """Cancels the run's search, unless that has ended. Returns whether the run has a search."""
    rows = fetch_rows(conn, QUERIES["searches_of_runs"], {"run_ids": [run_id]})
    for row in rows:
        cancel_session(conn, row.session_id, "Cancelled by the operator.")
    return bool(rows)


def _assign_run(conn: Connection, session_id: int, run_id: str) -> tuple[int, str | None]:
    """Returns how many runs the search has now had, and the id of the previous one."""
    (row,) = fetch_rows(conn, QUERIES["assign"], {"id": session_id, "run_id": run_id})
    return row.run_number, row.earlier_run_id
