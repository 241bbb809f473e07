"""Measures live searches through the whole product, alone and in bursts, in `legacy` and `fanout` mode.

Each search asks one of three stand-ins for cars that no other search wants and that are not yet stored.
"""

import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from urllib.parse import unquote_plus

import psutil

from infra.benchmarks.memory import process_tree, pss_mb
from infra.benchmarks.scratch import Scratch, wait_until
from infra.benchmarks.search_clients import Followed, reading_pages, search_at_once
from infra.benchmarks.traffic import repeating
from infra.benchmarks.workload import Figures, percentile
from infra.demo.standins.client import StandIns, stock_price_bands
from infra.demo.standins.server import in_process
from resources.capacity import measure_capacity
from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_value, load_queries
from resources.errors import OperatorError
from resources.settings import Settings
from tazzz_assets.catalog.query import CarFilter
from tazzz_assets.money.rates import rates_in_force
from tazzz_assets.search.fetching.state import enable_platform, protocol_of
from tazzz_assets.search.fetching.terms import search_terms

QUERIES = load_queries(__file__)
# Reading a process's PSS walks its page tables, which takes the product's CPU.
MEMORY_SAMPLES_PER_SECOND = 1
CONNECTION_SAMPLES_PER_SECOND = 10
PLATFORMS = ("che168", "encar", "avito")
LATENCY_SECONDS = 0.3
CARS_A_SEARCH = 30
# This rate is so high that it holds back neither mode.
REQUESTS_PER_SECOND = 1000
MAX_SEARCHES = 100
# Every search passes through the queue. One that stays this long was held there.
QUEUED_FROM_MS = 1000
IDLE_SECONDS = 5
MAX_SETTLING_SECONDS = 40
# What follows the loading of the cars must not slow the mode that goes first.
MAX_WARM_UP_SECONDS = 300
ALONE_SEARCHES = 10
FIRST_CARD_ALONE_MS, FIRST_CARD_IN_BURST_MS = 3000, 6000
GOAL_OF_ALL = {"first_stored_card_p95_ms": 100, "first_live_card_after_answer_p95_ms": 1000}
GOAL_MEMORY_MB, GOAL_CONNECTIONS, GOAL_PAGE_MS = 3072, 80, 5


def live_search(scratch: Scratch) -> Figures:
    """Returns the figures and the verdicts. `legacy` goes first, so it has fewer stored cars to send."""
    scratch.load_cars()
    sizes = scratch.workload.search_counts
    bursts: dict[tuple[str, object], Figures] = {}
    with in_process(LATENCY_SECONDS) as stand_ins:
        bench = _Bench(scratch, stand_ins)
        for mode in ("legacy", "fanout"):
            settings = {"DETAIL_DISPATCH_MODE": mode, "TAZZZ_SEARCHES_PER_CLIENT": "0"}
            with scratch.up(settings) as up_pid, scratch.connect() as conn:
                bench.warm_up(conn)
                bursts[mode, "alone"] = bench.alone(conn)
                for size in sizes:
                    bursts[mode, size] = bench.burst(conn, up_pid, size)
    figures: Figures = {"cores": os.cpu_count() or 0, "cars_a_search": CARS_A_SEARCH}
    for case in ("alone", *sizes):
        for mode in ("legacy", "fanout"):
            figures |= {f"{mode}_{case}_{name}": value for name, value in bursts[mode, case].items()}
    fewest, most = min(sizes), max(sizes)
    return figures | {
        "meets_required_alone": _is_within(
            bursts["fanout", "alone"], {"first_live_card_p95_ms": FIRST_CARD_ALONE_MS}
        ),
        f"meets_required_at_{fewest}": meets_required(bursts["fanout", fewest], bursts["legacy", fewest]),
        f"fits_at_{most}": fits(bursts["fanout", most]),
        f"meets_goal_at_{most}": meets_goal(bursts["fanout", most], bursts["fanout", fewest]),
    }


def meets_required(fanout: Figures, legacy: Figures) -> bool:
    timings = ("first_live_card_p95_ms", "all_details_p95_ms")
    return (
        _is_carried(fanout)
        and _is_within(fanout, {name: legacy.get(name, 0) for name in timings})
        and _is_within(fanout, {"first_live_card_p95_ms": FIRST_CARD_IN_BURST_MS})
    )


