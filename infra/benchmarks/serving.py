"""Measures one API process under guests, overload and a reload, and how soon the product starts."""

import math
import random
import statistics
import time
from collections.abc import Sequence
from http import HTTPStatus
from itertools import cycle

import psutil

from infra.benchmarks.changes import backfilling
from infra.benchmarks.memory import peak_rss_mb, process_tree, pss_mb, shared_memory_mb
from infra.benchmarks.scratch import Scratch, wait_until
from infra.benchmarks.workload import SEED, Figures, percentile
from infra.benchmarks.wrk import (
    AT_ONCE,
    SATURATING_CONNECTIONS,
    ScheduledRequest,
    latency_ms,
    run_closed,
    run_schedules,
    served_per_second,
    warm_api,
)
from infra.dagster.instance import SCHEMA
from resources.errors import OperatorError
from resources.files.disk import MB

PAUSE_SECONDS = 20
VISIT_TARGET_MS = 42
REQUIRED_GUESTS, GOAL_GUESTS = 2000, 8000
FEWEST_GUESTS, MOST_GUESTS, BISECTION_STEPS = 100, 32_000, 5
# A connection gets a visit this often: seldom enough to be free for it, and too often to be closed as idle.
VISIT_INTERVAL_SECONDS, MAX_GUEST_CONNECTIONS = 0.5, 128
GRACE_SECONDS = 1
OVERLOAD_CONNECTIONS = 500
HELP_RUNS = 5


def guests(scratch: Scratch) -> Figures:
    """Times visits of three requests. Guests arrive on a schedule, however slow the server is."""
    figures: Figures = {}
    with warm_api(scratch, 0) as (api, requests):

        def measure(name: str, count: int, seconds: float) -> None:
            timings = visit_timings_ms(api.port, requests.visits, count, scratch.seconds(seconds))
            figures[f"{name}_p50_ms"] = percentile(timings, 0.5)
            figures[f"{name}_p95_ms"] = percentile(timings, 0.95)
            figures[f"{name}_visits"] = len(timings)
            figures[f"{name}_misses"] = timings.count(math.inf)

        run_closed(api.port, requests.pages + requests.cards, scratch.seconds(2), connections=8)
        measure("at_2000", REQUIRED_GUESTS, 20)
        measure("at_8000", GOAL_GUESTS, 8)
        figures["guests_that_fit"] = _most_that_fit(api.port, requests.visits, scratch.seconds(5))
        with backfilling(scratch) as backfill:
            measure("at_8000_with_backfill", GOAL_GUESTS, 15)
    return figures | backfill


def visit_timings_ms(port: int, visits: Sequence[Sequence[str]], count: int, seconds: float) -> list[float]:
    """Returns each visit's time from when it was due. A visit that failed or never began is infinite."""
    rng, per_second = random.Random(SEED + count), count / PAUSE_SECONDS
    arrivals = sorted(rng.uniform(0.001, seconds) for _ in range(math.ceil(per_second * seconds)))
    connections = min(math.ceil(per_second * VISIT_INTERVAL_SECONDS), MAX_GUEST_CONNECTIONS)
    schedules: list[list[ScheduledRequest]] = [[] for _ in arrivals[:connections]]
    for schedule, due in zip(cycle(schedules), arrivals):
        first, *others = rng.choice(visits)
        schedule += [ScheduledRequest(due, first), *(ScheduledRequest(AT_ONCE, path) for path in others)]
    timings, length = [], len(visits[0])
    for replies in run_schedules(port, schedules, seconds + GRACE_SECONDS):
        for first_index in range(0, len(replies) - length + 1, length):
            visit = replies[first_index : first_index + length]
            if not any(reply.is_miss for reply in visit):
                timings.append((visit[-1].ended_at - visit[0].started_at) * 1000)
    return timings + [math.inf] * (len(arrivals) - len(timings))


def _most_that_fit(port: int, visits: Sequence[Sequence[str]], seconds: float) -> int:
    """Finds by bisection, to about a fifth, how many guests still meet the target."""
    low, high, fitting = FEWEST_GUESTS, MOST_GUESTS, 0
    for _ in range(BISECTION_STEPS):
        count = int(round(math.sqrt(low * high), -1))
        if percentile(visit_timings_ms(port, visits, count, seconds), 0.95) <= VISIT_TARGET_MS:
            low = fitting = count
        else:
            high = count
    return fitting


