"""Reading files as an import would, without saving anything."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from resources.db.batches import commit_batch
from resources.db.connections import Connection
from resources.db.queries import storable
from resources.files.discovery import find_files
from tazzz_assets.enrichment.glossary.store import current_glossary
from tazzz_assets.enrichment.translation.names import resolve_names
from tazzz_assets.ingest.importing.importer import ImportReport
from tazzz_assets.ingest.importing.options import ImportOptions
from tazzz_assets.ingest.importing.reading import read_chunks
from tazzz_assets.ingest.importing.survey import FileSurvey
from tazzz_assets.ingest.journal import SHOWN_REJECTS, file_note
from tazzz_assets.ingest.plain_table.mapping import ColumnMapping
from tazzz_assets.ingest.plain_table.rows import leave_country_unknown
from tazzz_assets.ingest.saving.matching import Refused, match_cars
from tazzz_assets.ingest.saving.sightings import group_by_car
from tazzz_assets.ingest.sources.settling import settle_options
from tazzz_assets.listings.model import CarFacts, Listing
from tazzz_assets.listings.storage import lock_rows
from tazzz_assets.vehicles.store import follow_table

SHOWN_CARS = 5  # Of each file.
MAX_SHOWN_FILES = 20

_decoder = msgspec.msgpack.Decoder(Listing)


class ColumnPreview(Struct):
    heading: str
    column: str | None
    how: str
    unit: str | None
    nearest: str | None


class FilePreview(Struct):
    file: str
    source: str | None
    records: int = 0
    columns: list[ColumnPreview] = []
    first_cars: list[dict[str, Any]] = []


class DryRun(ImportReport, kw_only=True):
    """The report that an import would give, but for its counts of cars, and how the first files are read."""

    is_dry_run: bool = True
    previews: list[FilePreview] = msgspec.field(default_factory=list)


def preview_files(
    conn: Connection,
    paths: Sequence[Path],
    options: ImportOptions,
    on_progress: Callable[[str], None] = lambda text: None,
    name_of: Callable[[Path], Path] = Path.absolute,
) -> DryRun:
    """Reads every file to its end. `conn` is in autocommit mode."""
    files = find_files(paths)
    follow_table(conn)
    options = settle_options(conn, files, options)
    run = DryRun(files=len(files), assumed=options.source_notes(name_of))
    for number, path in enumerate(files, 1):
        name, first_cars = storable(str(name_of(path))), list[Listing]()
        for listings, rejects, survey in read_chunks(path, options):
            cars = [_decoder.decode(each.encoded) for each in listings]
            first_cars += cars[: SHOWN_CARS - len(first_cars)]
            causes = [(line, cause) for line, cause, _ in rejects] + _refusals(conn, cars)
            for line, cause in causes:
                _reject(run, name, cause, line)
            run.records += len(listings)
            on_progress(f"Reading file {number} of {len(files)}: {run.records:,} records")
            if survey:
                _conclude(run, name, survey, options.for_file(path).mapping)
                if len(run.previews) < MAX_SHOWN_FILES:
                    source_name = options.for_file(path).source_name
                    run.previews.append(_preview(conn, name, source_name, survey, first_cars))
    return run


def _refusals(conn: Connection, listings: list[Listing]) -> list[tuple[int | None, str]]:
    """Returns the lines whose ids are another car's, with the causes that saving would give."""
    records = group_by_car(listings)

    def match() -> list[Refused]:
        rows = lock_rows(conn, [each.key for each in records], [each.source_name for each in records])
        return match_cars(conn, records, rows)[1]

    return [(row.line, cause) for row, cause in commit_batch(conn, match)] if records else []


def _reject(run: DryRun, name: str, cause: str, line: int | None = None) -> None:
    run.rejected += 1
    if len(run.first_rejects) < SHOWN_REJECTS:
        run.first_rejects.append(file_note(name, cause, line))


def _conclude(run: DryRun, name: str, survey: FileSurvey, mapping: ColumnMapping) -> None:
    run.add_survey(name, survey, mapping)
    for fault in filter(None, (survey.fault, survey.whole_file_fault)):
        _reject(run, name, fault)


def _preview(
    conn: Connection, name: str, source_name: str | None, survey: FileSurvey, cars: list[Listing]
) -> FilePreview:
    columns = [
        ColumnPreview(storable(each.heading), each.column, each.how, each.unit, each.nearest)
        for each in survey.notes.columns
    ]
    if survey.whole_file_fault:
        return FilePreview(name, source_name, columns=columns)
    for car in cars if survey.is_country_unknown else ():
        leave_country_unknown(car)
    return FilePreview(name, source_name, survey.records, columns, [_facts(conn, car) for car in cars])


def _facts(conn: Connection, car: Listing) -> dict[str, Any]:
    """Returns what the record states, with the make and model that its card would show."""
    names = resolve_names(current_glossary(conn), car.make_original, car.model_original)
    stated = {field: getattr(car, field) for field in CarFacts.__struct_fields__ if field != "is_synthetic"}
    facts = {"line": car.line, "make": names.make, "model": names.model} | stated
    return {
        field: msgspec.to_builtins(float(value) if field.endswith("_amount") else value)
        for field, value in facts.items()
        if value is not None
    }
