"""`tazzz import`, `tazzz cars reparse`, `tazzz generate` and `tazzz rates import`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators
from msgspec.structs import asdict

from infra.cli.common import (
    JsonFlag,
    WorkersFlag,
    YesFlag,
    batch_runner,
    confirm,
    open_database,
    print_line,
    print_result,
    progress_line,
)
from infra.cli.site_copy import import_site
from infra.database import build_runner
from infra.demo.generator.population import MAX_CARS, generate_cars, remove_generated
from resources.errors import UsageError
from resources.settings import load_settings
from tazzz_assets.ingest.import_options import check_platform
from tazzz_assets.ingest.importer import ImportReport, import_paths
from tazzz_assets.ingest.rate_import import RatesReport, import_rates
from tazzz_assets.ingest.reparse import ReparseReport, reparse_cars
from tazzz_assets.ingest.retirement import Complete

Paths = Annotated[Path, Parameter(name="PATH")]


def import_listings(
    *paths: Paths,
    from_db: str | None = None,
    map_file: Annotated[Path | None, Parameter(name="--map")] = None,
    dry_run: Annotated[bool, Parameter(negative=())] = False,
    platform: str | None = None,
    source: str | None = None,
    currency: str | None = None,
    country: str | None = None,
    complete: Annotated[bool, Parameter(negative=())] = False,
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
        With --from-db: show the plan and what would be rejected, and write nothing.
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
    if from_db is None and (map_file or dry_run):
        raise UsageError("--map and --dry-run go with --from-db.")
    if from_db is None:
        _require(paths)
    elif paths or complete:
        raise UsageError("--from-db goes with neither files nor --complete.")
    elif workers or source or currency or country:
        raise UsageError("--workers, --source, --currency and --country go with files, not with --from-db.")
    settings = load_settings()
    share = settings.max_retired_share if max_retired_share is None else max_retired_share
    if max_retired_share is not None and not ((complete or from_db) and 0 <= share <= 1):
        raise UsageError(
            "--max-retired-share goes with --complete or --from-db, and takes a share from 0 to 1."
        )
    if from_db is not None:
        return import_site(from_db, map_file, platform, share, dry_run=dry_run, yes=yes, json=json)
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
            complete=Complete(runner, share) if complete else None,
            workers=workers,
        )
    _print_report(report, json=json)
    if report.rejected:
        print_line("`tazzz cars rejects` lists what was rejected.", is_aside=True)
    if report.not_complete:
        print_line(f"Loaded, but nothing was retired: {report.not_complete}.", is_aside=True)
    return int(bool(report.rejected or report.not_complete))


def reparse(
    *car_ids: Annotated[int, Parameter(name="ID")],
    platform: str | None = None,
    yes: YesFlag = False,
    json: JsonFlag = False,
) -> int:
    """Read the stored source records of some cars, or of all, with today's adapters.

    Parameters
    ----------
    platform
        Only this platform's cars.
    """
    check_platform(platform)
    if not car_ids:
        confirm(f"Read the records of every car{f' of {platform}' if platform else ''} again?", yes=yes)
    with open_database() as conn, batch_runner(conn) as runner:
        report = reparse_cars(runner, car_ids, platform)
    _print_report(report, json=json)
    return int(report.rejected > 0)


def import_rate_files(*paths: Paths, json: JsonFlag = False) -> int:
    """Load Bank of Russia daily files, and reprice the cars that are over 1% off the rates in force."""
    _require(paths)
    with open_database() as conn, batch_runner(conn) as runner:
        report = import_rates(runner, paths)
    _print_report(report, json=json)
    return int(report.rejected > 0 or report.days == 0)


def generate(
    count: Annotated[
        int | None, Parameter(name="N", validator=validators.Number(gte=0, lte=MAX_CARS))
    ] = None,
    /,
    *,
    seed: int | None = None,
    remove: Annotated[bool, Parameter(negative=())] = False,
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


def _require(paths: tuple[Path, ...]) -> None:
    if not paths:
        raise UsageError("Give at least one file or folder.")


def _print_report(report: ImportReport | RatesReport | ReparseReport, *, json: bool) -> None:
    skipped = [] if isinstance(report, ReparseReport) else report.skipped
    assumed = report.assumed if isinstance(report, ImportReport) else []
    for verb, notes in (("Skipped", skipped), ("Assumed in", assumed), ("Rejected", report.first_rejects)):
        for note in notes:
            line = f", line {note.line}" if note.line else ""
            print_line(f"{verb} {note.file}{line}: {note.cause}", is_aside=True)
    counts = {name: each for name, each in asdict(report).items() if name != "not_complete"}
    print_result(report if json else counts, json=json)
