"""How a run's ops see their search, and ask for its pages."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from threading import Lock
from typing import NamedTuple

from resources.db.connections import Connection
from resources.settings import Settings
from tazzz_assets.catalog.query import CarFilter
from tazzz_assets.search.sessions.creation import open_search
from tazzz_assets.search.sessions.model import Origin, PlatformProgress, Session
from tazzz_assets.search.sessions.store import expire_sessions, read_sessions
from tazzz_assets.search.work.paging import queue_next_page, resting_pages
from tazzz_assets.search.work.runs import assign_run

POLL_SECONDS = 0.2


class View(NamedTuple):
    session: Session
    resting_pages: dict[str, int]  # How many are saved, on the platforms where no further one is on its way.

    def is_over(self, platform: str) -> bool:
        progress = self.session.progress[platform]
        return not (self.session.is_open and (progress.is_working or progress.pending_count))

    def can_page_after(self, platform: str, pages_done: int) -> bool:
        return (
            self.session.progress[platform].wants_pages and self.resting_pages.get(platform, 0) > pages_done
        )

    @property
    def milestones(self) -> object:
        """All that an op waits for. It changes a few times for each page, not for each car."""
        return self.session.status, self.resting_pages, [self.is_over(code) for code in self.session.progress]


def read_views(conn: Connection, session_ids: Iterable[int]) -> list[View]:
    sessions = read_sessions(conn, session_ids)
    pages = resting_pages(conn, [session.id for session in sessions])
    return [
        View(each, {code: pages[each.id, code] for code in each.progress if (each.id, code) in pages})
        for each in sessions
    ]


class Link(ABC):
    """A run's ops share it, each from its own thread."""

    @abstractmethod
    def open(self, run_id: str, read_filters: Callable[[], CarFilter]) -> None:
        """Makes the search, if the run was not started for one."""

    @abstractmethod
    def wait_for(self, condition: Callable[[View], bool]) -> View: ...

    @abstractmethod
    def ask_for_page(self, platform: str, pages_done: int) -> None: ...


class DatabaseLink(Link):
    """For a run that was launched from Dagster's UI. Its search waits its turn like any other."""

    def __init__(self, conn: Connection, settings: Settings) -> None:
        self._conn = conn
        self._settings = settings
        self._session_id = 0
        self._lock = Lock()

    def open(self, run_id: str, read_filters: Callable[[], CarFilter]) -> None:
        filters = read_filters()
        with self._lock, self._conn.transaction():
            self._session_id = open_search(self._conn, self._settings, filters, origin=Origin.OPERATOR).id
            assign_run(self._conn, self._session_id, run_id)

    def wait_for(self, condition: Callable[[View], bool]) -> View:
        while True:
            with self._lock:
                (view,) = read_views(self._conn, [self._session_id])
            if condition(view):
                return view
            if view.session.is_overdue:
                with self._lock, self._conn.transaction():
                    expire_sessions(self._conn)
            time.sleep(POLL_SECONDS)

    def ask_for_page(self, platform: str, pages_done: int) -> None:
        with self._lock:
            queue_next_page(self._conn, self._session_id, platform, pages_done)


def page_through(link: Link, platform: str, on_page: Callable[[PlatformProgress], None]) -> View:
    """Asks for one page after another, then waits for the platform's last details."""
    pages_done = 0
    link.ask_for_page(platform, pages_done)  # Admission has asked for it, but this says who asks from now on.
    while True:
        view = link.wait_for(lambda view: view.is_over(platform) or view.can_page_after(platform, pages_done))  # noqa: B023
        if view.is_over(platform):
            return view
        pages_done = view.resting_pages[platform]
        link.ask_for_page(platform, pages_done)
        on_page(view.session.progress[platform])
