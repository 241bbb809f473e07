"""Importing files and folders: read everything, then save car by car in short transactions."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

import msgspec
import psycopg
from msgspec import Struct

from resources.batches import chunks, commit_batch
from resources.database import Connection
from resources.errors import UsageError
from tazzz_assets.ingest import journal
from tazzz_assets.ingest.files import RejectedRow, find_files, read_file
from tazzz_assets.ingest.journal import Reject, storable
from tazzz_assets.ingest.retirement import Complete, NotComplete, Retirement
from tazzz_assets.ingest.save import save_sightings
from tazzz_assets.ingest.staging import Staged, stage, staged_sightings, staging_table
from tazzz_assets.listings.errors import BadFile, BadListing, NoListings, Refusal
from tazzz_assets.listings.model import Listing
from tazzz_assets.listings.platforms.registry import REGISTRY, UnknownPlatform
from tazzz_assets.listings.storage import refresh_statistics

SHOWN_REJECTS = 20
FAULTS_OF_ONE_CAR = (
    BadListing,
    psycopg.DataError,
    psycopg.IntegrityError,
    psycopg.errors.ProgramLimitExceeded,
    msgspec.DecodeError,
)


class FileNote(Struct):
    file: str
    cause: str
    line: int | None = None


class ImportReport(Struct):
    """The first five count cars, not records: many records may describe one car."""

    created: int = 0
    updated: int = 0
    unchanged: int = 0
    waiting: int = 0  # Cars of which only an inspection or a record is known so far.
    retired: int = 0
    rejected: int = 0
    skipped_files: int = 0
    files: int = 0
    records: int = 0
    skipped: list[FileNote] = []
    first_rejects: list[FileNote] = []
    not_complete: str | None = None  # Why a complete import retired nothing.

    @property
    def counts(self) -> dict[str, int]:
        return {
            name: getattr(self, name) for name in ("created", "updated", "unchanged", "waiting", "rejected")
        }


def import_paths(
    conn: Connection,
    paths: Sequence[Path],
    platform: str | None = None,
    on_progress: Callable[[str], None] = lambda text: None,
    *,
    complete: Complete | None = None,
    name_of: Callable[[Path], Path] = Path.absolute,
) -> ImportReport:
    """`conn` is in autocommit mode: each batch of cars commits with its cards.

    `name_of` gives the name by which the journal and the report know a path.
    """
    check_platform(platform)
    files = find_files(paths)
    import_id = journal.start_import(conn, ", ".join(str(name_of(path)) for path in paths))
    retirement = Retirement(complete) if complete else None
    run = _Import(conn, import_id, files, name_of, on_progress)
    with staging_table(conn):
        for file_number in range(len(files)):
            run.read(file_number, platform)
        with closing(staged_sightings(conn)) as sightings:
            for batch in chunks(sightings, lambda staged: staged.sighting.raw_bytes):
                run.save(batch)
    if retirement:
        run.retire(retirement, platform)
    report = run.finish()
    refresh_statistics(conn, report.created + report.updated + report.retired)
    return report


def check_platform(platform: str | None) -> None:
    if platform is not None:
        try:
            REGISTRY.get(platform)
        except UnknownPlatform as error:
            raise UsageError(f"--platform: {error}") from error


class _Import:
    def __init__(
        self,
        conn: Connection,
        import_id: int,
        files: Sequence[Path],
        name_of: Callable[[Path], Path],
        on_progress: Callable[[str], None],
    ) -> None:
        self._conn = conn
        self._import_id = import_id
        self._files = files
        self._name_of = name_of
        self._on_progress = on_progress
        self._report = ImportReport(files=len(files))
        self._cars = Counter[str]()
        self._seen_platforms: set[str] = set()
        self._unread: str | None = None  # The first file whose cars are unknown, and why.

    def read(self, file_number: int, platform: str | None) -> None:
        for chunk in chunks(self._records(file_number, platform), lambda record: len(record.raw)):
            listings = [record for record in chunk if isinstance(record, Listing)]
            stage(self._conn, listings, file_number)
            self._reject([record for record in chunk if isinstance(record, Reject)])
            self._report.records += len(listings)
            self._on_progress(
                f"Reading file {file_number + 1} of {len(self._files)}: {self._report.records:,} records"
            )

    def save(self, batch: Sequence[Staged]) -> None:
        """A car that the database refuses is found by halving the batch, and costs only itself."""
        sightings = [staged.sighting for staged in batch]
        self._seen_platforms |= {each.facts.platform for each in sightings if each.facts is not None}
        try:
            self._cars += commit_batch(self._conn, lambda: save_sightings(self._conn, sightings))
        except FAULTS_OF_ONE_CAR as error:
            if len(batch) > 1:
                self.save(batch[: len(batch) // 2])
                self.save(batch[len(batch) // 2 :])
                return
            sighting, file_number = batch[0]
            cause = f"car {'/'.join(sighting.key)} cannot be saved: {str(error).splitlines()[0]}"
            raw = b"\n".join(record.raw for record in sighting.records.values())
            self._reject([Reject(self._name(file_number), None, storable(cause), raw)])
        self._on_progress(f"Saving: {self._cars.total():,} cars from {self._report.records:,} records")

    def retire(self, retirement: Retirement, platform: str | None) -> None:
        platforms = self._seen_platforms & {platform} if platform else self._seen_platforms
        if self._unread:
            self._report.not_complete = self._unread
        elif not platforms:
            self._report.not_complete = f"the files hold no cars{f' of {platform}' if platform else ''}"
        else:
            self._on_progress("Retiring the absent cars")
            try:
                self._report.retired = retirement.retire_absent(platforms, self._report.rejected)
            except NotComplete as reason:
                self._report.not_complete = str(reason)

    def finish(self) -> ImportReport:
        report = msgspec.structs.replace(self._report, **self._cars)
        journal.finish_import(self._conn, self._import_id, report)
        return report

    def _records(self, file_number: int, platform: str | None) -> Iterator[Listing | Reject]:
        name = self._name(file_number)
        file_name = storable(self._files[file_number].name)
        try:
            for record in read_file(self._files[file_number], platform):
                if isinstance(record, RejectedRow):
                    yield Reject(name, record.line, storable(record.cause), record.raw)
                else:
                    record.file_name = file_name
                    yield record
        except NoListings as reason:
            self._report.skipped_files += 1
            self._report.skipped.append(FileNote(name, storable(str(reason))))
            if isinstance(reason, Refusal):
                self._unread = self._unread or f"{name} is a refusal page, which may stand for any cars"
        except BadFile as error:
            self._unread = self._unread or f"{name} was rejected, and may hold any cars"
            yield Reject(name, None, storable(str(error)))

    def _reject(self, rejects: Sequence[Reject]) -> None:
        journal.keep_rejects(self._conn, self._import_id, rejects)
        self._report.rejected += len(rejects)
        room = SHOWN_REJECTS - len(self._report.first_rejects)
        self._report.first_rejects += [FileNote(file, cause, line) for file, line, cause, _ in rejects[:room]]

    def _name(self, file_number: int) -> str:
        return storable(str(self._name_of(self._files[file_number])))
