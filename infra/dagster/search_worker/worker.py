"""The worker's own process. It admits searches and watches its children, and loads no Dagster."""

import math
import multiprocessing
import os
import signal
import time
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pkgutil import resolve_name

from infra.database import prepare_database
from resources.db.batches import commit_batch
from resources.db.connections import Connection, connect
from resources.db.leases import LEASE_SECONDS, RENEWALS_PER_LEASE, renew_leases
from resources.logs import get_logger
from resources.settings import Settings
from tazzz_assets.search.work.admission import admit_searches
from tazzz_assets.search.work.pool import tidy_up
from tazzz_assets.search.work.runs import LEASE_KIND, AssignedRun, assign_runs, read_open_by_run
from tazzz_assets.search.work.saving import OUTAGE
from tazzz_assets.search.work.tasks import is_woken, listen_for_work

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
# The worker sends this to a run whose search has ended, so a waiting run needs no connection.
SEARCH_ENDED = signal.SIGUSR1
BUSY_TICK_SECONDS = 0.5
IDLE_TICK_SECONDS = 1.0
# The next run starts this long after a run's death, so a lasting fault does not spin.
RESTART_SECONDS = 1.0
STOP_SECONDS = 5.0
# A run that outlives its search for this long hangs, and may hold a slot.
WIND_UP_SECONDS = 600
# multiprocessing gives this status to every child of a fork server that has died.
_SERVER_DIED = 255


@dataclass
class _RunProcess:
    process: BaseProcess
    kill_at: float = math.inf  # It is set once the search has ended.


class SearchWorker:
    def __init__(self, settings: Settings) -> None:
        self._url = prepare_database(settings)
        self._settings = settings.model_copy(update={"database_url": self._url})
        self._forks = multiprocessing.get_context("forkserver")
        self._forks.set_forkserver_preload([f"{__package__}.preload"])
        self._detail_workers: list[BaseProcess] = []
        self._runs: dict[str, _RunProcess] = {}
        self._unstarted: dict[str, AssignedRun] = {}
        self._ended_run_ids: set[str] = set()
        self._is_stopping = False
        self._tick_at = self._renew_at = 0.0

    def run(self) -> None:
        """Works until SIGINT or SIGTERM."""
        self._start_detail_workers()  # The first child waits for the fork server to warm up.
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
        while not self._is_stopping:
            self._renew_leases(conn)
            if time.monotonic() >= self._tick_at:
                self._start_detail_workers()
                tidy_up(conn, self._settings)
                self._tick_at = time.monotonic() + (BUSY_TICK_SECONDS if self._runs else IDLE_TICK_SECONDS)
            has_admitted = self._admit(conn)
            self._start_next_run()
            self._end_runs(conn)
            has_work = is_woken(conn) or has_admitted or self._unstarted
            seconds = 0 if has_work else self._tick_at - time.monotonic()
            wait([conn.fileno(), *(child.sentinel for child in self._children())], max(seconds, 0))
            is_woken(conn)
            self._reap_children()

    def _renew_leases(self, conn: Connection) -> None:
        if self._ended_run_ids:
            renew_leases(conn, self._ended_run_ids, LEASE_KIND, RESTART_SECONDS)
            self._ended_run_ids.clear()
        if (run_ids := [*self._runs, *self._unstarted]) and time.monotonic() >= self._renew_at:
            renew_leases(conn, run_ids, LEASE_KIND)
            self._renew_at = time.monotonic() + LEASE_SECONDS / RENEWALS_PER_LEASE

    def _admit(self, conn: Connection) -> bool:
        """Assigns a run to each search that is admitted or has lost its own. Returns whether it admitted."""
        admitted, runs = commit_batch(conn, lambda: (admit_searches(conn, self._settings), assign_runs(conn)))
        self._unstarted |= {run.run_id: run for run in runs}
        return bool(admitted)

    def _start_next_run(self) -> None:
        """Starts only one run, so that in a burst no search stays queued while the others are forked."""
        if run_id := next(iter(self._unstarted), None):
            self._runs[run_id] = _RunProcess(self._start("carry_search", self._unstarted.pop(run_id)))

    def _end_runs(self, conn: Connection) -> None:
        is_open = read_open_by_run(conn, self._runs) if self._runs else {}
        for run_id, run in self._runs.items():
            # A run that is missing here has been given up for dead by another worker.
            if run_id not in is_open or time.monotonic() >= run.kill_at:
                run.process.kill()
            elif not is_open[run_id] and run.kill_at == math.inf:
                run.kill_at = time.monotonic() + WIND_UP_SECONDS
                _send(run.process, SEARCH_ENDED)

    def _start_detail_workers(self) -> None:
        while len(self._detail_workers) < self._settings.detail_workers:
            self._detail_workers.append(self._start("fetch_details"))
            get_logger().info("detail_worker_started", pid=self._detail_workers[-1].pid)

    def _start(self, function: str, *arguments: object) -> BaseProcess:
        """Starts a function of `children`. It goes by name, since importing that here would load Dagster."""
        call = (f"{__package__}.children:{function}", self._settings, self._url, *arguments)
        child = self._forks.Process(target=_call_by_name, args=call, name=function)
        try:
            child.start()
        except (EOFError, ConnectionError):
            raise SystemExit("tazzz: The search worker's fork server ended; the cause is above.") from None
        return child

    def _children(self) -> list[BaseProcess]:
        return [*self._detail_workers, *(run.process for run in self._runs.values())]

    def _reap_children(self) -> None:
        for child in [each for each in self._detail_workers if not each.is_alive()]:
            self._detail_workers.remove(child)
            if child.exitcode:
                get_logger().warning("detail_worker_died", pid=child.pid, status=child.exitcode)
            _reap(child)
        for run_id in [run_id for run_id, run in self._runs.items() if not run.process.is_alive()]:
            _reap(self._runs.pop(run_id).process)
            self._ended_run_ids.add(run_id)

    def _stop_children(self) -> None:
        """Ends the children and their leases, so that another worker takes the open searches at once."""
        for child in self._children():
            child.terminate()
        deadline = time.monotonic() + STOP_SECONDS
        for child in self._children():
            child.join(max(deadline - time.monotonic(), 0))
            _reap(child)
        with suppress(*OUTAGE), connect(self._url) as conn:
            renew_leases(conn, [*self._runs, *self._unstarted], LEASE_KIND, 0)


def _call_by_name(function: str, *arguments: object) -> None:
    resolve_name(function)(*arguments)


def _reap(child: BaseProcess) -> None:
    if child.exitcode in (None, _SERVER_DIED):
        _send(child, signal.SIGKILL)
    child.join()
    child.close()


def _send(child: BaseProcess, number: int) -> None:
    assert child.pid is not None
    with suppress(ProcessLookupError):
        os.kill(child.pid, number)
