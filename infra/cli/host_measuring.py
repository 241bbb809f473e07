"""`tazzz host disk`, `plans` and `capacity`, which measure the server and change no data."""

from pathlib import Path
from typing import Annotated

import msgspec
import psycopg
from cyclopts import Parameter

from infra.cli.common import (
    JsonFlag,
    Switch,
    between,
    open_database,
    print_json,
    print_line,
    progress_line,
)
from infra.host.disk import describe_verdict, measure_disk, recommend_disk
from infra.host.plans import (
    MIN_RUNS,
    PlanReport,
    PlanSnapshot,
    QueryDifference,
    QueryValues,
    build_report,
    read_snapshot,
    take_snapshot,
)
from resources.capacity import measure_capacity
from resources.db.connections import connect, database_url
from resources.errors import OperatorError, UsageError
from resources.files.home import private_folder, write_private
from resources.settings import load_settings
from tazzz_assets.operations.monitoring.capacity import (
    advise_on_reserve,
    cache_fault,
    disk_fault,
    measure_memory,
    measure_storage,
    searches_fault,
)

USUAL_COSTS = (1.1, 1.5, 2.0, 4.0)


def disk(
    path: Path | None = None,
    *,
    size_mb: Annotated[int, between(1, 1_000_000)] = 512,
    seconds: Annotated[float, between(0.01, 600)] = 5,
    months: Annotated[int, between(0, 240)] = 24,
    strict: Switch = False,
    json: JsonFlag = False,
) -> int:
    """Measure a disk past the page cache, and size a new one.

    Args:
        path: A folder on the disk. By default the database's, or the home.
        size_mb: The size of the test file.
        seconds: How long to read at random.
        months: The growth that the new disk must hold.
        strict: Exit with 1 unless the disk is shown to meet 0.3 ms.
    """
    settings = load_settings()
    folder = path or settings.database_volume or private_folder(settings.home)
    with progress_line() as show:
        speed = measure_disk(folder, size_mb, seconds, settings.min_free_disk_mb, show)
        show("Sizing")
        new_disk, basis = recommend_disk(settings, folder, months)
    if json:
        print_json(
            msgspec.structs.asdict(speed)
            | {"verdict": describe_verdict(speed), "new_disk": new_disk, "sizing_basis": basis}
        )
    else:
        print_line(
            f"random read  {speed.random_read_ms} ms (p99 {speed.random_read_p99_ms}), {speed.iops:,} IOPS"
        )
        print_line(f"sequential   {speed.sequential_mb_per_s:,.0f} MB/s")
        print_line(describe_verdict(speed))
        print_line(
            f"A new disk: {new_disk.recommended_gb:,} GB. Used {new_disk.used_gb} + projections "
            f"{new_disk.projections_gb} + growth in {months} months {new_disk.growth_gb or 0} + margin "
            f"{new_disk.margin_gb} GB, and at least 120 ({basis})."
        )
    return int(strict and not speed.meets_target)


def plans(
    *,
    save: Path | None = None,
    compare: Annotated[list[Path] | None, Parameter(consume_multiple=True, negative=())] = None,
    try_costs: Switch = False,
    cost: Annotated[list[float] | None, Parameter(consume_multiple=True, negative=())] = None,
    runs: Annotated[int, between(MIN_RUNS, 1000)] = 21,
    json: JsonFlag = False,
) -> None:
    """Save the plans and timings of the eight hottest queries, or compare saves. Changes nothing.

    Args:
        save: A new file for the save. By default one under plans/ in the home.
        compare: An earlier save to compare with now, or two saves to compare with each other.
        try_costs: Try a random_page_cost of 1.1, 1.5, 2 and 4 too.
        cost: The values of random_page_cost to try instead.
        runs: How often each query is timed.
    """
    saves = [read_snapshot(path) for path in compare or ()]
    costs = cost or (USUAL_COSTS if try_costs else ())
    if len(saves) > 2 or (len(saves) == 2 and (save or costs)):
        raise UsageError("--compare takes one save, or two without --save, --cost and --try-costs.")
    if not all(0 < each <= 1000 for each in costs):
        raise UsageError("--cost must be above 0 and at most 1,000.")
    earlier = saves[0] if saves else None
    if len(saves) == 2:
        latest = saves[1]
    else:
        latest, save = _take_and_write(save, earlier.values if earlier else None, list(costs), runs)
    report = build_report(earlier, latest, save)
    if json:
        print_json(report)
    else:
        _print_plans(report, latest)


