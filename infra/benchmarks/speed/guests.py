"""Guests, who make three requests and then pause. They arrive on a schedule, however slow the server is."""

import math
import random
from collections.abc import Sequence
from itertools import cycle

from infra.benchmarks.speed.backfill import backfilling
from infra.benchmarks.speed.paths import sample_paths
from infra.benchmarks.speed.site import Site
from infra.benchmarks.speed.wrk import AT_ONCE, Step, run_closed, run_lanes
from infra.benchmarks.workload import SEED, Figures, percentile

PAUSE_SECONDS = 20
VISIT_TARGET_MS = 42
REQUIRED_GUESTS, GOAL_GUESTS = 2000, 8000
FEWEST_GUESTS, MOST_GUESTS, SEARCH_STEPS = 100, 32_000, 5
# A connection gets a visit this often: seldom enough to be free for it, and too often to be closed as idle.
LANE_SECONDS, MAX_LANES = 0.5, 128
GRACE_SECONDS = 1


def guests(site: Site) -> Figures:
    paths = sample_paths(site)
    figures: Figures = {}
    site.warm()
    with site.serving() as api:

        def measure(name: str, count: int, seconds: float) -> None:
            timings = visit_timings_ms(api.port, paths.visits, count, site.seconds(seconds))
            figures[f"{name}_p50_ms"] = percentile(timings, 0.5)
            figures[f"{name}_p95_ms"] = percentile(timings, 0.95)
            figures[f"{name}_visits"] = len(timings)
            figures[f"{name}_misses"] = timings.count(math.inf)

        run_closed(api.port, paths.pages + paths.cards, site.seconds(2), connections=8)
        measure("at_2000", REQUIRED_GUESTS, 20)
        measure("at_8000", GOAL_GUESTS, 8)
        figures["guests_that_fit"] = _most_that_fit(site, api.port, paths.visits)
        with backfilling(site) as backfill:
            measure("at_8000_with_backfill", GOAL_GUESTS, 15)
    return figures | backfill


def visit_timings_ms(port: int, visits: Sequence[Sequence[str]], count: int, seconds: float) -> list[float]:
    """From the moment that a visit was due. One that failed, or never had its turn, is infinite."""
    dice, per_second = random.Random(SEED + count), count / PAUSE_SECONDS
    arrivals = sorted(dice.uniform(0.001, seconds) for _ in range(math.ceil(per_second * seconds)))
    lanes: list[list[Step]] = [[] for _ in arrivals[: min(math.ceil(per_second * LANE_SECONDS), MAX_LANES)]]
    for lane, due in zip(cycle(lanes), arrivals):
        first, *others = dice.choice(visits)
        lane += [Step(due, first), *(Step(AT_ONCE, path) for path in others)]
    timings, length = [], len(visits[0])
    for replies in run_lanes(port, lanes, seconds + GRACE_SECONDS):
        for start in range(0, len(replies) - length + 1, length):
            visit = replies[start : start + length]
            if not any(reply.is_miss for reply in visit):
                timings.append((visit[-1].ended_at - visit[0].started_at) * 1000)
    return timings + [math.inf] * (len(arrivals) - len(timings))


def _most_that_fit(site: Site, port: int, visits: Sequence[Sequence[str]]) -> int:
    """By bisection, to about a fifth."""
    low, high, fitting = FEWEST_GUESTS, MOST_GUESTS, 0
    for _ in range(SEARCH_STEPS):
        count = int(round(math.sqrt(low * high), -1))
        if percentile(visit_timings_ms(port, visits, count, site.seconds(5)), 0.95) <= VISIT_TARGET_MS:
            low = fitting = count
        else:
            high = count
    return fitting
