"""What the worker's children run: a search's Dagster run, or a detail worker."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from threading import Event, Thread

import dagster as dg
import psycopg
from sqlalchemy.dialects import plugins

from infra.dagster.instance import (
    STORAGE_URL_VARIABLE,
    create_schema,
    dagster_environment,
    dagster_home,
    write_instance,
)
from infra.dagster.internals import create_run, execute_run
from infra.dagster.search_worker.connections import STORAGE_CONNECTION, FileSlot, PageSlot, StoragePlugin
from infra.dagster.search_worker.jobs import live_search
from infra.dagster.search_worker.worker import SEARCH_ENDED, STOP_SIGNALS
from infra.dagster.serve_definitions import prepare_storage
from infra.processes.connection_budget import SAVING_SLOTS, STORAGE_SLOTS
from resources.db.batches import short_transaction
from resources.db.connections import connect, database_url
from resources.files.home import private_folder
from resources.settings import Settings, load_settings
from tazzz_assets.search.sessions.store import lock_open
from tazzz_assets.search.work.jobs import search_config
from tazzz_assets.search.work.pool import DetailWorker
from tazzz_assets.search.work.runs import AssignedRun, SearchRun

# The tag holds the search's internal number, never the id that opens its results.
SESSION_TAG = "tazzz/search"
# Details yield the cores to the runs, which bring the first cards.
DETAIL_NICENESS = 5
# The UI has every event, and the worker's log would drown in them.
QUIET_CONFIG = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}

# The search of this process. The job is built before it is known.
_carried: list[SearchRun] = []


def carry_search(settings: Settings, url: str, assigned: AssignedRun) -> None:
    """Creates and executes the Dagster run of a search, unless the search has ended meanwhile."""
    _end_with_parent(lambda: os._exit(1))  # The next worker starts another run.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    folder, instance, job = private_folder(dagster_home(settings.home)), open_instance(), search_job()
    STORAGE_CONNECTION.use_slots(FileSlot(folder / "storage.slots", STORAGE_SLOTS))
    slot = FileSlot(folder / "saving.slots", SAVING_SLOTS)
    # Whole pages leave one slot free, so no search's first cards wait behind them.
    page_slot = PageSlot(folder / "page.slots", SAVING_SLOTS - 1)
    search = SearchRun(url, settings, slot, assigned.session, page_slot)
    _carried.append(search)
    _after(search.paging.wait, page_slot.end_start)
    _after(lambda: signal.sigwait({SEARCH_ENDED}), search.ended.set)
    config = search_config(assigned.session.filters) | QUIET_CONFIG
    tags = {SESSION_TAG: str(assigned.session.id), "tazzz/origin": assigned.session.origin.value}
    # A slot at the storage is always taken before one for saving, so no two runs wait for each other.
    with STORAGE_CONNECTION.reserved():
        dead = instance.get_run_by_id(assigned.dead_run_id) if assigned.dead_run_id else None
        if dead and not dead.is_finished:
            instance.report_run_failed(dead, f"The run died; {assigned.run_id} goes on with its search.")
        with search.borrow() as conn, short_transaction(conn):
            # The search's row stays locked, so the search cannot end before its run exists.
            is_open = lock_open(conn, [assigned.session.id])
            run = create_run(instance, job, assigned.run_id, config, tags) if is_open else None
    if run:
        execute_run(instance, job, run)
    os._exit(0)  # An interrupted run's ops may still be waiting.


def fetch_details(settings: Settings, url: str) -> None:
    """Works in the shared pool until SIGTERM, the worker's death, or a long idle time."""
    stopping = Event()
    _end_with_parent(stopping.set)
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: Thread(target=stopping.set).start())
    os.nice(DETAIL_NICENESS)
    # Among a hundred threads, the one that saves would wait for the interpreter after each statement.
    sys.setswitchinterval(0.001)
    DetailWorker(url, settings, stopping).run()


@cache
def open_instance() -> dg.DagsterInstance:
    """Returns the instance of `tazzz up`, and prepares its storage whether or not that is running."""
    settings = load_settings()
    url = database_url(settings)
    if STORAGE_URL_VARIABLE not in os.environ:
        write_instance(settings.home)
        os.environ.update(dagster_environment(settings.home, url))
    with connect(url) as conn:
        with suppress(psycopg.errors.UniqueViolation, psycopg.errors.DuplicateSchema):  # Another worker won.
            create_schema(conn)
        prepare_storage(conn)
    plugins.register("tazzz_slots", StoragePlugin.__module__, StoragePlugin.__name__)
    os.environ[STORAGE_URL_VARIABLE] += "&plugin=tazzz_slots"
    return dg.DagsterInstance.get()


@cache
def search_job() -> dg.JobDefinition:
    resources = {"search": dg.resource(lambda context: _carried[0]), "io_manager": dg.mem_io_manager}
    return dg.Definitions(jobs=[live_search], resources=resources).resolve_job_def(live_search.name)


def _end_with_parent(end: Callable[[], None]) -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    _after(parent.join, end)


def _after(wait: Callable[[], object], then: Callable[[], None]) -> None:
    def watch() -> None:
        wait()
        then()

    Thread(target=watch, daemon=True).start()