def fits(burst: Figures) -> bool:
    """Returns whether the burst lost nothing, within the limits on memory and connections."""
    memory_mb = float(burst["peak_memory_mb"]) + float(burst["peak_postgres_mb"])
    is_within_limits = memory_mb <= GOAL_MEMORY_MB and _is_within(
        burst, {"peak_connections": GOAL_CONNECTIONS}
    )
    return _is_carried(burst) and is_within_limits


def meets_goal(most: Figures, fewest: Figures) -> bool:
    return (
        fits(most)
        and _is_within(most, GOAL_OF_ALL)
        and _is_within(fewest, {"busy_page_p95_ms": GOAL_PAGE_MS})
    )


def _is_carried(burst: Figures) -> bool:
    return bool(burst["is_within_guard"]) and _is_within(
        burst, {"queued": 0, "lost_cars": 0, "doubled_cars": 0}
    )


def _is_within(figures: Figures, limits: Mapping[str, float | str]) -> bool:
    return all(name in figures and float(figures[name]) <= float(limit) for name, limit in limits.items())


class _Bench:
    def __init__(self, scratch: Scratch, stand_ins: StandIns) -> None:
        self._scratch, self._stand_ins = scratch, stand_ins
        self._settings = Settings.model_construct()  # The defaults, which the scratch home has too.
        self._seeds = count(1)

    def warm_up(self, conn: Connection) -> None:
        for platform in PLATFORMS:
            url = self._stand_ins.base_url(platform)
            enable_platform(
                conn, self._settings, platform, base_url=url, requests_per_second=REQUESTS_PER_SECOND
            )
        search_at_once(self._scratch.api_port, self._new_searches(conn, len(PLATFORMS)))
        _settle(conn, MAX_WARM_UP_SECONDS)

    def alone(self, conn: Connection) -> Figures:
        """Runs searches one after another."""
        size = len(PLATFORMS) if self._scratch.workload.is_brief else ALONE_SEARCHES
        searches = self._new_searches(conn, size)
        seen = [search_at_once(self._scratch.api_port, [filters])[0] for filters in searches]
        return _card_figures(seen, self._first_answers(conn, searches))

    def burst(self, conn: Connection, up_pid: int, size: int) -> Figures:
        searches = self._new_searches(conn, size)
        with reading_pages(self._scratch.api_port) as pages:
            _settle(conn)
            idle_from = time.time()
            time.sleep(self._scratch.seconds(IDLE_SECONDS))
            busy_from = time.time()
            is_settled = _settle(conn)
            load = _BurstLoad(self._scratch, up_pid, conn, self._settings)
            with load.watched():
                seen = search_at_once(self._scratch.api_port, searches)
                _settle(conn)  # A search's run can outlast it.
        began_at, ended_at = min(each.asked_at for each in seen), max(each.done_at or 0 for each in seen)
        admissions = fetch_rows(conn, QUERIES["admissions"], {"count": size})
        waits_ms, running = [each.wait_ms for each in admissions], [each.running for each in admissions]
        return {
            "was_idle": is_settled,
            "queued": sum(wait_ms >= QUEUED_FROM_MS for wait_ms in waits_ms),
            "longest_wait_ms": round(max(waits_ms)),
            "most_running": max(running),
            **_card_figures(seen, self._first_answers(conn, searches)),
            **load.figures(max(running)),
            **_spread("idle_page", (ms for at, ms in pages if idle_from <= at < busy_from)),
            **_spread("busy_page", (ms for at, ms in pages if began_at <= at < ended_at)),
        }

    def _new_searches(self, conn: Connection, size: int) -> list[CarFilter]:
        bands = stock_price_bands(
            self._stand_ins,
            PLATFORMS,
            rates_in_force(conn).exchange,
            search_count=-(-size // len(PLATFORMS)),
            cars_each=CARS_A_SEARCH,
            seed=next(self._seeds),
        )
        self._stand_ins.forget_requests()
        return [
            CarFilter(platform=(platform,), price_rub_min=low, price_rub_max=high)
            for low, high in bands
            for platform in PLATFORMS
        ][:size]

    def _first_answers(self, conn: Connection, searches: Sequence[CarFilter]) -> list[float | None]:
        """Returns when the stand-in answered each search's first request."""
        log = self._stand_ins.requests(kind="search")
        times = []
        for filters in searches:
            (platform,) = filters.platform
            request = protocol_of(platform).search_request(search_terms(conn, platform, filters)[0], 1)
            own = (each for each in log if unquote_plus(each.target).endswith(unquote_plus(request.path)))
            times.append(next((each.answered_at for each in own if each.platform == platform), None))
        return times


class _BurstLoad:
    """The memory and connections that the product holds. Make it while the product is idle."""

    def __init__(self, scratch: Scratch, up_pid: int, conn: Connection, settings: Settings) -> None:
        self._up_pid, self._postgres_pid = up_pid, scratch.database.pid
        self._conn, self._settings = conn, settings
        self._guard = measure_capacity(settings)
        self._samples_mb: list[tuple[int, int, int]] = []  # The product, Postgres, and what is available.
        self._connections: list[int] = []
        self._sample_memory()

    @contextmanager
    def watched(self) -> Iterator[None]:
        with (
            repeating(self._sample_memory, MEMORY_SAMPLES_PER_SECOND),
            repeating(self._sample_connections, CONNECTION_SAMPLES_PER_SECOND),
        ):
            yield
        self._sample_memory()
        self._sample_connections()

    def figures(self, most_running: int) -> Figures:
        product_mb, postgres_mb, available_mb = zip(*self._samples_mb, strict=True)
        growth_mb = max(product_mb) - product_mb[0]
        others = [each for each in psutil.Process().children() if "standins" in " ".join(each.cmdline())]
        return {
            "idle_memory_mb": product_mb[0],
            "peak_memory_mb": max(product_mb),
            "peak_postgres_mb": max(postgres_mb),
            "stand_ins_mb": pss_mb(others),
            "weight_mb": round(growth_mb / max(most_running, 1)),
            "guard_room_mb": self._guard.room_mb(),
            "least_available_mb": min(available_mb),
            "is_within_guard": growth_mb <= self._guard.room_mb()
            and min(available_mb) >= self._guard.min_available_mb,
            "peak_connections": max(self._connections),
        }

    def _sample_memory(self) -> None:
        postgres = process_tree(self._postgres_pid)
        product = process_tree(self._up_pid) - postgres
        available_mb = measure_capacity(self._settings).available_mb
        self._samples_mb.append((pss_mb(product), pss_mb(postgres), available_mb))

    def _sample_connections(self) -> None:
        self._connections.append(fetch_value(self._conn, QUERIES["connections"]))


def _settle(conn: Connection, max_seconds: float = MAX_SETTLING_SECONDS) -> bool:
    """Waits until Dagster runs nothing, and returns whether that came in time."""
    with suppress(OperatorError):
        wait_until(lambda: not fetch_value(conn, QUERIES["is_busy"]), "idle runs", max_seconds)
        return True
    return False


def _card_figures(seen: Sequence[Followed], answered_at: Sequence[float | None]) -> Figures:
    def timings(name: str, spans: Iterable[tuple[float | None, float | None]]) -> Figures:
        return _spread(name, ((end - start) * 1000 for start, end in spans if start and end))

    return {
        "with_stored_cards": sum(each.first_stored_at is not None for each in seen),
        **timings("first_stored_card", ((each.asked_at, each.first_stored_at) for each in seen)),
        **timings("first_live_card", ((each.asked_at, each.first_live_at) for each in seen)),
        **timings(
            "first_live_card_after_answer",
            zip(answered_at, (each.first_live_at for each in seen), strict=True),
        ),
        **timings("all_details", ((each.asked_at, each.done_at) for each in seen)),
        "lost_cars": sum(each.lost_count(CARS_A_SEARCH) for each in seen),
        "doubled_cars": sum(each.doubled_count(CARS_A_SEARCH) for each in seen),
    }


def _spread(name: str, timings_ms: Iterable[float]) -> Figures:
    values = list(timings_ms)
    return {f"{name}_p{share}_ms": percentile(values, share / 100) for share in (50, 95) if values}
