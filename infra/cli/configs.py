"""`tazzz configs import`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from infra.batches import build_runner
from infra.cli.common import JsonFlag, NeedlessYes, open_database, print_line, print_result, progress_line
from resources.errors import UsageError
from resources.settings import load_settings
from tazzz_assets.configurations.diet.training import packing_advice
from tazzz_assets.configurations.importer import import_sheet_files
from tazzz_assets.ingest.files import find_files

Legacy = Annotated[bool, Parameter(negative=(), help="Store the old form: four text columns.")]


def import_sheets(
    *paths: Annotated[Path, Parameter(name="PATH")],
    legacy: Legacy = False,
    yes: NeedlessYes = False,
    json: JsonFlag = False,
) -> int:
    """Load DongCheDi's and Autohome's spec sheets, and give cars their exact power and displacement."""
    if not paths:
        raise UsageError("Name at least one file or folder.")
    settings, files = load_settings(), find_files(paths)
    with open_database() as conn, progress_line() as show:
        runner = build_runner(conn, settings, lambda progress: None)
        report = import_sheet_files(runner, settings, files, legacy=legacy, show=show)
        advice = packing_advice(conn)
    for verdict, notes in (("Rejected", report.first_rejects), ("Stored as text", report.first_left_as_text)):
        for note in notes:
            print_line(f"{verdict}: {note.file}: {note.cause}", is_aside=True)
    if report.new_keys:
        print_line(f"Keys never seen before: {', '.join(report.new_keys)}", is_aside=True)
    if advice:
        print_line(advice, is_aside=True)
    print_result(report, json=json)
    return int(report.rejected > 0)
