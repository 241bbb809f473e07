"""The stored spec sheets, and the figures that cars take from them."""

from pathlib import Path

import dagster as dg
import msgspec
from pydantic import Field

from resources.dagster import ProductSettings, Runner, table_metadata
from tazzz_assets.configurations.figure_store import read_figures
from tazzz_assets.configurations.importer import import_sheet_files


class SheetFiles(dg.Config):
    paths: list[str] = Field(default=[], description="Files or folders on the server.")
    legacy: bool = Field(default=False, description="Store the old form: four text columns.")


@dg.asset(group_name="configurations", kinds={"postgres"})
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


@dg.asset(deps=[car_configurations], group_name="configurations", kinds={"postgres"})
def configuration_figures(runner: Runner) -> dg.MaterializeResult[None]:
    """The power and displacement of each sheet, also of one that SQL or a copy of another site wrote."""
    return dg.MaterializeResult(metadata={"read_sheets": read_figures(runner)})
