from collections import Counter
from functools import partial
from pathlib import Path

import dagster as dg
import msgspec
from pydantic import Field

from resources.dagster import KIND_TAG, Database, ProductSettings, Runner
from resources.db.batches import chunks, commit_batch
from tazzz_assets.enrichment.retranslation import GLOSSARY_KIND
from tazzz_assets.ingest import corrections, glossary_import, inbox, reparse
from tazzz_assets.ingest.assets import Files, exchange_rates, log_rejects, parsed_cars
from tazzz_assets.ingest.delivery_import import import_delivery_prices
from tazzz_assets.ingest.inbox_folder import Inbox
from tazzz_assets.ingest.status import set_status
from tazzz_assets.listings.codes import Status

LOGGED_FILES = 100  # A line for each of thousands would swell the event log.

import_listings = dg.define_asset_job(
    "import_listings",
    [parsed_cars],
    description="Loads files or folders of listings and builds their cards, as `tazzz import` does.",
    run_tags={KIND_TAG: "import"},
)
import_rates = dg.define_asset_job(
    "import_rates",
    [exchange_rates],
    description="Loads Bank of Russia daily files and reprices the cars, as `tazzz rates import` does.",
    run_tags={KIND_TAG: "import"},
)


class Reparsing(dg.Config):
    car_ids: list[int] = Field(default=[], description="Without any, every car.")
    platform: str | None = None


class StatusChange(dg.Config):
    car_ids: list[int]
    status: str = Field(description="active, sold or removed.", pattern="^(active|sold|removed)$")


@dg.op
def import_dropped_files(
    context: dg.OpExecutionContext, database: Database, settings: ProductSettings
) -> None:
    files, cars = Counter[str](), Counter[str]()
    error = None
    for name, shelf, note, report in inbox.import_inbox(database, Inbox(settings)):
        verdict = shelf or "postponed"
        files[f"{verdict}_files"] += 1
        cars.update(report.counts if report else {})
        if files[f"{verdict}_files"] <= LOGGED_FILES:
            context.log.info(f"{name}: {verdict}: {note}")
        if shelf is None:
            error = f"{name} will be tried again: {note}"
    if error:
        raise dg.Failure(error, {**files, **cars})
    context.add_output_metadata({**files, **cars})


@dg.op
def read_records_again(context: dg.OpExecutionContext, config: Reparsing, runner: Runner) -> None:
    _show(context, reparse.reparse_cars(runner, config.car_ids, config.platform))


@dg.op
def read_outdated_records(context: dg.OpExecutionContext, runner: Runner) -> None:
    _show(context, reparse.reparse_outdated(runner))


@dg.op
def write_status(context: dg.OpExecutionContext, config: StatusChange, database: Database) -> None:
    changed = 0
    for car_ids in chunks(sorted(set(config.car_ids))):
        changed += len(commit_batch(database, partial(set_status, database, car_ids, Status(config.status))))
    context.add_output_metadata({"changed": changed})


@dg.op
def load_price_lists(context: dg.OpExecutionContext, config: Files, database: Database) -> None:
    report = import_delivery_prices(database, config.resolve())
    metadata = msgspec.to_builtins(report)
    if report.rejected:
        first = report.first_rejects[0]
        raise dg.Failure(f"Rejected {report.rejected:,}, first in {first.file}: {first.cause}.", metadata)
    context.add_output_metadata(metadata)


@dg.job(run_tags={KIND_TAG: "import"})
def import_delivery() -> None:
    """Loads carriers' prices by city, as `tazzz delivery import` does."""
    load_price_lists()


@dg.job(run_tags={KIND_TAG: "inbox"})
def import_inbox() -> None:
    """Imports each finished file in the home's inbox folder, and moves it to done, skipped or failed."""
    import_dropped_files()


@dg.job(run_tags={KIND_TAG: "reparse"})
def reparse_cars() -> None:
    """Reads stored source records with today's adapters, as `tazzz cars reparse` does."""
    read_records_again()


@dg.job(run_tags={KIND_TAG: "reparse"})
def reparse_outdated_cars() -> None:
    """Reads again the source records that an older version of their adapter read."""
    read_outdated_records()


@dg.job(run_tags={KIND_TAG: "edit"})
def set_car_status() -> None:
    """Marks cars as active, sold or removed, and builds their cards. A later record may say otherwise."""
    write_status()


def _show(context: dg.OpExecutionContext, report: reparse.ReparseReport) -> None:
    log_rejects(context.log, report)
    context.add_output_metadata(msgspec.to_builtins(report))


class GlossaryFile(dg.Config):
    path: str


@dg.op
def load_glossary_file(context: dg.OpExecutionContext, config: GlossaryFile, runner: Runner) -> None:
    report = glossary_import.import_glossary(runner, Path(config.path))
    for note in report.first_rejects:
        context.log.warning(f"Rejected{f' line {note.line}' if note.line else ''}: {note.cause}")
    context.add_output_metadata(msgspec.to_builtins(report))


@dg.job(run_tags={KIND_TAG: GLOSSARY_KIND})
def import_glossary() -> None:
    """Stores a file's translations and updates the cars that use them, as `tazzz glossary import` does."""
    load_glossary_file()


class Edit(dg.Config):
    car_id: int
    values: dict[str, str] = Field(default={}, description="Column names and their values, as text.")
    reset: list[str] = Field(default=[], description="Columns whose correction to undo.")


@dg.op
def write_correction(context: dg.OpExecutionContext, config: Edit, database: Database) -> None:
    kept = commit_batch(
        database, lambda: corrections.correct_car(database, config.car_id, config.values, config.reset)
    )
    context.add_output_metadata({"corrections": msgspec.to_builtins(kept)})


@dg.job(run_tags={KIND_TAG: "edit"})
def correct_car() -> None:
    """Corrects a car for good, as `tazzz cars edit` does."""
    write_correction()
