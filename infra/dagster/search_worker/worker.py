"""The warm parent. It has one thread and one connection, and does no fetching itself."""

import gc
import math
import signal
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import wait
from threading import Event, Thread

from infra.dagster.search_worker.forking import STOP_SIGNALS, Child, Line
from infra.dagster.search_worker.preparation import open_instance, warm_up
from infra.dagster.search_worker.runs import RunStarter
from infra.database import prepare_database
from resources.db.batches import commit_batch
from resources.db.connections import Connection, connect
from resources.db.leases import LEASE_SECONDS, RENEWALS_PER_LEASE, renew_leases
from resources.logs import get_logger
from resources.settings import Settings
from tazzz_assets.search.work.admission import admit_searches
from tazzz_assets.search.work.failures import OUTAGE
from tazzz_assets.search.work.links import read_views
from tazzz_assets.search.work.paging import queue_next_page
from tazzz_assets.search.work.pool import DetailWorker
from tazzz_assets.search.work.runs import SEARCH_KIND, NewRun, assign_runs, sessions_of_runs
from tazzz_assets.search.work.tasks import listen_for_work, woken_for
from tazzz_assets.search.work.upkeep import tidy_up

BUSY_TICK_SECONDS = 0.5
IDLE_TICK_SECONDS = 1.0
# Between a run's death and the next one's start, so that a lasting fault does not spin.
RESTART_SECONDS = 1.0
STOP_SECONDS = 5.0
# A run that outlives its search for this long hangs, perhaps with a turn at the storage.
WIND_UP_SECONDS = 600


@dataclass
class _Run:
    session_id: int
    child: Child
    told: object = None
    kill_at: float = math.inf
    asked_pages: dict[str, int] = field(default_factory=dict)
    paged_by_op: set[str] = field(default_factory=set)


