"""The cars as an asset, and the jobs that import listing files into them."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dagster as dg
from pydantic import Field

from resources.dagster import (
    Database,
    Pool,
    ProductSettings,
    Runner,
    freshness_window,
    in_step,
    one_op_job,
    only_counted,
    report_table,
    table_metadata,
)
from resources.errors import OperatorError, UsageError
from resources.files.discovery import find_files
from tazzz_assets.ingest import inbox
from tazzz_assets.ingest.importing.importer import ImportReport, import_paths
from tazzz_assets.ingest.importing.options import checked_options
from tazzz_assets.ingest.importing.retirement import Complete
from tazzz_assets.ingest.inbox_folder import Inbox, OutcomeFolder
from tazzz_assets.ingest.plain_table.mapping import parse_mapping
from tazzz_assets.ingest.reports.dry_run import preview_files
from tazzz_assets.ingest.reports.outcome import note_lines, why_no_cars
from tazzz_assets.ingest.reports.preview_text import preview_lines
from tazzz_assets.ingest.sources.mappings import forget_mapping, list_mappings
from tazzz_assets.platforms.registry import REGISTRY

LOGGED_FILES = 100  # A line for each of thousands would swell the event log.
PROGRESS_SECONDS = 5
COLUMNS = "Each is HEADING=column, as in Odo=mileage_km. The source remembers them."
_NO_PATHS = "Give `paths` at least one file or folder on this server, as in paths: [/data/listings]."


class ListingFiles(dg.Config):
    paths: list[str] = Field(default=[], description="Files or folders on this server, as absolute paths.")
    encoding: str | None = Field(
        default=None, description="The encoding of text files, such as cp1251, where it cannot be told."
    )
    platform: str | None = Field(default=None, description="The platform of plain-table rows that name none.")
    source: str | None = Field(default=None, description="The dealer or feed whose cars and ids these are.")
    currency: str | None = Field(
        default=None, description="The currency of plain-table prices that name none."
    )
    country: str | None = Field(default=None, description="The country of plain-table rows that name none.")
    columns: list[str] = Field(default=[], description=COLUMNS)

    def resolve(self) -> list[Path]:
        if not self.paths or not all(map(str.strip, self.paths)):  # An empty path is the working folder.
            raise dg.Failure(_NO_PATHS)
        paths = [Path(path.strip()).expanduser() for path in self.paths]
        try:
            find_files(paths)
        except UsageError as error:
            raise dg.Failure(f"Nothing was read: {error}. {_NO_PATHS}") from None
        return paths


class ListingImport(ListingFiles):
    complete: bool = Field(
        default=False,
        description="The files hold all cars of the source, or else of their platforms: retire the rest.",
    )
    max_retired_share: float | None = Field(
        default=None, ge=0, le=1, description="For this run, in place of TAZZZ_MAX_RETIRED_SHARE."
    )


class Forgetting(dg.Config):
    source: str
    headings: list[str] = Field(default=[], description="An empty list means all of them.")


@contextmanager
def as_failures() -> Iterator[None]:
    """Turns an error that the operator can mend into the step's failure, with its sentence."""
    try:
        yield
    except OperatorError as error:
        raise dg.Failure(f"{str(error).removesuffix('.')}.", allow_retries=False) from None


def progress_log(context: dg.OpExecutionContext | dg.AssetExecutionContext) -> Callable[[str], None]:
    """Returns a function that logs the first line of each stage, and then one every few seconds."""
    last_stage, due_at = None, 0.0

    def log(text: str) -> None:
        nonlocal last_stage, due_at
        stage = text.split()[0]
        if stage != last_stage or time.monotonic() >= due_at:
            last_stage, due_at = stage, time.monotonic() + PROGRESS_SECONDS
            context.log.info(text)

    return log


