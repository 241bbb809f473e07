"""Importing Bank of Russia files, and repricing the cars that they move."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from msgspec import Struct

from resources.db.batches import BatchRunner
from resources.files.discovery import find_files
from tazzz_assets.cards.store.repricing import reprice_all
from tazzz_assets.ingest.journal import FileNote, file_note
from tazzz_assets.money.rate_files import BadRatesFile, NoRates, read_rates_file
from tazzz_assets.money.rates import rates_date, store_rates


class RatesReport(Struct):
    days: int = 0
    stored: int = 0  # It counts the rates that were new or different.
    rejected: int = 0
    skipped_files: int = 0
    in_force_from: date | None = None
    repriced: int = 0
    skipped: list[FileNote] = []
    first_rejects: list[FileNote] = []


def import_rates(runner: BatchRunner, paths: Sequence[Path]) -> RatesReport:
    report = RatesReport()
    for path in find_files(paths):
        try:
            report.stored += store_rates(runner.conn, read_rates_file(path))
            report.days += 1
        except NoRates as reason:
            report.skipped.append(file_note(path, reason))
        except BadRatesFile as error:
            report.first_rejects.append(file_note(path, error))
    report.skipped_files, report.rejected = len(report.skipped), len(report.first_rejects)
    report.in_force_from = rates_date(runner.conn)
    report.repriced = reprice_all(runner)
    return report
