"""A search's Dagster run, in a child of the worker."""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from threading import Condition, Thread

import dagster as dg
from dagster._core.definitions.job_base import InMemoryJob
from dagster._core.execution.api import create_execution_plan, execute_run_iterator
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteJobOrigin, RemoteRepositoryOrigin

from infra.dagster.instance import LOCATION_NAME
from infra.dagster.search_worker.forking import Child, Line
from infra.dagster.search_worker.storage_gate import StorageGate
from resources.settings import Settings
from resources.settings.search_work import DispatchMode
from tazzz_assets.catalog.query import CarFilter
from tazzz_assets.search.work.jobs import live_search, search_config
from tazzz_assets.search.work.links import Link, View
from tazzz_assets.search.work.runs import JOB_NAME, SESSION_TAG, NewRun

# Starting a run must not delay the first cards.
NICENESS = 5
# With this the UI lists the run under its job, and can re-execute it.
ORIGIN = RemoteJobOrigin(
    RemoteRepositoryOrigin(RegisteredCodeLocationOrigin(LOCATION_NAME), "__repository__"), JOB_NAME
)


class ParentLink(Link):
    """The worker watches all its searches with one connection, and tells each run what concerns it."""

    def __init__(self) -> None:
        self._view: View | None = None
        self._news = Condition()

    def attach(self, line: Line) -> None:
        self._line = line
        Thread(target=self._keep_listening, name="parent", daemon=True).start()

    def open(self, run_id: str, read_filters: Callable[[], CarFilter]) -> None:
        pass

    def wait_for(self, condition: Callable[[View], bool]) -> View:
        with self._news:
            while self._view is None or not condition(self._view):
                self._news.wait()
            return self._view

    def ask_for_page(self, platform: str, pages_done: int) -> None:
        with self._news:
            self._line.send((platform, pages_done))

    def _keep_listening(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                view = self._line.recv()
                with self._news:
                    self._view = view
                    self._news.notify_all()
        os._exit(1)  # The worker has died, and the next one will start another run.


class RunStarter:
    """Prepares in the parent all that runs have in common."""

    def __init__(self, settings: Settings, instance: dg.DagsterInstance) -> None:
        self._instance = instance
        self._link = ParentLink()
        resources = {
            "search_link": self._link,
            "settings": dg.ResourceDefinition.hardcoded_resource(settings),
        }
        definitions = dg.Definitions(
            jobs=[live_search], resources={**resources, "io_manager": dg.mem_io_manager}
        )
        self._job = definitions.resolve_job_def(JOB_NAME)
        self._job.get_job_snapshot_id()
        self._turns = tempfile.TemporaryFile()  # noqa: SIM115

    def start(self, run: NewRun) -> Child:
        return Child(lambda line: self._execute(run, line), [self._turns.fileno()])

    def _execute(self, new: NewRun, line: Line) -> None:
        self._link.attach(line)
        # A legacy run fetches details itself, so nothing may hold it back. Its slots bound their number.
        if any(each.dispatch_mode == DispatchMode.LEGACY for each in new.session.progress.values()):
            StorageGate(None).install()
        else:
            os.nice(NICENESS)
            StorageGate(self._turns.fileno()).install()
        dead = self._instance.get_run_by_id(new.dead_run_id) if new.dead_run_id else None
        if dead and not dead.is_finished:
            self._instance.report_run_failed(dead, f"The run died; {new.run_id} goes on with its search.")
        # The UI has every event; the worker's log would only drown in them.
        config = {
            **search_config(new.session.filters),
            "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
        }
        run = self._instance.create_run_for_job(
            self._job,
            execution_plan=create_execution_plan(self._job, config),
            run_id=new.run_id,
            run_config=config,
            # No KIND_TAG, which would hold back the searches that are launched from the UI.
            tags={SESSION_TAG: str(new.session.id), "tazzz/origin": new.session.origin.value},
            remote_job_origin=ORIGIN,
        )
        for _ in execute_run_iterator(InMemoryJob(self._job), run, self._instance):
            pass