def _take_and_write(
    path: Path | None, values: QueryValues | None, costs: list[float], runs: int
) -> tuple[PlanSnapshot, Path]:
    settings = load_settings()
    if path and (path.exists() or not path.parent.is_dir()):
        raise UsageError(f"--save needs a new file in a folder that exists, which {path} is not.")
    try:
        with connect(database_url(settings)) as conn, progress_line() as show:
            taken = take_snapshot(conn, settings, values, costs, runs, show)
        path = path or private_folder(settings.home / "plans") / f"{taken.taken_at:%Y%m%d-%H%M%S-%f}.json"
        write_private(path, msgspec.json.format(msgspec.json.encode(taken)).decode())
    except (psycopg.errors.UndefinedTable, psycopg.errors.UndefinedColumn):
        raise OperatorError("The database is not at this release. Run `tazzz db migrate`.") from None
    except OSError as error:
        raise OperatorError(f"Cannot write {path}: {error.strerror}.") from None
    return taken, path


def _print_plans(report: PlanReport, latest: PlanSnapshot) -> None:
    def print_difference(each: QueryDifference, aside: str = "") -> None:
        plan = ", new plan" if each.has_new_plan else ""
        print_line(
            f"{each.query:<22} {each.before_ms:9.2f} -> {each.after_ms:9.2f} ms  {each.verdict}{plan}{aside}"
        )
        for line in (*(f"- {step}" for step in each.lost_steps), *(f"+ {step}" for step in each.new_steps)):
            print_line(f"    {line}")

    for name, each in () if report.comparison else latest.queries.items():
        note = f"first run {each.first_run_ms:.1f} ms" if each.steps else "timed out"
        print_line(f"{name:<22} {report.median_ms[name]:9.2f} ms  ({note})")
    for change in report.comparison:
        print_difference(
            change, f" (first run {change.before_first_run_ms:.1f} -> {change.after_first_run_ms:.1f})"
        )
    for text in report.other_changes:
        print_line(f"Also changed: {text}")
    for cost, differences in report.trials.items():
        replanned = [change for change in differences if change.has_new_plan]
        print_line(f"random_page_cost = {cost}: {len(replanned)} of {len(differences)} plans change")
        for change in replanned:
            print_difference(change)
    if report.advice:
        print_line(report.advice)
    if report.saved_to:
        print_line(f"Saved to {report.saved_to}")


def capacity(*, json: JsonFlag = False) -> None:
    """Show the memory budget, the searches that fit, and how long disk and cache last."""
    settings = load_settings()
    with open_database() as conn:
        measured = measure_capacity(settings)
        memory, storage = measure_memory(conn, settings, measured), measure_storage(conn, settings, measured)
    faults = [disk_fault(storage), cache_fault(storage)]
    warnings = [each for each in (*faults, searches_fault(memory, settings)) if each]
    if json:
        figures = msgspec.structs.asdict(memory) | msgspec.structs.asdict(storage)
        print_json(figures | {"advice": advise_on_reserve(memory), "warnings": warnings})
        return

    def lasts(days: int | None) -> str:
        unknown = (
            "too little history to say how long it lasts" if storage.cars_per_day is None else "no growth"
        )
        return unknown if days is None else "lasts over ten years" if days > 3650 else f"lasts {days:,} days"

    programs = ", ".join(f"{name} {size_mb:,}" for name, size_mb in memory.largest_programs_mb.items())
    cap = f"; the settings allow {memory.search_cap}" if memory.search_cap else ""
    rate = "unknown" if storage.cars_per_day is None else f"{storage.cars_per_day:,.0f} cars a day"
    lines = {
        "memory": f"{memory.total_mb:,} MB ({memory.limited_by}), {memory.available_mb:,} available",
        "budget": f"{memory.budget_mb:,} MB for searches, after a reserve of {memory.reserve_mb:,}",
        "others": f"{memory.others_mb:,} MB ({programs})",
        "searches": f"{memory.searches_that_fit} of {memory.search_weight_mb} MB fit, "
        f"{memory.searches_running} running{cap}",
        "database": f"{storage.database_mb:,} MB, {storage.cars:,} cars",
        "growth": f"{rate} ({storage.growth_basis})",
        "disk": f"{storage.disk_free_mb:,} MB free; {lasts(storage.disk_days_left)}"
        if storage.volume
        else "unknown for an outside database; set TAZZZ_DATABASE_VOLUME",
        "cache": f"{storage.hot_data_mb:,} of {storage.cache_mb:,} MB; {lasts(storage.cache_days_left)}",
    }
    for line in (
        *(f"{name:<9} {text}" for name, text in lines.items()),
        advise_on_reserve(memory),
        *warnings,
    ):
        print_line(line)
