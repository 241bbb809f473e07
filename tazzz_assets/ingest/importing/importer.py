"""Importing files and folders: read everything, then save car by car in short transactions."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext
from datetime import datetime
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct

from resources.db.batches import chunks
from resources.db.connections import Connection
from resources.db.queries import storable
from resources.errors import UsageError
from resources.files.discovery import find_files
from resources.files.spool import Spool, open_spool
from resources.settings import load_settings
from resources.workers import Workers, default_workers, start_workers
from tazzz_assets.ingest import journal
from tazzz_assets.ingest.feeds.adverts import id_of_rejected
from tazzz_assets.ingest.files.notes import UnreadColumn
from tazzz_assets.ingest.importing import staging
from tazzz_assets.ingest.importing.options import ImportOptions, checked_options
from tazzz_assets.ingest.importing.reading import SpooledChunk, file_bytes, read_files
from tazzz_assets.ingest.importing.retirement import Complete, NotComplete, Retirement, start_retirement
from tazzz_assets.ingest.importing.survey import FileSurvey
from tazzz_assets.ingest.journal import SHOWN_REJECTS, FileNote, Reject, file_note
from tazzz_assets.ingest.plain_table.mapping import ColumnMapping, heading_key
from tazzz_assets.ingest.saving.row_keys import renew_row_keys
from tazzz_assets.ingest.sources.settling import remember_options, settle_options, take_over_cars
from tazzz_assets.listings.storage import read_clock, refresh_statistics
from tazzz_assets.listings.upkeep import tidy_after
from tazzz_assets.vehicles.store import follow_table

USUAL_BYTES_PER_CAR = 500


class ImportReport(Struct):
    """What an import did. The first five fields count cars, each of which many records may describe."""

    created: int = 0
    updated: int = 0
    unchanged: int = 0
    waiting: int = 0  # Only an inspection or an insurance record of these is known so far.
    retired: int = 0
    rejected: int = 0
    skipped_files: int = 0
    files: int = 0
    records: int = 0
    skipped: list[FileNote] = []
    first_rejects: list[FileNote] = []
    assumed: list[FileNote] = []  # These are currencies, countries and times that nobody stated.
    unread_columns: list[UnreadColumn] = []
    unread_values: list[FileNote] = []  # Their cars are loaded without them.
    mapped_headings: list[str] = []  # The given or the remembered mapping decided how these are read.
    not_complete: str | None = None  # It says why a complete import retired nothing.

    @property
    def counts(self) -> dict[str, int]:
        return {
            name: getattr(self, name) for name in ("created", "updated", "unchanged", "waiting", "rejected")
        }

    @property
    def cars(self) -> int:
        return self.created + self.updated + self.unchanged + self.waiting

    def add_survey(self, name: str, survey: FileSurvey, mapping: ColumnMapping) -> None:
        """Takes note of what a whole file told, but for its faults."""
        keys = {heading_key(heading) for heading, _ in mapping}
        self.unread_columns += survey.notes.unread_columns(name)
        mapped = {
            storable(each.heading)
            for each in survey.notes.columns
            if each.how != "platform" and heading_key(each.heading) in keys
        }
        self.mapped_headings = sorted(mapped.union(self.mapped_headings))
        if survey.skip_reason is not None:
            self.skipped_files += 1
            self.skipped.append(file_note(name, survey.skip_reason))
        if survey.whole_file_fault:
            self.records -= survey.records
        else:
            self.assumed += [FileNote(name, each) for each in survey.assumptions]
            self.unread_values += survey.notes.unread_values(name)


def import_paths(
    conn: Connection,
    paths: Sequence[Path],
    platform: str | None = None,
    on_progress: Callable[[str], None] = lambda text: None,
    *,
    source: str | None = None,
    currency: str | None = None,
    country: str | None = None,
    encoding: str | None = None,
    mapping: ColumnMapping = (),
    complete: Complete | None = None,
    name_of: Callable[[Path], Path] = Path.absolute,
    workers: int | None = 1,
) -> ImportReport:
    """Loads the files. `conn` is in autocommit mode: each batch of cars commits with its cards.

    `name_of` gives the name by which the journal and the report know a path. If `workers` is None,
    their number is chosen to suit the files.
    """
    options = checked_options(platform, source, currency, country, encoding, mapping)
    files = find_files(paths)
    follow_table(conn)
    options = settle_options(conn, files, options)
    take_over_cars(conn, options)
    import_id = journal.start_import(conn, ", ".join(str(name_of(path)) for path in paths))
    run = _Import(conn, import_id, files, options, name_of, on_progress)
    workers = workers or default_workers(conn, sum(map(file_bytes, files)) // USUAL_BYTES_PER_CAR)
    with start_retirement(complete, options.source_name) if complete else nullcontext() as retirement:
        with (
            staging.staging_table(conn),
            open_spool(load_settings().home) as spool,
            start_workers(conn, workers, [spool.descriptor]) as pool,
        ):
            run.read(pool, spool)
            if retirement:
                run.require_source()
            run.save(pool, spool, retirement)
        if retirement:
            run.retire(retirement)
    report = run.finish()
    if report.cars:
        remember_options(conn, options)
    refresh_statistics(conn, report.created + report.updated + report.retired)
    return report


class _Import:
    def __init__(
        self,
        conn: Connection,
        import_id: int,
        files: Sequence[Path],
        options: ImportOptions,
        name_of: Callable[[Path], Path],
        on_progress: Callable[[str], None],
    ) -> None:
        self._conn = conn
        self._import_id = import_id
        self._files = files
        self._options = options
        self._name_of = name_of
        self._on_progress = on_progress
        self._report = ImportReport(files=len(files), assumed=options.source_notes(name_of))
        self._cars = Counter[str]()
        self._surveys: dict[int, FileSurvey] = {}  # The files that are loaded have one, by their number.
        self._list_times: dict[str, datetime] = {}  # A complete import's newest file dates each platform.
        self._mapping = options.for_file(files[0]).mapping if files else ()  # Only one source retires.
        self._rejected_ids: list[str] = []  # These are of the rejected adverts that name their car.
        self._unread: str | None = None  # It names the first file whose cars are unknown, and says why.

    def read(self, pool: Workers, spool: Spool) -> None:
        for number, chunk in read_files(pool, spool, self._files, self._options):
            self._stage(number, chunk)
        staging.unstage_files(self._conn, sorted(set(range(len(self._files))) - self._surveys.keys()))

    def require_source(self) -> None:
        """Refuses a plain table without a source, since it says nothing of the cars of other tables."""
        plain = next((number for number, survey in self._surveys.items() if survey.has_plain_rows), None)
        if plain is not None and self._options.source_name is None:
            journal.finish_import(self._conn, self._import_id, self._report)
            raise UsageError(
                f"{self._name(plain)} is a plain table, so --complete needs --source NAME to know whose cars "
                "to retire. Nothing was loaded."
            )

    def save(self, pool: Workers, spool: Spool, retirement: Retirement | None) -> None:
        """Saves the staged cars. No two batches share one, so their order changes only new cars' ids."""
        now = read_clock(self._conn)
        file_times = {number: survey.times(now) for number, survey in self._surveys.items()}
        newest: dict[str, datetime] = {}
        for number, times in sorted(file_times.items(), key=lambda pair: pair[1].observed_at):
            newest |= dict.fromkeys(self._surveys[number].platforms, times.observed_at)
        if retirement:
            self._list_times = retirement.list_times(newest, self._options.platform)
        self._on_progress("Finding the cars of rows without ids")
        renew_row_keys(self._conn, newest, self._options.source_name, self._options.mapping)
        staging.match_staged_rows(self._conn, file_times)
        countryless_files = {number for number, survey in self._surveys.items() if survey.is_country_unknown}
        with closing(staging.staged_cars(self._conn, file_times, countryless_files)) as cars:
            batches = chunks(cars, lambda car: sum(size_bytes for _, size_bytes in car.spans))
            save_batch = partial(staging.save_batch, spool, self._list_times)
            for counts, unsaved, car_ids in pool.map(save_batch, batches):
                self._cars += counts
                tidy_after(self._conn, counts["updated"], queued_rows=counts["created"])
                if retirement:
                    retirement.note_listed(car_ids)
                self._reject([Reject(self._name(each.file_number), *each[1:]) for each in unsaved])
                self._on_progress(
                    f"Saving: {self._cars.total():,} cars from {self._report.records:,} records"
                )

    def retire(self, retirement: Retirement) -> None:
        platform = self._options.platform
        if self._unread:
            self._report.not_complete = self._unread
        elif not self._list_times:
            self._report.not_complete = f"the files hold no cars{f' of {platform}' if platform else ''}"
        else:
            self._on_progress("Retiring the absent cars")
            # A feed that is mostly rejected is broken, and its load must fail.
            spared = self._rejected_ids if self._report.rejected <= self._cars.total() else []
            retirement.spare(spared)
            try:
                unknown_rows = self._report.rejected - len(spared)
                self._report.retired = retirement.retire_absent(self._list_times, unknown_rows)
            except NotComplete as reason:
                self._report.not_complete = str(reason)

    def finish(self) -> ImportReport:
        report = msgspec.structs.replace(self._report, **self._cars)
        journal.finish_import(self._conn, self._import_id, report)
        return report

    def _stage(self, file_number: int, chunk: SpooledChunk) -> None:
        if chunk.listings:
            staging.stage_listings(self._conn, chunk.listings, file_number)
        self._report.records += len(chunk.listings)
        name = self._name(file_number)
        self._reject([Reject(name, line, storable(cause), raw) for line, cause, raw in chunk.rejects])
        if chunk.survey:
            self._conclude_file(file_number, chunk.survey)
        self._on_progress(
            f"Reading file {file_number + 1} of {len(self._files)}: {self._report.records:,} records"
        )

    def _conclude_file(self, file_number: int, survey: FileSurvey) -> None:
        name = self._name(file_number)
        self._report.add_survey(name, survey, self._options.for_file(self._files[file_number]).mapping)
        if survey.is_refusal:
            self._unread = self._unread or f"{name} is a refusal page, which may stand for any cars"
        for fault in (survey.fault, survey.whole_file_fault):
            if fault is not None:
                self._unread = self._unread or f"{name} was rejected, and may hold any cars"
                self._reject([Reject(name, None, storable(fault))])
        if not survey.whole_file_fault:
            self._surveys[file_number] = survey

    def _reject(self, rejects: Sequence[Reject]) -> None:
        journal.keep_rejects(self._conn, self._import_id, rejects)
        self._report.rejected += len(rejects)
        self._rejected_ids += filter(None, (id_of_rejected(self._mapping, each.raw) for each in rejects))
        room = SHOWN_REJECTS - len(self._report.first_rejects)
        self._report.first_rejects += [FileNote(file, cause, line) for file, line, cause, _ in rejects[:room]]

    def _name(self, file_number: int) -> str:
        return storable(str(self._name_of(self._files[file_number])))
