"""What the worker's children run: a search's Dagster run, or a detail worker."""

import gc
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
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
from infra.dagster.search_worker.connections import STORAGE_CONNECTION, FileSlot, StoragePlugin
from infra.dagster.search_worker.jobs import live_search
from infra.dagster.search_worker.worker import SEARCH_ENDED, STOP_SIGNALS
from infra.dagster.serve_definitions import prepare_storage
from infra.processes.connection_budget import SAVING_SLOTS, STORAGE_SLOTS
from resources.db.batches import short_transaction
from resources.db.connections import connect, database_url
from resources.files.home import private_folder
from resources.settings import Settings
from tazzz_assets.cards.build.builder import build_card
from tazzz_assets.catalog.query import CarFilter
from tazzz_assets.enrichment.glossary.store import current_glossary
from tazzz_assets.ingest.saving.save import derive
from tazzz_assets.listings.model import Car
from tazzz_assets.money.rates import rates_in_force
from tazzz_assets.search.fetching.state import live_platforms
from tazzz_assets.search.fetching.terms import search_terms
from tazzz_assets.search.sessions.store import lock_open
from tazzz_assets.search.work.jobs import search_config
from tazzz_assets.search.work.pool import DetailWorker
from tazzz_assets.search.work.runs import AssignedRun, SearchRun

# The tag holds the search's internal number, never the id that opens its results.
SESSION_TAG = "tazzz/search"
# Details yield the cores to the runs, which bring the first cards.
DETAIL_NICENESS = 5
_LAZY_MODULES = ("httpcore", "anyio._backends._asyncio", "structlog")
# The UI has every event, and the worker's log would drown in them.
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}

# The search of this process. The job is built before it is known.
_carried: list[SearchRun] = []


def warm_up(settings: Settings) -> None:
    """Does once, in the fork server, what each child would otherwise wait for. It writes no car."""
    url = database_url(settings)
    _open_storage(settings, url)
    _job().get_job_snapshot_id()
    _instance().get_run_by_id("")
    for module in _LAZY_MODULES:
        with suppress(ImportError):
            import_module(module)
    with connect(url) as conn, conn.transaction():
        glossary, rates = current_glossary(conn), rates_in_force(conn)
        for platform in live_platforms():
            search_terms(conn, platform, CarFilter(make=("BMW",)))
    for platform, make, trim in (("encar", "현대", "프리미엄 새싹"), ("che168", "宝马", "豪华型 新芽")):
        car = Car(
            platform=platform, source_id="1", make_original=make, model_original=trim, trim=trim, year=2020
        )
        derive(car, None, glossary, rates)
        build_card(car)
    gc.collect()
    gc.freeze()  # Otherwise each child's first collection would copy every page that it shares.


def carry_search(settings: Settings, url: str, assigned: AssignedRun) -> None:
    """Creates and executes the Dagster run of a search, unless the search has ended meanwhile."""
    _end_with_parent(lambda: os._exit(1))  # The next worker starts another run.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    folder, instance, job = private_folder(dagster_home(settings.home)), _instance(), _job()
    STORAGE_CONNECTION.use_slots(FileSlot(folder / "storage.slots", STORAGE_SLOTS))
    search = SearchRun(url, settings, FileSlot(folder / "saving.slots", SAVING_SLOTS), assigned.session)
    _carried.append(search)
    _after(lambda: signal.sigwait({SEARCH_ENDED}), search.ended.set)
    config = search_config(assigned.session.filters) | _QUIET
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


def _open_storage(settings: Settings, url: str) -> None:
    """Prepares the storage of `tazzz up`, whether or not that is running."""
    if STORAGE_URL_VARIABLE not in os.environ:
        write_instance(settings.home)
        os.environ.update(dagster_environment(settings.home, url))
    with connect(url) as conn:
        with suppress(psycopg.errors.UniqueViolation, psycopg.errors.DuplicateSchema):  # Another worker won.
            create_schema(conn)
        prepare_storage(conn)
    plugins.register("tazzz_slots", StoragePlugin.__module__, StoragePlugin.__name__)
    os.environ[STORAGE_URL_VARIABLE] += "&plugin=tazzz_slots"


@cache
def _instance() -> dg.DagsterInstance:
    return dg.DagsterInstance.get()


@cache
def _job() -> dg.JobDefinition:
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