def overload(scratch: Scratch) -> Figures:
    """Opens far more connections than the API can serve, and then one again."""
    with warm_api(scratch, 1, connections=8) as (api, requests):
        paths = requests.pages
        before = run_closed(api.port, paths, scratch.seconds(3))
        usual = run_closed(api.port, paths, scratch.seconds(4), connections=SATURATING_CONNECTIONS)
        flood = run_closed(api.port, paths, scratch.seconds(10), connections=OVERLOAD_CONNECTIONS)
        recovery_seconds = wait_until(lambda: scratch.get("/cars", api.port), "a page after the overload", 60)
        after = run_closed(api.port, paths, scratch.seconds(3))
    served = [each for each in flood if not each.is_miss]
    shed_ms = [each.elapsed_ms for each in flood if each.status == HTTPStatus.SERVICE_UNAVAILABLE]
    return {
        "connections": OVERLOAD_CONNECTIONS,
        "requests": len(flood),
        "served_per_second": round(served_per_second(flood)),
        "usual_per_second": round(served_per_second(usual)),
        "served_pct_of_usual": round(100 * served_per_second(flood) / served_per_second(usual)),
        "served_p95_ms": latency_ms(served),
        "shed_pct": round(100 * len(shed_ms) / len(flood), 1),
        **({f"shed_p{pct}_ms": percentile(shed_ms, pct / 100) for pct in (50, 95)} if shed_ms else {}),
        "timeouts_and_errors": len(flood) - len(served) - len(shed_ms),
        "recovery_seconds": round(recovery_seconds, 2),
        "before_p95_ms": latency_ms(before),
        "after_p95_ms": latency_ms(after),
        "after_misses": sum(each.is_miss for each in after),
    }


def column_index(scratch: Scratch) -> Figures:
    """Measures the index's load and memory, and pages during a reload like the one after a restart."""
    paths = scratch.sample_requests().pages
    scratch.warm_cache()
    started = time.monotonic()
    with scratch.serving() as api:
        ready_seconds = time.monotonic() - started
        run_closed(api.port, paths, scratch.seconds(3), connections=8)
        first, api_bytes = scratch.index_metrics(api.port), psutil.Process(api.pid).memory_info().rss
        scratch.execute("SELECT pg_stat_reset_shared('bgwriter')")
        during = run_closed(api.port, paths, first["load_seconds"])
        wait_until(lambda: scratch.index_metrics(api.port)["reloads"], "the reload")
        return {
            "ready_seconds": round(ready_seconds, 1),
            "load_seconds": round(first["load_seconds"], 1),
            "index_mb": round(first["bytes"] / MB),
            "api_mb": round(api_bytes / MB),
            "reload_seconds": round(scratch.index_metrics(api.port)["load_seconds"], 1),
            "reload_page_p50_ms": latency_ms(during, 0.5),
            "api_peak_mb": peak_rss_mb(api.pid),
        }


def warm_start(scratch: Scratch) -> Figures:
    """Times `--help`, and `up` on a used home with Postgres stopped, and then measures the idle memory."""
    help_seconds = statistics.median(_help_seconds(scratch) for _ in range(HELP_RUNS))
    if scratch.value("SELECT to_regnamespace(%s) IS NULL", [SCHEMA]):  # The first `up` is not a warm one.
        with scratch.up():
            scratch.wait_until_idle()
    scratch.database.stop()
    with scratch.running("infra", "up") as pid:
        to_card = scratch.wait_for_first_card()
        is_idle = scratch.wait_until_idle()
        postgres = process_tree(scratch.database.pid)
        product = process_tree(pid) - postgres
        product_mb, postgres_mb = pss_mb(product), pss_mb(postgres) - shared_memory_mb(postgres)
    return {
        "help_seconds": round(help_seconds, 2),
        "first_card_seconds": round(to_card, 1),
        "is_idle": is_idle,
        "processes": len(product),
        "product_mb": product_mb,
        "postgres_mb": postgres_mb,
        "idle_mb": product_mb + postgres_mb,
    }


def _help_seconds(scratch: Scratch) -> float:
    started = time.monotonic()
    if scratch.start("infra", "--help").wait():
        raise OperatorError(f"`tazzz --help` failed in the benchmark; see {scratch.log}.")
    return time.monotonic() - started
