"""The tables that imports fill. Materialising one imports the paths in its config."""

from pathlib import Path

import dagster as dg
import msgspec
from pydantic import Field

from resources.orchestration import Database, Runner, table_metadata
from tazzz_assets.ingest.importer import ImportReport, import_paths
from tazzz_assets.ingest.rate_import import RatesReport, import_rates
from tazzz_assets.listings.assets import platform_specs


class Files(dg.Config):
    paths: list[str] = Field(description="Files or folders on this server, as absolute paths.")

    def resolve(self) -> list[Path]:
        return [Path(path).expanduser() for path in self.paths]


class ListingFiles(Files):
    platform: str | None = Field(default=None, description="The platform of plain-table rows that name none.")


@dg.asset(group_name="money", kinds={"postgres"})
def exchange_rates(
    context: dg.AssetExecutionContext, config: Files, runner: Runner
) -> dg.MaterializeResult[None]:
    """Bank of Russia daily rates. Materialise it to import XML_daily files and reprice the cars."""
    report = import_rates(runner, config.resolve())
    return _result(context, report, table_metadata(runner.conn, "exchange_rates"))


@dg.asset(deps=[*platform_specs, exchange_rates], group_name="cars", kinds={"postgres"})
def parsed_cars(
    context: dg.AssetExecutionContext, config: ListingFiles, database: Database
) -> dg.MaterializeResult[None]:
    """One row a car: merged, translated and priced on saving. Materialise it to import listing files."""
    report = import_paths(database, config.resolve(), config.platform)
    return _result(context, report, table_metadata(database, "parsed_cars"))


def _result(
    context: dg.AssetExecutionContext, report: ImportReport | RatesReport, table: dict[str, object]
) -> dg.MaterializeResult[None]:
    for note in report.first_rejects:
        context.log.warning(f"Rejected {note.file}{f', line {note.line}' if note.line else ''}: {note.cause}")
    return dg.MaterializeResult(metadata=table | msgspec.to_builtins(report))
