"""The platforms, where lineage starts, and the tables that imports fill from the paths in their config."""

import logging
from pathlib import Path

import dagster as dg
import msgspec
from pydantic import Field

from resources.dagster import (
    Pool,
    ProductSettings,
    Runner,
    report_saved_cars,
    report_table,
    table_metadata,
    table_spec,
)
from tazzz_assets.ingest.importer import ImportReport, import_paths
from tazzz_assets.ingest.rate_import import RatesReport, import_rates
from tazzz_assets.ingest.reparse import ReparseReport
from tazzz_assets.ingest.retirement import Complete
from tazzz_assets.platforms.registry import REGISTRY

platforms = {
    adapter.code: dg.AssetSpec(
        ["platforms", adapter.code],
        description=f"Listings of {adapter.title} ({adapter.country}, prices in {adapter.currency}).",
        group_name="platforms",
    )
    for adapter in REGISTRY
}
platform_specs = list(platforms.values())
glossary_entries = table_spec("glossary_entries", "The translations that the operator has imported.", "cars")
delivery_prices = table_spec("delivery_prices", "Carriers' prices by city.", "money")


class Files(dg.Config):
    paths: list[str] = Field(description="Files or folders on this server, as absolute paths.")

    def resolve(self) -> list[Path]:
        return [Path(path).expanduser() for path in self.paths]


class ListingFiles(Files):
    platform: str | None = Field(default=None, description="The platform of plain-table rows that name none.")
    source: str | None = Field(default=None, description="The dealer or feed whose cars and ids these are.")
    currency: str | None = Field(
        default=None, description="The currency of plain-table prices that name none."
    )
    country: str | None = Field(default=None, description="The country of plain-table rows that name none.")
    complete: bool = Field(
        default=False,
        description="The files hold all cars of the source, or else of their platforms: retire the rest.",
    )
    max_retired_share: float | None = Field(
        default=None, ge=0, le=1, description="For this run, in place of TAZZZ_MAX_RETIRED_SHARE."
    )


@dg.asset(group_name="money", kinds={"postgres"}, pool=Pool.IMPORT)
def exchange_rates(
    context: dg.AssetExecutionContext, config: Files, runner: Runner
) -> dg.MaterializeResult[None]:
    """Bank of Russia daily rates. Materialise it to import XML_daily files and reprice the cars."""
    report = import_rates(runner, config.resolve())
    if report.repriced:
        report_saved_cars(context, {"repriced": report.repriced})
    return _result(context, report, table_metadata(runner.conn, "exchange_rates"))


@dg.asset(
    deps=[*platform_specs, exchange_rates, glossary_entries],
    group_name="cars",
    kinds={"postgres"},
    pool=Pool.IMPORT,
)
def parsed_cars(
    context: dg.AssetExecutionContext, config: ListingFiles, runner: Runner, settings: ProductSettings
) -> dg.MaterializeResult[None]:
    """One row a car: merged, translated and priced on saving. Materialise it to import listing files."""
    share = settings.max_retired_share if config.max_retired_share is None else config.max_retired_share
    complete = Complete(runner, share) if config.complete else None
    report = import_paths(
        runner.conn,
        config.resolve(),
        config.platform,
        source=config.source,
        currency=config.currency,
        country=config.country,
        complete=complete,
    )
    for note in report.assumed:
        context.log.info(f"Assumed in {note.file}: {note.cause}")
    result = _result(context, report, table_metadata(runner.conn, "parsed_cars"))
    saved = {"created": report.created, "updated": report.updated, "retired": report.retired}
    if any(saved.values()):
        report_table(context, runner.conn, "card_projections", saved)
    if report.not_complete:
        if any(saved.values()):
            report_table(context, runner.conn, "parsed_cars", saved)
        raise dg.Failure(
            f"Loaded, but nothing was retired: {report.not_complete}.", msgspec.to_builtins(report)
        )
    return result


def log_rejects(log: logging.Logger, report: ImportReport | RatesReport | ReparseReport) -> None:
    for note in report.first_rejects:
        log.warning(f"Rejected {note.file}{f', line {note.line}' if note.line else ''}: {note.cause}")


def _result(
    context: dg.AssetExecutionContext, report: ImportReport | RatesReport, table: dict[str, object]
) -> dg.MaterializeResult[None]:
    log_rejects(context.log, report)
    return dg.MaterializeResult(metadata=table | msgspec.to_builtins(report))
