"""The spec sheets, the figures that cars take from them, their diet, and the way back from it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import dagster as dg
import msgspec
from pydantic import Field

from resources.dagster import (
    Pool,
    ProductSettings,
    Runner,
    in_step,
    one_op_job,
    only_counted,
    report_table,
    table_metadata,
)
from resources.db.connections import Connection
from tazzz_assets.cards.store.planning import IdRange
from tazzz_assets.configurations.diet import archive, lz4
from tazzz_assets.configurations.diet.context import DietContext
from tazzz_assets.configurations.diet.report import read_report, summarise_diet, take_inventory
from tazzz_assets.configurations.diet.restore import ACCEPT_SLIM_WARNING, restore_sheets
from tazzz_assets.configurations.diet.slim import OUTSIDE_READERS_WARNING, return_all_space, slim_sheets
from tazzz_assets.configurations.figure_store import read_figures
from tazzz_assets.configurations.importer import import_sheet_files
from tazzz_assets.configurations.projections import store_replies

SHEET_ID_RANGES = "configuration_id_ranges"
BACKFILL_TAG = "dagster/backfill"


class SheetFiles(dg.Config):
    paths: list[str] = Field(default=[], description="Files or folders on the server.")
    legacy: bool = Field(default=False, description="Store the old form: four text columns.")
    encoding: str | None = Field(default=None, description="Such as gb18030, where it cannot be told.")


@dg.asset(group_name="configurations", kinds={"postgres"}, pool=Pool.IMPORT)
def car_configurations(
    context: dg.AssetExecutionContext, config: SheetFiles, runner: Runner, settings: ProductSettings
) -> dg.MaterializeResult[None]:
    """One spec sheet a trim, from DongCheDi or Autohome. Materialise it with paths to import them."""
    if not config.paths:
        if context.job_name == import_configurations.name:
            raise dg.Failure("Nothing was imported: give `paths` at least one file or folder on this server.")
        return only_counted(context, runner.conn, "car_configurations")
    paths = [Path(path).expanduser() for path in config.paths]
    report = import_sheet_files(runner, settings, paths, legacy=config.legacy, encoding=config.encoding)
    for note in report.first_rejects + report.first_left_as_text:
        context.log.warning(f"{note.file}: {note.cause}")
    counts = {name: value for name, value in msgspec.structs.asdict(report).items() if type(value) is int}
    if not (report.created or report.updated or report.unchanged):
        raise dg.Failure("No spec sheet was found, or all were rejected.", counts)
    return in_step(counts | {"new_keys": report.new_keys} | table_metadata(runner.conn, "car_configurations"))


@dg.asset(deps=[car_configurations], group_name="configurations", kinds={"postgres"}, pool=Pool.SHEET_FIGURES)
def configuration_figures(runner: Runner) -> dg.MaterializeResult[None]:
    """The power and displacement of each sheet, also of one that SQL or a copy of another site wrote."""
    read_sheets = read_figures(runner)
    return in_step({"read_sheets": read_sheets} | table_metadata(runner.conn, "configuration_figures"))


@dg.asset(
    deps=[car_configurations, "glossary"],
    group_name="configurations",
    kinds={"postgres"},
    pool=Pool.SHEET_FIGURES,
)
def configuration_projections(runner: Runner) -> dg.MaterializeResult[None]:
    """Each spec sheet in Russian, ready to be served."""
    stored = store_replies(runner)
    return in_step({"stored_sheets": stored} | table_metadata(runner.conn, "configuration_projections"))


class Diet(dg.Config):
    dry_run: bool = False


@dg.asset(
    deps=["car_configurations"],
    partitions_def=dg.DynamicPartitionsDefinition(name=SHEET_ID_RANGES),
    description="Spec sheets cut to the keys in use. Materialised alone, it runs `tazzz configs diet`; "
    f"among other assets it is left out. {OUTSIDE_READERS_WARNING}",
    group_name="configurations",
    kinds={"postgres"},
    output_required=False,
    pool=Pool.ID_RANGES,
)
def slim_configurations(
    context: dg.AssetExecutionContext, config: Diet, runner: Runner, settings: ProductSettings
) -> Iterator[dg.MaterializeResult[None]]:
    if _launched_assets(context) != {context.asset_key}:
        context.log.info("Skipped. The diet runs only when slim_configurations is materialised alone.")
        return
    context.log.warning(OUTSIDE_READERS_WARNING)
    diet = DietContext(runner, settings, context.log.warning)
    result = slim_sheets(diet, IdRange.from_key(context.partition_key), is_dry_run=config.dry_run)
    if result.faults or result.new_keys:
        context.log.warning(f"Left as they were: {result.faults}. New keys: {result.new_keys}.")
    metadata = _sizes(runner.conn, msgspec.to_builtins(result))
    if config.dry_run:
        context.log_event(
            dg.AssetObservation(context.asset_key, partition=context.partition_key, metadata=metadata)
        )
    else:
        yield in_step(metadata)


def _launched_assets(context: dg.AssetExecutionContext) -> set[dg.AssetKey]:
    """Returns what the operator selected. A backfill splits that among its runs, so it is asked first."""
    backfill_id = context.run.tags.get(BACKFILL_TAG)
    backfill = context.instance.get_backfill(backfill_id) if backfill_id else None
    selected = backfill.asset_selection if backfill else None
    return set(selected or context.job_def.asset_layer.executable_asset_keys)


def _sizes(conn: Connection, result: dict[str, Any]) -> dict[str, Any]:
    summary, report = msgspec.structs.asdict(summarise_diet(conn)), msgspec.structs.asdict(read_report(conn))
    return summary | result | {name: value for name, value in report.items() if value is not None}


import_configurations = dg.define_asset_job(
    "import_configurations",
    [car_configurations],
    config={"ops": {"car_configurations": {"config": {"paths": []}}}},
    description="Loads DongCheDi's and Autohome's spec sheets, as `tazzz configs import` does.",
)
read_sheet_figures = dg.define_asset_job(
    "read_sheet_figures",
    [configuration_figures],
    description="Reads the power and displacement of new and changed spec sheets.",
)
store_ready_sheets = dg.define_asset_job(
    "store_ready_sheets",
    [configuration_projections],
    description="Translates new and changed spec sheets, so that the API serves them ready.",
)


class Sample(dg.Config):
    rows: int | None = Field(default=None, ge=1, description="All of them if not given.")


class Recompression(dg.Config):
    undo: bool = False


class Restoring(dg.Config):
    accept_slim: bool = Field(default=False, description=ACCEPT_SLIM_WARNING)


class ArchiveMove(dg.Config):
    direction: Literal["out", "in"]
    file: str


class Dropping(dg.Config):
    is_confirmed: bool = Field(description=archive.DROP_WARNING)


def _show(context: dg.OpExecutionContext, diet: DietContext, result: Any) -> None:
    """Shows the result on the step, and the table's new sizes on the asset."""
    context.add_output_metadata(msgspec.to_builtins(result))
    context.log_event(dg.AssetObservation(slim_configurations.key, metadata=_sizes(diet.conn, {})))


