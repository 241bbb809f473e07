"""`tazzz import`, `tazzz generate` and `tazzz rates import`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from infra.cli.common import (
    JsonFlag,
    YesFlag,
    batch_runner,
    confirm,
    open_database,
    print_line,
    print_result,
    progress_line,
)
from resources.errors import UsageError
from tazzz_assets.ingest.importer import ImportReport, import_paths
from tazzz_assets.ingest.rate_import import RatesReport, import_rates
from tazzz_assets.synthetic.population import MAX_CARS, generate_cars, remove_generated

Paths = Annotated[Path, Parameter(name="PATH")]


def import_listings(*paths: Paths, platform: str | None = None, json: JsonFlag = False) -> int:
    """Load files or folders of listings, recognised by their content.

    Parameters
    ----------
    platform
        The platform of plain-table rows that name none.
    """
    _require(paths)
    with open_database() as conn, progress_line() as show:
        report = import_paths(conn, paths, platform, show)
    _print_report(report, json=json)
    if report.rejected:
        print_line("`tazzz cars rejects` lists what was rejected.", is_aside=True)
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
            result = generate_cars(conn, count, seed, show)
    print_result(result, json=json)


def _require(paths: tuple[Path, ...]) -> None:
    if not paths:
        raise UsageError("Give at least one file or folder.")


def _print_report(report: ImportReport | RatesReport, *, json: bool) -> None:
    for verb, notes in (("Skipped", report.skipped), ("Rejected", report.first_rejects)):
        for note in notes:
            line = f", line {note.line}" if note.line else ""
            print_line(f"{verb} {note.file}{line}: {note.cause}", is_aside=True)
    print_result(report, json=json)
