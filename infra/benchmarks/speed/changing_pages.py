"""Pages while the cars change: by single updates under the whole product, and by a repricing."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

from infra.benchmarks.scratch import wait_until
from infra.benchmarks.speed.backfill import QUERIES, UNTHROTTLED, running_command
from infra.benchmarks.speed.changes import change_cars
from infra.benchmarks.speed.index import index_metrics, peak_mb
from infra.benchmarks.speed.paths import sample_paths
from infra.benchmarks.speed.site import Site
from infra.benchmarks.speed.start import wait_for_rest
from infra.benchmarks.speed.wrk import Reply, latency_ms, run_closed
from infra.benchmarks.workload import SEED, Figures

CHANGES_PER_SECOND = 300
WRITERS = 4


def changing_pages(site: Site) -> Figures:
    paths, seconds, port = sample_paths(site).pages, site.seconds(20), site.scratch.api_port
    site.warm()
    with site.connect() as conn, site.scratch.running("infra", "up"):
        stored_ids = [car_id for (car_id,) in conn.execute("SELECT id FROM parsed_cars ORDER BY id")]
        lead_seconds = site.seconds(15)  # For the drain to start.
        count = round(CHANGES_PER_SECOND * (lead_seconds + seconds))
        car_ids = random.Random(SEED).choices(stored_ids, k=count)
        was_at_rest = wait_for_rest(site)
        started = time.monotonic()
        with ThreadPoolExecutor(WRITERS) as threads:
            writers = [
                threads.submit(
                    change_cars, site, car_ids, range(n, count, WRITERS), CHANGES_PER_SECOND, started
                )
                for n in range(WRITERS)
            ]
            run_closed(port, paths[::-1], lead_seconds)
            replies = run_closed(port, paths, seconds)
        per_second = round(count / (max(each.result() for each in writers) - started))
        return _figures(site, port, replies) | {"changes_per_second": per_second, "was_at_rest": was_at_rest}


def repricing_pages(site: Site) -> Figures:
    """Beside `rates reprice` as throttled by default."""
    paths, seconds = sample_paths(site).pages, site.seconds(30)
    site.warm()
    with site.connect() as conn, site.serving() as api:

        def last_rev() -> int:
            return int(conn.execute("SELECT last_value FROM car_revisions").fetchall()[0][0])

        run_closed(api.port, paths[::-1], site.seconds(2))
        conn.execute(QUERIES["move_rates"], {"factor": 1.03})
        before = last_rev()
        try:
            with running_command(site, "rates", "reprice"):
                wait_until(lambda: last_rev() > before, "the first repriced cars", 60)
                before = last_rev()
                replies = run_closed(api.port, paths, seconds)
                per_second = round((last_rev() - before) / seconds)
            figures = _figures(site, api.port, replies)
            return figures | {"changes_per_second": per_second, "api_peak_mb": peak_mb(api.pid)}
        finally:
            # Else the next `up` would reprice the rest in the middle of a measurement.
            conn.execute(QUERIES["move_rates"], {"factor": 1 / 1.03})
            site.scratch.command("rates", "reprice", settings=UNTHROTTLED)


def _figures(site: Site, port: int, replies: list[Reply]) -> Figures:
    metrics = index_metrics(site, port)
    return {
        "pages": len(replies),
        **{f"page_p{pct}_ms": latency_ms(replies, pct / 100) for pct in (50, 95, 99)},
        "reloads": metrics["reloads"],
        "fallbacks": metrics["fallbacks"],
    }
