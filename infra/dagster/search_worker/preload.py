"""Warms up the fork server, which imports this module once, so that no child repeats the work.

What a first run, request or card loads and caches is then shared, which saves each run time and memory.
"""

import gc
import signal
import socket
import sys
from contextlib import suppress
from uuid import uuid4

import dagster as dg

from infra.dagster.internals import create_run, execute_run, side_by_side_executor
from infra.dagster.search_worker.children import QUIET_CONFIG, open_instance, search_job
from infra.dagster.search_worker.worker import SEARCH_ENDED
from resources.db.connections import connect, database_url
from resources.errors import OperatorError
from resources.http.client import HttpClient
from resources.http.replies import HttpFailure
from resources.settings import load_settings
from tazzz_assets.cards.build.builder import build_card
from tazzz_assets.catalog.query import CarFilter
from tazzz_assets.enrichment.glossary.store import current_glossary
from tazzz_assets.ingest.saving.save import derive
from tazzz_assets.listings.model import Car
from tazzz_assets.money.rates import rates_in_force
from tazzz_assets.search.fetching.state import live_platforms
from tazzz_assets.search.fetching.terms import search_terms


def _warm_up_dagster() -> None:
    """Executes an empty run, and deletes it."""
    instance, resources = open_instance(), {"io_manager": dg.mem_io_manager}
    graph = dg.GraphDefinition("warm_up", node_defs=[dg.op(name="nothing")(lambda: None)])
    job = graph.to_job(resource_defs=resources, executor_def=side_by_side_executor)
    run = create_run(instance, job, str(uuid4()), QUIET_CONFIG, {})
    execute_run(instance, job, run)
    instance.delete_run(run.run_id)
    search_job().get_job_snapshot_id()


def _warm_up_http() -> None:
    """Sends a request to a closed port of this process."""
    with socket.socket() as closed, HttpClient() as http, suppress(HttpFailure):
        closed.bind(("127.0.0.1", 0))
        http.request("GET", f"http://127.0.0.1:{closed.getsockname()[1]}/", attempts=1, deadline_seconds=1)


def _warm_up_cards() -> None:
    """Builds a Korean and a Chinese card, and stores neither."""
    with connect(database_url(load_settings())) as conn, conn.transaction():
        glossary, rates = current_glossary(conn), rates_in_force(conn)
        for platform in live_platforms():
            search_terms(conn, platform, CarFilter(make=("BMW",)))
    for platform, make, trim in (("encar", "현대", "프리미엄 새싹"), ("che168", "宝马", "豪华型 新芽")):
        car = Car(
            platform=platform, source_id="1", make_original=make, model_original=trim, trim=trim, year=2020
        )
        derive(car, None, glossary, rates)
        build_card(car)


try:
    _warm_up_dagster()
    _warm_up_http()
    _warm_up_cards()
except OperatorError as error:
    sys.exit(f"tazzz: {error}")
gc.collect()
gc.freeze()  # Otherwise each child's first collection would copy every page that it shares.
# Children inherit the mask, so the signal waits for a run that is still starting.
signal.pthread_sigmask(signal.SIG_BLOCK, {SEARCH_ENDED})
# The server must outlive its children to report their ends, and it ends by itself after them.
signal.signal(signal.SIGTERM, signal.SIG_IGN)
