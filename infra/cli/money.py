"""`tazzz rates import`, `tazzz rates reprice` and `tazzz delivery import`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from infra.cli.common import (
    EncodingFlag,
    JsonFlag,
    NeedlessYes,
    WorkersFlag,
    batch_runner,
    open_database,
    print_aside,
    print_result,
)
from resources.errors import UsageError
from resources.settings import load_settings
from tazzz_assets.cards.store.repricing import reprice_with
from tazzz_assets.ingest.delivery import import_delivery_prices
from tazzz_assets.ingest.rates import import_rates


def reprice(*, workers: WorkersFlag = None, yes: NeedlessYes = False, json: JsonFlag = False) -> None:
    """Adopt the market costs of the settings, and recompute the prices that have expired or drifted."""
    with open_database() as conn, batch_runner(conn) as runner:
        repriced = reprice_with(runner, load_settings(), workers=workers)
    print_result({"repriced": repriced}, json=json)


def import_rate_files(
    *paths: Annotated[Path, Parameter(name="PATH", help="Files or folders of XML_daily files.")],
    json: JsonFlag = False,
) -> int:
    """Load Bank of Russia daily files, and reprice the cars that are over 1% off the rates in force."""
    _require(paths)
    with open_database() as conn, batch_runner(conn) as runner:
        report = import_rates(runner, paths)
    for verb, notes in (("Skipped", report.skipped), ("Rejected", report.first_rejects)):
        for note in notes:
            print_aside(f"{verb} {note}")
    print_result(report, json=json)
    return int(report.rejected > 0 or report.days == 0)


def import_delivery(
    *paths: Annotated[Path, Parameter(name="PATH", help="Files or folders of price lists.")],
    encoding: EncodingFlag = None,
    yes: NeedlessYes = False,
    json: JsonFlag = False,
) -> int:
    """Load carriers' prices from a table with a city, a price in rubles and perhaps a carrier."""
    _require(paths)
    with open_database() as conn:
        report = import_delivery_prices(conn, paths, encoding)
    for note in report.first_rejects:
        print_aside(f"Rejected {note}")
    print_result(report, json=json)
    return int(report.rejected > 0)


def _require(paths: tuple[Path, ...]) -> None:
    if not paths:
        raise UsageError("Give at least one file or folder.")
