"""The stored spec sheets, the figures that cars take from them, and the diet by range of rows."""

from collections.abc import Iterator
from pathlib import Path

import dagster as dg
import msgspec
from pydantic import Field

from resources.dagster import (
    Pool,
    ProductSettings,
    Runner,
    table_metadata,
)
from tazzz_assets.cards.store.ranges import IdRange
from tazzz_assets.configurations.diet.context import DietContext
from tazzz_assets.configurations.diet.report import read_report
from tazzz_assets.configurations.diet.slim import OUTSIDE_READERS_WARNING, slim_sheets
from tazzz_assets.configurations.figure_store import read_figures
from tazzz_assets.configurations.importer import import_sheet_files

SHEET_ID_RANGES = "configuration_id_ranges"


class SheetFiles(dg.Config):
    paths: list[str] = Field(default=[], description="Files or folders on the server.")
    legacy: bool = Field(default=False, description="Store the old form: four text columns.")


@dg.asset(group_name="configurations", kinds={"postgres"}, pool=Pool.IMPORT)
def car_configurations(
    context: dg.AssetExecutionContext, config: SheetFiles, runner: Runner, settings: ProductSettings
) -> dg.MaterializeResult[None]:
    """One spec sheet a trim, from DongCheDi or Autohome. Materialise it with paths to import them."""
    paths = [Path(path).expanduser() for path in config.paths]
    report = import_sheet_files(runner, settings, paths, legacy=config.legacy)
    for note in report.first_rejects + report.first_left_as_text:
        context.log.warning(f"{note.file}: {note.cause}")
    counts = {name: value for name, value in msgspec.structs.asdict(report).items() if type(value) is int}
    return dg.MaterializeResult(
        metadata=table_metadata(runner.conn, "car_configurations") | counts | {"new_keys": report.new_keys}
    )


@dg.asset(deps=[car_configurations], group_name="configurations", kinds={"postgres"}, pool=Pool.SHEET_FIGURES)
def configuration_figures(runner: Runner) -> dg.MaterializeResult[None]:
    """The power and displacement of each sheet, also of one that SQL or a copy of another site wrote."""
    return dg.MaterializeResult(metadata={"read_sheets": read_figures(runner)})


class Diet(dg.Config):
    dry_run: bool = False


@dg.asset(
    deps=["car_configurations"],
    partitions_def=dg.DynamicPartitionsDefinition(name=SHEET_ID_RANGES),
    description=f"Spec sheets cut to the keys in use, as by `tazzz configs diet`. {OUTSIDE_READERS_WARNING}",
    group_name="configurations",
    kinds={"postgres"},
    output_required=False,
    pool=Pool.ID_RANGES,
)
def slim_configurations(
    context: dg.AssetExecutionContext, config: Diet, runner: Runner, settings: ProductSettings
) -> Iterator[dg.MaterializeResult[None]]:
    context.log.warning(OUTSIDE_READERS_WARNING)
    diet = DietContext(runner, settings, context.log.warning)
    result = slim_sheets(diet, IdRange.from_key(context.partition_key), is_dry_run=config.dry_run)
    if result.faults or result.new_keys:
        context.log.warning(f"Left as they were: {result.faults}. New keys: {result.new_keys}.")
    metadata = msgspec.to_builtins(result) | msgspec.to_builtins(read_report(runner.conn))
    if config.dry_run:
        context.log_event(
            dg.AssetObservation(context.asset_key, partition=context.partition_key, metadata=metadata)
        )
    else:
        yield dg.MaterializeResult(metadata=metadata)


import_configurations = dg.define_asset_job(
    "import_configurations",
    [car_configurations],
    description="Loads DongCheDi's and Autohome's spec sheets, as `tazzz configs import` does.",
)
read_sheet_figures = dg.define_asset_job(
    "read_sheet_figures",
    [configuration_figures],
    description="Reads the power and displacement of new and changed spec sheets.",
)
