"""The parts of a run, their order, and running them so that one that fails loses no other."""

import os
import signal
import time
import timeit
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from infra.benchmarks.move import move_loaded
from infra.benchmarks.scratch import Scratch, scratch_home
from infra.benchmarks.speed import (
    backfill,
    building,
    changes,
    changing_pages,
    filters,
    growth,
    guests,
    index,
    overload,
    pages,
    start,
)
from infra.benchmarks.speed.memory_limit import held_to_production
from infra.benchmarks.speed.results import read_results, save_results
from infra.benchmarks.speed.site import PRODUCTION_MEMORY_MB, Site
from infra.benchmarks.workload import Figures, Workload
from resources.capacity import measure_capacity
from resources.errors import UsageError
from resources.settings import Settings

Part = Callable[[Site], Figures]

# Each runs once for a folder. Without one that is not a probe, there is nothing to measure.
BUILD_STEPS: dict[str, Part] = {
    "load-tenth": building.load_tenth,
    "probe-tenth": growth.probe,
    "load": building.load_rest,
    "load-sheets": building.load_sheets,
    "settle": building.settle,
    "probe": growth.probe,
}
# Those that change the data least come first.
PARTS: dict[str, Part] = {
    "size": building.size,
    "pages": pages.pages,
    "filters": filters.filters,
    "index": index.index,
    "overload": overload.overload,
    "guests": guests.guests,
    "backfill-pages": backfill.backfill_pages,
    "changing-pages": changing_pages.changing_pages,
    "repricing-pages": changing_pages.repricing_pages,
    "changes": changes.changes,
    "start": start.start,
    "backfill": backfill.backfill,
    "repricing": backfill.repricing,
    "import-more": building.import_more,
}
GROWTH, MOVE = "growth", "move"


def run_parts(
    names: Collection[str], folder: Path, workload: Workload, settings: Settings, *, holds_memory: bool
) -> Iterator[tuple[str, Figures]]:
    """Yields each step's figures once they are saved. A failed one has an `error`."""
    results = read_results(folder)
    chosen = {name: part for name, part in (PARTS | {MOVE: _move}).items() if name in names}
    built = results["setup"] if "load-tenth" in results else {}
    sizes = {name: built.get(name, getattr(workload, name)) for name in ("cars", "sheet_rows")}
    if chosen and sizes["cars"] != workload.cars:
        raise UsageError(f"{folder} was built with --cars {sizes['cars']}; give that, or another folder.")
    workload = replace(workload, sheet_rows=sizes["sheet_rows"])

    def measure(name: str, part: Part, site: Site) -> tuple[str, Figures]:
        loop_before_ms, started = _reference_loop_ms(), time.monotonic()
        try:
            figures = part(site)
        except Exception as error:
            figures = {"error": f"{type(error).__name__}: {error}"}
        results[name] = figures | {
            "took_seconds": round(time.monotonic() - started),
            "memory_held": is_held,
            "reference_loop_ms": round((loop_before_ms + _reference_loop_ms()) / 2),
        }
        save_results(folder, results)
        return name, results[name]

    def measure_growth(_: Site) -> Figures:
        with scratch_home(settings) as empty:
            return growth.slim_growth(Site(empty, workload))

    site = Site(Scratch(folder, settings.conda_channel), workload)
    site.scratch.database.stop()  # A killed run may have left one.
    with ExitStack() as held:
        # As Ctrl-C does, so that the servers and the database stop too.
        held.callback(
            signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler)
        )
        memory_mb = measure_capacity(settings).total_mb
        obstacle: str | None = "--hold-memory was not given"
        if holds_memory or memory_mb <= PRODUCTION_MEMORY_MB:
            obstacle = held.enter_context(held_to_production(memory_mb))
        held.callback(site.scratch.database.stop)
        is_held = obstacle is None
        results["setup"] = {
            **sizes,
            "cores": os.cpu_count(),
            "memory_mb": min(memory_mb, PRODUCTION_MEMORY_MB) if is_held else memory_mb,
            "memory": "within production's" if is_held else f"NOT held to production's: {obstacle}",
            "is_brief": workload.is_brief,
        }
        yield "setup", results["setup"]
        if chosen and "load-tenth" in results:
            site.scratch.command("db", "migrate")  # An earlier release may have built the folder.
        for name, step in BUILD_STEPS.items() if chosen else ():
            is_probe = step is growth.probe
            if name not in results or ("error" in results[name] and not is_probe):
                yield measure(name, step, site)
                if "error" in results[name] and not is_probe:
                    return
        for name, part in chosen.items():
            yield measure(name, part, site)
        if GROWTH in names:
            site.scratch.database.stop()
            yield measure(GROWTH, measure_growth, site)


def _reference_loop_ms() -> float:
    """A virtual machine's speed drifts; this says how fast a core was around a part."""
    return timeit.timeit("sum(number * number for number in range(1_000_000))", number=1) * 1000


def _move(site: Site) -> Figures:
    site.scratch.database.start()
    return move_loaded(site.scratch)