class SearchWorker:
    def __init__(self, settings: Settings) -> None:
        self._url = prepare_database(settings)
        self._settings = settings.model_copy(update={"database_url": self._url})
        self._starter = RunStarter(self._settings, open_instance(self._settings, self._url))
        self._detail_workers: list[Child] = []
        self._runs: dict[str, _Run] = {}
        self._ended_run_ids: set[str] = set()
        self._is_stopping = False
        self._tick_at = self._renew_at = 0.0

    def run(self) -> None:
        """Until SIGINT or SIGTERM."""
        warm_up(self._url)
        gc.collect()
        gc.freeze()  # Or each child's first collection would copy every page that it shares.
        for number in STOP_SIGNALS:
            signal.signal(number, lambda *_: setattr(self, "_is_stopping", True))
        get_logger().info("search_worker_ready")
        try:
            while not self._is_stopping:
                try:
                    with connect(self._url) as conn:
                        self._serve(conn)
                except OUTAGE as error:
                    get_logger().warning("database_failed", error=str(error).partition("\n")[0])
                    self._tick_at = self._renew_at = 0.0
                    time.sleep(IDLE_TICK_SECONDS)
        finally:
            self._stop_children()

    def _serve(self, conn: Connection) -> None:
        listen_for_work(conn)
        changed: set[int] = set()
        while not self._is_stopping:
            self._renew_leases(conn)
            if time.monotonic() >= self._tick_at:
                self._tick(conn)
                changed = {run.session_id for run in self._runs.values()}
            changed |= self._admit(conn)
            self._serve_runs(conn, changed)
            changed = woken_for(conn)
            self._listen(conn, 0 if changed else self._tick_at - time.monotonic())
            changed |= woken_for(conn)

    def _tick(self, conn: Connection) -> None:
        while len(self._detail_workers) < self._settings.detail_workers:
            self._detail_workers.append(Child(self._work_on_details))
        tidy_up(conn, self._settings)
        current = sessions_of_runs(conn, self._runs)
        for run_id, run in self._runs.items():
            # One that is not current has been given up for dead by another worker.
            if run_id not in current or time.monotonic() >= run.kill_at:
                run.child.signal(signal.SIGKILL)
        self._tick_at = time.monotonic() + (BUSY_TICK_SECONDS if self._runs else IDLE_TICK_SECONDS)

    def _renew_leases(self, conn: Connection) -> None:
        if self._ended_run_ids:
            renew_leases(conn, self._ended_run_ids, SEARCH_KIND, RESTART_SECONDS)
            self._ended_run_ids.clear()
        if self._runs and time.monotonic() >= self._renew_at:
            renew_leases(conn, self._runs, SEARCH_KIND)
            self._renew_at = time.monotonic() + LEASE_SECONDS / RENEWALS_PER_LEASE

    def _admit(self, conn: Connection) -> set[int]:
        def admit() -> tuple[list[int], list[NewRun]]:
            return admit_searches(conn, self._settings), assign_runs(conn)

        runs, admitted = [], True
        while admitted:  # Every first page is on its way before the first fork.
            session_ids, new_runs = commit_batch(conn, admit)
            runs += new_runs
            admitted = bool(session_ids)
        for run in runs:
            self._runs[run.run_id] = _Run(run.session.id, self._starter.start(run))
        return {run.session.id for run in runs}

    def _serve_runs(self, conn: Connection, changed: set[int]) -> None:
        for run in self._runs.values():
            for platform, pages_done in run.asked_pages.items():
                queue_next_page(conn, run.session_id, platform, pages_done)
            run.asked_pages.clear()
        runs = {run.session_id: run for run in self._runs.values() if run.session_id in changed}
        for view in read_views(conn, runs) if runs else ():
            run = runs[view.session.id]
            if view.milestones != run.told:
                # Until a platform's op has started, which takes seconds in a burst, the worker asks for it.
                for platform in view.resting_pages.keys() - run.paged_by_op:
                    if view.can_page_after(platform, 0):
                        queue_next_page(conn, run.session_id, platform, view.resting_pages[platform])
                run.told = view.milestones
                if not view.session.is_open:
                    run.kill_at = time.monotonic() + WIND_UP_SECONDS
                with suppress(OSError):
                    run.child.line.send(view)

    def _listen(self, conn: Connection, seconds: float) -> None:
        """Waits for a notice, a run's request, or a child's death."""
        lines = [each.line for each in (*self._detail_workers, *(run.child for run in self._runs.values()))]
        ready = wait([conn.fileno(), *lines], max(seconds, 0))
        for child in [each for each in self._detail_workers if each.line in ready]:
            self._detail_workers.remove(child)
            if status := child.bury():
                get_logger().warning("detail_worker_died", pid=child.pid, status=status)
        for run_id, run in [each for each in self._runs.items() if each[1].child.line in ready]:
            try:
                platform, pages_done = run.child.line.recv()
                run.asked_pages[platform] = pages_done
                run.paged_by_op.add(platform)
            except (EOFError, OSError):
                self._runs.pop(run_id).child.bury()
                self._ended_run_ids.add(run_id)

    def _work_on_details(self, line: Line) -> None:
        stopping = Event()

        def stop_with_parent() -> None:
            line.poll(None)
            stopping.set()

        for number in STOP_SIGNALS:
            signal.signal(number, lambda *_: Thread(target=stopping.set).start())
        # Among a hundred threads, the one that saves would wait for the interpreter after each statement.
        sys.setswitchinterval(0.001)
        Thread(target=stop_with_parent, name="parent", daemon=True).start()
        DetailWorker(self._url, self._settings, stopping).run()

    def _stop_children(self) -> None:
        """The searches stay open, and their leases end, so that another worker takes over at once."""
        children = [*self._detail_workers, *(run.child for run in self._runs.values())]
        for child in children:
            child.signal(signal.SIGTERM)
        deadline = time.monotonic() + STOP_SECONDS
        for child in children:
            child.line.poll(max(deadline - time.monotonic(), 0))
            child.bury()
        with suppress(*OUTAGE), connect(self._url) as conn:
            renew_leases(conn, self._runs, SEARCH_KIND, 0)