@dg.asset(
    deps=[
        *(dg.AssetKey(["platforms", code]) for code in REGISTRY.codes),
        *("exchange_rates", "tariffs", "market_costs", "glossary", "vehicles"),
    ],
    group_name="cars",
    kinds={"postgres"},
    pool=Pool.IMPORT,
    freshness_policy=freshness_window(warn_days=7, fail_days=30),
)
def parsed_cars(
    context: dg.AssetExecutionContext, config: ListingImport, runner: Runner, settings: ProductSettings
) -> dg.MaterializeResult[None]:
    """One row a car: merged, translated and priced on saving. Materialise it with `paths` to import."""
    if not config.paths and context.job_name != import_listings.name:
        return only_counted(context, runner.conn, "parsed_cars")
    share = settings.max_retired_share if config.max_retired_share is None else config.max_retired_share
    with as_failures():
        report = import_paths(
            runner.conn,
            config.resolve(),
            config.platform,
            progress_log(context),
            source=config.source,
            currency=config.currency,
            country=config.country,
            encoding=config.encoding,
            mapping=parse_mapping(config.columns),
            complete=Complete(runner, share) if config.complete else None,
        )
    saved = {"created": report.created, "updated": report.updated, "retired": report.retired}
    figures = (
        saved | {"unchanged": report.unchanged, "rejected": report.rejected} | _notes(context, report, config)
    )
    if not report.cars:
        raise dg.Failure(why_no_cars(report), figures)
    if any(saved.values()):
        report_table(context, runner.conn, "card_projections", saved)
    if report.not_complete:
        if any(saved.values()):
            report_table(context, runner.conn, "parsed_cars", saved)
        raise dg.Failure(f"Loaded, but nothing was retired: {report.not_complete}.", figures)
    return in_step(figures | table_metadata(runner.conn, "parsed_cars"))


import_listings = dg.define_asset_job(
    "import_listings",
    [parsed_cars],
    config={"ops": {"parsed_cars": {"config": {"paths": []}}}},  # The launchpad opens with this.
    description="Loads files or folders of listings and builds their cards, as `tazzz import` does.",
)


@one_op_job(Pool.IMPORT, op_name="read_without_saving")
def preview_import(context: dg.OpExecutionContext, config: ListingFiles, database: Database) -> None:
    """Shows how files would be read, and writes nothing, as `tazzz import --dry-run` does."""
    with as_failures():
        given = (config.platform, config.source, config.currency, config.country, config.encoding)
        options = checked_options(*given, parse_mapping(config.columns))
        run = preview_files(database, config.resolve(), options, progress_log(context))
    shown = {"preview": _as_text(preview_lines(run))} | _notes(context, run, config)
    metadata: dict[str, Any] = {"records": run.records, "rejected": run.rejected, **shown}
    if not run.records:
        raise dg.Failure(why_no_cars(run), metadata)
    context.add_output_metadata(metadata)


@one_op_job(Pool.EDIT, op_name="forget_mapping")
def forget_columns(context: dg.OpExecutionContext, config: Forgetting, database: Database) -> None:
    """Makes a source forget how its headings are mapped, as `tazzz columns forget` does."""
    with as_failures(), database.transaction():
        forgotten = forget_mapping(database, config.source, config.headings)
    context.add_output_metadata({"forgotten": forgotten, "remembered": list_mappings(database)})


@one_op_job(Pool.INBOX)
def import_inbox(context: dg.OpExecutionContext, database: Database, settings: ProductSettings) -> None:
    """Imports each finished file in the home's inbox folder, and moves it to done, skipped or failed."""
    files, cars = Counter[str](), Counter[str]()
    error = refusal = None
    for name, folder, note, report in inbox.import_inbox(database, Inbox(settings), progress_log(context)):
        outcome = folder or "postponed"
        files[f"{outcome}_files"] += 1
        cars.update(report.counts if report else {})
        if files[f"{outcome}_files"] <= LOGGED_FILES:
            log = context.log.info if folder is OutcomeFolder.DONE else context.log.warning
            log(f"{name}: {outcome}: {note}")
        if folder is None:
            error = f"{name} will be tried again: {note}"
        elif folder is OutcomeFolder.FAILED:
            refusal = refusal or f"No car was found. {name}: {note}"
    if cars["created"] or cars["updated"]:
        for table in ("parsed_cars", "card_projections"):
            report_table(context, database, table, cars)
    if failure := error or (refusal if cars.total() == cars["rejected"] else None):
        raise dg.Failure(failure, {**cars, **files})
    context.add_output_metadata({**cars, **files})


def _notes(
    context: dg.OpExecutionContext | dg.AssetExecutionContext, report: ImportReport, config: ListingFiles
) -> dict[str, Any]:
    """Logs what was skipped, assumed, unread or rejected, and returns it as metadata."""
    lines = note_lines(report, parse_mapping(config.columns))
    for line in lines:
        (context.log.info if line.startswith("Assumed") else context.log.warning)(line)
    counts = {"files": report.files, "skipped_files": report.skipped_files}
    return counts | ({"notes": _as_text(lines)} if lines else {})


def _as_text(lines: list[str]) -> dg.MetadataValue[str]:
    """Returns the lines as an indented block, in which a file's text cannot become Markdown."""
    return dg.MetadataValue.md(
        "\n".join(f"    {part}" for line in lines for part in line.splitlines() or [""])
    )
