"""`tazzz rates reprice` and `tazzz delivery import`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from infra.cli.common import (
    JsonFlag,
    NeedlessYes,
    WorkersFlag,
    batch_runner,
    open_database,
    print_line,
    print_result,
)
from resources.errors import UsageError
from resources.settings import load_settings
from tazzz_assets.cards.store.repricing import reprice_with
from tazzz_assets.ingest.delivery_import import import_delivery_prices


def reprice(*, workers: WorkersFlag = None, yes: NeedlessYes = False, json: JsonFlag = False) -> None:
    """Adopt the market costs of the settings, and recompute the prices that have expired or drifted."""
    with open_database() as conn, batch_runner(conn) as runner:
        repriced = reprice_with(runner, load_settings(), workers=workers)
    print_result({"repriced": repriced}, json=json)


def import_delivery(
    *paths: Annotated[Path, Parameter(name="PATH")], yes: NeedlessYes = False, json: JsonFlag = False
) -> int:
    """Load carriers' prices from CSV or a workbook with a city, a price in rubles and perhaps a carrier."""
    if not paths:
        raise UsageError("Give at least one file or folder.")
    with open_database() as conn:
        report = import_delivery_prices(conn, paths)
    for note in report.first_rejects:
        line = f", line {note.line}" if note.line else ""
        print_line(f"Rejected {note.file}{line}: {note.cause}", is_aside=True)
    print_result(report, json=json)
    return int(report.rejected > 0)
