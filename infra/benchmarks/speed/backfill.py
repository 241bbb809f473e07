"""Rebuilding every card: pages meanwhile, its time and memory, and the size after it and a repricing."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psutil

from infra.benchmarks.memory import process_family, timed_command
from infra.benchmarks.scratch import wait_until
from infra.benchmarks.speed.paths import sample_paths
from infra.benchmarks.speed.site import Site
from infra.benchmarks.speed.wrk import latency_ms, run_closed
from infra.benchmarks.workload import Figures
from resources.db.batches import BatchRunner, Throttle
from resources.db.queries import load_queries
from resources.system import is_alive
from tazzz_assets.cards.store.ranges import IdRange
from tazzz_assets.cards.verify.reconcile import rebuild_cards

QUERIES = load_queries(__file__)
UNTHROTTLED = {"TAZZZ_BATCH_ROWS_PER_SECOND": "1e9", "TAZZZ_BATCH_MAX_LOAD_PER_CORE": "1e9"}
BATCH_CARDS = 4000


def backfill_pages(site: Site) -> Figures:
    """While the throttled backfill rewrites cards that can still be served."""
    paths, seconds = sample_paths(site).pages, site.seconds(12)
    site.warm()
    with site.serving() as api:
        run_closed(api.port, paths[::-1], site.seconds(1))
        with backfilling(site) as progress:
            replies = run_closed(api.port, paths, seconds)
    return {"page_p50_ms": latency_ms(replies, 0.5), "page_p95_ms": latency_ms(replies)} | progress


def backfill(site: Site) -> Figures:
    workers = site.workload.workers
    with site.connect() as conn:
        conn.execute(QUERIES["forget_progress"])
    run = timed_command(site.scratch, "cards", "rebuild", "--all", "--unthrottled", "--workers", workers)
    return {
        "cards": run.document["rebuilt"],
        "workers": workers,
        "seconds": round(run.seconds, 1),
        "cards_per_second": round(run.document["rebuilt"] / run.seconds),
        "worker_peak_mb": run.peak_mb,
        "database_gb": site.database_gb(),
    }


def repricing(site: Site) -> Figures:
    """Every rate rises by 3%. Only autovacuum runs between the backfill and this."""
    with site.connect() as conn:
        conn.execute(QUERIES["move_rates"], {"factor": 1.03})
    run = timed_command(site.scratch, "rates", "reprice", settings=UNTHROTTLED)
    return {
        "cars": run.document["repriced"],
        "seconds": round(run.seconds, 1),
        "peak_mb": run.peak_mb,
        "database_gb": site.database_gb(),
    }


def batch_us_per_card(site: Site) -> int:
    """The backfill of a fixed number of cards in the middle of the table, in this process."""
    with site.connect() as conn:
        ((last_id,),) = conn.execute("SELECT max(id) FROM parsed_cars").fetchall()
        id_range = IdRange(last_id // 2, last_id // 2 + BATCH_CARDS)
        conn.execute(QUERIES["alter_bytes"], {"first_id": id_range.first_id, "last_id": id_range.last_id})
        started = time.monotonic()
        result = rebuild_cards(BatchRunner(conn, Throttle(math.inf, math.inf)), id_range)
    return round((time.monotonic() - started) / max(result.checked, 1) * 10**6)


@contextmanager
def running_command(site: Site, *arguments: str) -> Iterator[psutil.Process]:
    """Runs `tazzz ARGUMENTS` until the block ends, and then ends its workers too."""
    with site.scratch.running("infra", *arguments) as pid:
        try:
            yield psutil.Process(pid)
        finally:
            for process in process_family(pid):
                with suppress(psutil.NoSuchProcess):
                    process.terminate()


@contextmanager
def backfilling(site: Site) -> Iterator[Figures]:
    """`tazzz cards rebuild --all`, throttled as by default. The figures come when the block ends."""
    figures: Figures = {}
    with site.connect() as conn:

        def ask(name: str, **parameters: object) -> Any:
            return conn.execute(QUERIES[name], parameters).fetchall()[0][0]

        conn.execute(QUERIES["forget_progress"])
        launched_at = ask("now")
        with running_command(site, "cards", "rebuild", "--all") as command:
            wait_until(lambda: ask("has_begun", since=launched_at), "the backfill's first cards", 60)
            since = ask("now")
            yield figures
            figures["backfill_lasted"], until = is_alive(command), ask("now")
        cards = ask("rewritten", since=since, until=until)
        figures["backfill_cards_per_second"] = round(cards / (until - since).total_seconds())
    site.vacuum("card_projections")