@one_op_job(Pool.BACKFILL, op_name="count_keys")
def inventory_configurations(
    context: dg.OpExecutionContext, config: Sample, runner: Runner, settings: ProductSettings
) -> None:
    """Counts each key's bytes, as `tazzz configs inventory` does."""
    diet = DietContext(runner, settings, context.log.warning)
    _show(context, diet, take_inventory(diet, config.rows))


@one_op_job(Pool.BACKFILL, op_name="recompress_text")
def recompress_configurations(
    context: dg.OpExecutionContext, config: Recompression, runner: Runner, settings: ProductSettings
) -> None:
    """Rewrites the text columns under lz4, or pglz again, as `tazzz configs lz4` does."""
    diet = DietContext(runner, settings, context.log.warning)
    if not lz4.has_lz4(diet.conn):
        context.log.warning(lz4.NO_LZ4)
        return
    context.log.info(str(lz4.estimate_lz4(diet.conn)))
    _show(context, diet, lz4.recompress(diet, "pglz" if config.undo else "lz4"))


@one_op_job(Pool.BACKFILL)
def return_configuration_space(
    context: dg.OpExecutionContext, runner: Runner, settings: ProductSettings
) -> None:
    """Gives the freed space back to the operating system under a short lock, as `configs diet` does last."""
    diet = DietContext(runner, settings, context.log.warning)
    _show(context, diet, return_all_space(diet)._asdict())


@one_op_job(Pool.BACKFILL, op_name="restore_text")
def restore_configurations(
    context: dg.OpExecutionContext, config: Restoring, runner: Runner, settings: ProductSettings
) -> None:
    """Puts the original text back, as `tazzz configs restore` does."""
    diet = DietContext(runner, settings, context.log.warning)
    _show(context, diet, result := restore_sheets(diet, accepts_slim=config.accept_slim))
    if result.restored:
        report_table(context, diet.conn, "car_configurations", {"restored": result.restored})
    if result.left_slim:
        raise dg.Failure(f"{result.left_slim:,} sheets stay slim.", msgspec.to_builtins(result))


@one_op_job(Pool.BACKFILL, op_name="move_archive")
def move_configuration_archive(
    context: dg.OpExecutionContext, config: ArchiveMove, runner: Runner, settings: ProductSettings
) -> None:
    """Moves the archive out to a file or back, as `tazzz configs archive` does."""
    diet = DietContext(runner, settings, context.log.warning)
    move = archive.move_archive_out if config.direction == "out" else archive.move_archive_in
    _show(context, diet, move(diet, Path(config.file).expanduser().absolute()))


@one_op_job(Pool.BACKFILL, op_name="delete_archive")
def drop_configuration_archive(
    context: dg.OpExecutionContext, config: Dropping, runner: Runner, settings: ProductSettings
) -> None:
    """Deletes the archive for good, as `tazzz configs drop-archive` does."""
    if not config.is_confirmed:
        raise dg.Failure("Nothing was changed. Set is_confirmed.")
    diet = DietContext(runner, settings, context.log.warning)
    _show(context, diet, {"returned_bytes": archive.drop_archive(diet)})


diet_configurations = dg.define_asset_job(
    "diet_configurations",
    dg.AssetSelection.assets(slim_configurations),
    description="The diet, by range of rows. Run return_configuration_space after the last range.",
)
