"""`tazzz import` and `tazzz generate`."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from msgspec.structs import asdict, replace

from infra.cli.common import (
    EncodingFlag,
    JsonFlag,
    Switch,
    WorkersFlag,
    YesFlag,
    batch_runner,
    between,
    confirm,
    describe_progress,
    open_database,
    print_aside,
    print_line,
    print_result,
    progress_line,
)
from infra.database import build_runner
from infra.demo.generator.population import MAX_CARS, generate_cars, remove_generated
from resources.db.batches import Progress
from resources.errors import UsageError
from resources.settings import load_settings
from tazzz_assets.ingest.importing.importer import ImportReport, import_paths
from tazzz_assets.ingest.importing.options import ImportOptions, check_platform, checked_options
from tazzz_assets.ingest.importing.retirement import Complete
from tazzz_assets.ingest.plain_table.mapping import ColumnMapping, parse_mapping
from tazzz_assets.ingest.reports.dry_run import preview_files
from tazzz_assets.ingest.reports.outcome import MAPPING_ADVICE, note_lines, why_no_cars
from tazzz_assets.ingest.reports.preview_text import preview_lines
from tazzz_assets.operations.site_copy.copying import copy_site
from tazzz_assets.operations.site_copy.report import CopyPlan, CopyReport, fault_lines, plan_lines
from tazzz_assets.operations.site_copy.site_map import read_map

Paths = Annotated[Path, Parameter(name="PATH", help="Files or folders of listings.")]
ColumnFlag = Annotated[
    list[str] | None,
    Parameter(
        name="--column",
        negative=(),
        json_list=False,
        help="HEADING=column, as in 'Odo=mileage_km'; repeat it for each. The source remembers it.",
    ),
]
_COUNTS = (
    "created",
    "updated",
    "unchanged",
    "waiting",
    "retired",
    "rejected",
    "skipped_files",
    "files",
    "records",
)


def import_listings(
    *paths: Paths,
    from_db: str | None = None,
    map_file: Annotated[Path | None, Parameter(name="--map")] = None,
    dry_run: Switch = False,
    platform: str | None = None,
    source: str | None = None,
    currency: str | None = None,
    country: str | None = None,
    encoding: EncodingFlag = None,
    column: ColumnFlag = None,
    complete: Switch = False,
    max_retired_share: float | None = None,
    workers: WorkersFlag = None,
    yes: YesFlag = False,
    json: JsonFlag = False,
) -> int:
    """Load files or folders of listings, recognised by their content, or copy an existing site's tables.

    Parameters
    ----------
    from_db
        The URL of a site's database to copy. Leave the password to PGPASSWORD or ~/.pgpass.
    map_file
        With --from-db: a TOML or JSON file of table names, column names, values and units.
    dry_run
        Show how each column would be read, the first cars and the rejects, and write nothing.
    platform
        The platform of plain-table rows that name none, and the only one that --complete retires cars of.
    source
        The dealer or feed whose cars and ids these are. Two sources never touch each other's cars.
    currency
        The currency of plain-table prices that name none, as in EUR.
    country
        Where the cars of plain-table rows that name no country are, as in DE.
    complete
        The files hold all cars of --source, or else of their platforms: retire the absent ones.
    max_retired_share
        The share of the active cars that --complete or --from-db may retire, from 0 to 1, for this once.
    """
    if from_db is None and map_file:
        raise UsageError("--map goes with --from-db. For files, use --column 'HEADING=column'.")
    if from_db is None and not paths:
        raise UsageError("Give at least one file or folder.")
    if from_db is not None and (paths or complete):
        raise UsageError("--from-db goes with neither files nor --complete.")
    if from_db is not None and (workers or source or currency or country or encoding or column):
        flags = "--workers, --source, --currency, --country, --encoding and --column"
        raise UsageError(f"{flags} go with files, not with --from-db.")
    settings = load_settings()
    share = settings.max_retired_share if max_retired_share is None else max_retired_share
    if max_retired_share is not None and not ((complete or from_db) and 0 <= share <= 1):
        raise UsageError(
            "--max-retired-share goes with --complete or --from-db, and takes a share from 0 to 1."
        )
    if from_db is not None:
        return _import_site(from_db, map_file, platform, share, dry_run=dry_run, yes=yes, json=json)
    mapping = parse_mapping(column or ())
    if dry_run:
        return _preview(
            paths, checked_options(platform, source, currency, country, encoding, mapping), json=json
        )
    if share > settings.max_retired_share:
        confirm(f"Retire up to {share:.0%} of the active cars?", yes=yes)
    with open_database() as conn, progress_line() as show:
        runner = build_runner(conn, settings, lambda progress: show(f"Retiring: {progress.done_rows:,} cars"))
        report = import_paths(
            conn,
            paths,
            platform,
            show,
            source=source,
            currency=currency,
            country=country,
            encoding=encoding,
            mapping=mapping,
            complete=Complete(runner, share) if complete else None,
            workers=workers,
        )
    _print_notes(report, mapping)
    print_result(report if json else {name: getattr(report, name) for name in _COUNTS}, json=json)
    if report.rejected:
        print_aside("`tazzz cars rejects` lists what was rejected.")
    if not report.cars:
        print_aside(f"{why_no_cars(report)} With --dry-run, the command shows how each column is read.")
    elif report.not_complete:
        print_aside(f"Loaded, but nothing was retired: {report.not_complete}.")
    return int(bool(report.rejected or report.not_complete or not report.cars))


def _preview(paths: Sequence[Path], options: ImportOptions, *, json: bool) -> int:
    with open_database() as conn, progress_line() as show:
        run = preview_files(conn, paths, options, show)
    for line in () if json else preview_lines(run):
        print_line(line)
    _print_notes(run, options.mapping)
    print_result(run if json else {name: getattr(run, name) for name in _COUNTS[-4:]}, json=json)
    if not run.records:
        print_aside(why_no_cars(run))
    print_aside("A dry run: nothing was written.")
    return int(bool(run.rejected or not run.records))


def _print_notes(report: ImportReport, given: ColumnMapping) -> None:
    for line in note_lines(report, given):
        print_aside(line)
    if report.unread_columns:
        print_aside(MAPPING_ADVICE)


def generate(
    count: Annotated[int | None, between(0, MAX_CARS, name="N", help="How many cars to add.")] = None,
    /,
    *,
    seed: int | None = None,
    remove: Switch = False,
    workers: WorkersFlag = None,
    yes: YesFlag = False,
    json: JsonFlag = False,
) -> None:
    """Add N synthetic cars, marked as such.

    Parameters
    ----------
    seed
        The same seed gives the same cars, so a second run adds none. Without it they are all new.
    remove
        Delete every synthetic car.
    """
    if remove == (count is not None):
        raise UsageError("Give either the number of cars or --remove.")
    if count is None:
        confirm("Delete every synthetic car?", yes=yes)
        with open_database() as conn, batch_runner(conn) as runner:
            result = {"removed": remove_generated(runner)}
    else:
        with open_database() as conn, progress_line() as show:
            result = generate_cars(conn, count, seed, show, workers=workers)
    print_result(result, json=json)


def _import_site(
    url: str,
    map_file: Path | None,
    platform: str | None,
    share: float,
    *,
    dry_run: bool,
    yes: bool,
    json: bool,
) -> int:
    check_platform(platform)
    site_map = read_map(map_file)
    site_map = replace(site_map, platform=platform or site_map.platform)
    with open_database() as conn, ExitStack() as stack:
        shows = []

        def agree(plan: CopyPlan) -> None:
            for line in plan_lines(plan):
                print_line(line, is_aside=json)
            confirm("Copy them?", yes=yes or dry_run)
            shows.append(stack.enter_context(progress_line()))  # Any earlier, it would hide the question.

        def show(progress: Progress) -> None:
            shows[0](describe_progress(progress, "rows of the table"))

        runner = build_runner(conn, load_settings(), show)
        report = copy_site(runner, url, site_map, max_retired_share=share, is_dry_run=dry_run, on_plan=agree)
    _print_copy_report(report, json=json)
    return int(bool(report.rejected or report.not_retired))


def _print_copy_report(report: CopyReport, *, json: bool) -> None:
    for line in fault_lines(report):
        print_aside(line)
    counts = {
        name: getattr(report, name) for name in ("created", "updated", "unchanged", "retired", "rejected")
    }
    counts |= {f"sheets_{name}": count for name, count in asdict(report.configurations).items()}
    print_result(report if json else counts, json=json)
    if report.is_dry_run:
        print_aside("A dry run: nothing was written.")
    elif report.rejected:
        print_aside("`tazzz cars rejects` lists what was rejected.")
