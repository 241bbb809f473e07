"""The host's observed assets, and the jobs that prune, compact, back up, export and copy a site."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dagster as dg
import msgspec
from pydantic import Field

from resources.capacity import measure_capacity
from resources.dagster import (
    SINGLE_RUN_TAG,
    Database,
    Pool,
    ProductSettings,
    Runner,
    freshness_window,
    one_op_job,
    report_saved_cars,
    report_table,
    table_spec,
)
from resources.files.disk import DECIMAL_MB, MB
from resources.files.home import private_folder
from tazzz_assets.catalog.changes import prune_changes
from tazzz_assets.enrichment.photos.usage import queue_lost_photos
from tazzz_assets.operations.analysts.options import FILTER_NAMES, Locale, parse_filters
from tazzz_assets.operations.backups.backup import back_up_and_prune
from tazzz_assets.operations.catching_up import end_if_caught_up
from tazzz_assets.operations.monitoring import compaction, old_data, pruning
from tazzz_assets.operations.monitoring.capacity import (
    advise_on_reserve,
    cache_fault,
    disk_fault,
    measure_memory,
    measure_storage,
    record_disk_use,
    searches_fault,
)
from tazzz_assets.operations.site_copy.copying import copy_site
from tazzz_assets.operations.site_copy.report import fault_lines, plan_lines
from tazzz_assets.operations.site_copy.site_map import read_map

DISK, DATABASE, CAPACITY = (dg.AssetKey(["host", name]) for name in ("disk", "database_size", "capacity"))

backups = table_spec(
    "backups",
    "The dumps of the whole database, a row for each.",
    "host",
    freshness_policy=freshness_window(warn_days=1.5, fail_days=3),
)

# Dagster is pinned to one minor version, and every process would print this at its start.
warnings.filterwarnings("ignore", ".*`multi_observable_source_asset`", dg.BetaWarning)


@dg.multi_observable_source_asset(  # type: ignore[untyped-decorator]
    specs=[
        dg.AssetSpec(DISK, description="The database's volume, and the days that it lasts."),
        dg.AssetSpec(DATABASE, deps=["parsed_cars"], description="The database's size and growth."),
        dg.AssetSpec(CAPACITY, description="The memory budget, and the searches that fit into it."),
    ],
    check_specs=[
        dg.AssetCheckSpec("disk_lasts", asset=DISK, description="The disk lasts 30 days."),
        dg.AssetCheckSpec("fits_in_cache", asset=DATABASE, description="The hot data fits for as long."),
        dg.AssetCheckSpec("searches_fit", asset=CAPACITY, description="TAZZZ_WANTED_SEARCHES fit at once."),
    ],
    group_name="host",
)
def host(database: Database, settings: ProductSettings) -> Iterator[dg.ObserveResult]:
    capacity = measure_capacity(settings)
    storage, memory = (
        measure_storage(database, settings, capacity),
        measure_memory(database, settings, capacity),
    )
    if storage.disk_used_mb is not None:
        record_disk_use(database, storage.disk_used_mb * MB)
    sizes = msgspec.to_builtins(storage)
    disk = {name: sizes.pop(name) for name in list(sizes) if name.startswith(("disk_", "volume"))}
    budget = msgspec.to_builtins(memory) | {"advice": advise_on_reserve(memory)}
    disk = _led_by(disk, "disk_free_mb", "disk_days_left")
    sizes = _led_by(sizes, "database_mb", "cars", "cars_per_day")
    budget = _led_by(budget, "searches_that_fit", "budget_mb", "available_mb")
    yield _observed(DISK, disk, "disk_lasts", disk_fault(storage))
    yield _observed(DATABASE, sizes, "fits_in_cache", cache_fault(storage))
    yield _observed(CAPACITY, budget, "searches_fit", searches_fault(memory, settings))


def _led_by(figures: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: figures[name] for name in names} | figures


def _observed(
    key: dg.AssetKey, metadata: dict[str, Any], check_name: str, fault: str | None
) -> dg.ObserveResult:
    check = dg.AssetCheckResult(
        passed=fault is None,
        asset_key=key,
        check_name=check_name,
        description=fault,
        severity=dg.AssetCheckSeverity.WARN,
    )
    return dg.ObserveResult(asset_key=key, metadata=metadata, check_results=[check])


observe_host = dg.define_asset_job(
    "observe_host",
    dg.AssetSelection.assets(DISK, DATABASE, CAPACITY),
    description="Records and checks what `tazzz host capacity` shows.",
    tags={SINGLE_RUN_TAG: "observe_host"},  # Dagster offers an observation no pool.
)


@one_op_job(Pool.UPKEEP)
def prune_history(context: dg.OpExecutionContext, runner: Runner, settings: ProductSettings) -> None:
    """Deletes old runs, events, ticks, imports, alerts and unused results. Assets keep their latest state."""
    context.add_output_metadata(pruning.prune_history(runner, settings))


class PruneRequest(dg.Config):
    older_than_days: int = Field(description="What is older than this is deleted for good.")
    kinds: list[str] = Field(
        default=[], description=f"Any of {', '.join(old_data.OldDataKind)}. None means all."
    )
    dry_run: bool = Field(default=False, description="Count what would go, and delete nothing.")


@one_op_job(Pool.UPKEEP, op_name="delete_old_data")
def prune_old_data(
    context: dg.OpExecutionContext, config: PruneRequest, runner: Runner, settings: ProductSettings
) -> None:
    """Deletes old posts, rejected rows, inbox files and long-gone cars for good, as `tazzz prune` does."""
    kinds, before = old_data.kinds_named(config.kinds), old_data.cutoff_of(config.older_than_days)
    if config.dry_run:
        context.add_output_metadata(old_data.count_old_data(runner.conn, settings, kinds, before))
        return
    counts = old_data.prune_old_data(runner, settings, kinds, before)
    context.add_output_metadata(counts)
    if counts.get("gone_cars"):
        report_saved_cars(context, {"deleted": counts["gone_cars"]})


@one_op_job(Pool.UPKEEP)
def find_lost_photos(context: dg.OpExecutionContext, database: Database, settings: ProductSettings) -> None:
    """Queues the cars whose mirrored files are missing, as `tazzz enrich photos` does first."""
    context.add_output_metadata({"lost_photos": queue_lost_photos(database, settings)})


@one_op_job(Pool.BACKFILL)
def compact_storage(context: dg.OpExecutionContext, runner: Runner) -> None:
    """Recompresses stored cards and source records, as `tazzz db compact` does."""
    result = compaction.compact_storage(runner)
    if result.damaged:
        context.log.warning(f"{result.damaged:,} stored frames are damaged, and were left as they are.")
    context.add_output_metadata(msgspec.to_builtins(result))


class ExportRequest(dg.Config):
    path: str = Field(description="Ends in .parquet or .csv. A relative one starts at exports/ in the home.")
    filters: dict[str, str] = Field(default={}, description=f"Any of {', '.join(FILTER_NAMES)}.")
    locale: Locale = Field(default=Locale.EN, description="The locale of the Excel that is to open a CSV.")
    replace: bool = Field(default=False, description="Whether an existing file may be replaced.")


@one_op_job(Pool.EXPORT, op_name="write_export")
def export_cars(
    context: dg.OpExecutionContext, config: ExportRequest, database: Database, settings: ProductSettings
) -> None:
    """Writes cars to a Parquet or CSV file, as `tazzz export` does."""
    from tazzz_assets.operations.analysts import export  # Polars would add 40 MB to every process of Dagster.

    path = private_folder(settings.home / "exports") / config.path
    wanted = parse_filters(config.filters.items())
    written = export.export_cars(database, path, wanted, locale=config.locale, replace=config.replace)
    context.add_output_metadata(msgspec.to_builtins(written))


@one_op_job(Pool.BACKUP)
def back_up_database(context: dg.OpExecutionContext, database: Database, settings: ProductSettings) -> None:
    """Writes a whole backup to TAZZZ_BACKUP_FOLDER, then deletes its own beyond TAZZZ_BACKUP_KEEP."""
    dump, deleted = back_up_and_prune(database, settings, context.log.info)
    context.add_output_metadata({**msgspec.to_builtins(dump), "deleted": deleted})
    size = {"size_mb": round(dump.size_bytes / DECIMAL_MB, 1)}
    report_table(context, database, "backups", size | msgspec.to_builtins(dump))


class SiteCopyConfig(dg.Config):
    # Dagster stores and shows a run's config, so the URL itself has no place in it.
    url_file: str = Field(
        description="A file on this server that holds the source's URL. Not the URL itself."
    )
    map_file: str | None = Field(default=None, description="A TOML or JSON map on this server.")
    dry_run: bool = Field(
        default=True, description="Show the plan and what would be rejected; write nothing."
    )
    max_retired_share: float | None = Field(
        default=None, ge=0, le=1, description="For this run, in place of TAZZZ_MAX_RETIRED_SHARE."
    )


@one_op_job(Pool.IMPORT, op_name="copy_tables")
def copy_existing_site(
    context: dg.OpExecutionContext, config: SiteCopyConfig, runner: Runner, settings: ProductSettings
) -> None:
    """Copies an existing site's cars and spec sheets, as `tazzz import --from-db` does."""
    share = config.max_retired_share
    report = copy_site(
        runner,
        _read_url(config.url_file),
        read_map(Path(config.map_file).expanduser() if config.map_file else None),
        max_retired_share=settings.max_retired_share if share is None else share,
        is_dry_run=config.dry_run,
        on_plan=lambda plan: context.log.info("\n".join(plan_lines(plan))),
    )
    if faults := "\n".join(fault_lines(report)):
        context.log.warning(faults)
    if not config.dry_run:
        cars = {"created": report.created, "updated": report.updated, "retired": report.retired}
        if any(cars.values()):
            report_saved_cars(context, cars)
        if report.configurations.created or report.configurations.updated:
            report_table(
                context, runner.conn, "car_configurations", msgspec.to_builtins(report.configurations)
            )
    if report.not_retired:
        raise dg.Failure(f"No car was retired: {report.not_retired}.", msgspec.to_builtins(report))
    context.add_output_metadata(msgspec.to_builtins(report))


def _read_url(url_file: str) -> str:
    try:
        return Path(url_file).expanduser().read_text(encoding="utf-8-sig")
    except (OSError, ValueError):
        pass  # Dagster prints an error's context, and the name may be the URL, given by mistake.
    raise dg.Failure("url_file must name a readable UTF-8 file that holds the source's URL.")


@one_op_job(Pool.UPKEEP)
def end_catching_up(context: dg.OpExecutionContext, database: Database, settings: ProductSettings) -> None:
    """Lets alerts see every change again, once the cars stored before an upgrade are derived and priced."""
    context.add_output_metadata({"ended": end_if_caught_up(database, settings)})


@one_op_job(Pool.UPKEEP)
def prune_catalog_changes(context: dg.OpExecutionContext, database: Database) -> None:
    """Deletes the changes that the API's column indexes have long since applied."""
    context.add_output_metadata({"deleted": prune_changes(database)})
