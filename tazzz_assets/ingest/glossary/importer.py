"""Importing an operator's glossary: reading the file, storing its entries and updating the cars."""

from contextlib import closing
from pathlib import Path

from msgspec import Struct

from resources.db.batches import BatchRunner, commit_batch
from resources.errors import OperatorError, UsageError
from resources.files.discovery import find_files
from resources.files.tables import read_table
from resources.files.text import UnreadableFile, check_encoding
from tazzz_assets.enrichment.glossary.store import current_glossary, store_entries
from tazzz_assets.enrichment.glossary.vocabulary import Glossary, shipped_glossary, term_key
from tazzz_assets.enrichment.translation.retranslation import retranslate_cars
from tazzz_assets.ingest.glossary.files import GlossaryTable
from tazzz_assets.ingest.glossary.rows import CheckedRows, check_rows
from tazzz_assets.ingest.journal import FileNote, file_note

REPORTED_REJECTS = 100


class GlossaryReport(Struct):
    """What an import did. The first four fields count the file's terms."""

    stored: int = 0
    unchanged: int = 0
    not_filled_in: int = 0
    rejected: int = 0
    updated_cars: int = 0
    first_rejects: list[FileNote] = []


def import_glossary(runner: BatchRunner, path: Path, encoding: str | None = None) -> GlossaryReport:
    """Stores the file's entries and translates the cars again. Their cards follow through the outbox."""
    conn = runner.conn
    checked = read_glossary_file(path, current_glossary(conn), encoding)
    changed = commit_batch(conn, lambda: store_entries(conn, checked.entries))
    stored = len({term_key(entry.term) for entry in changed})
    return GlossaryReport(
        stored=stored,
        unchanged=len({term_key(entry.term) for entry in checked.entries}) - stored,
        not_filled_in=checked.not_filled_in,
        rejected=len(checked.rejects),
        updated_cars=retranslate_cars(runner),
        first_rejects=[file_note(path, row.cause, row.line) for row in checked.rejects[:REPORTED_REJECTS]],
    )


def read_glossary_file(path: Path, glossary: Glossary, encoding: str | None = None) -> CheckedRows:
    if path.is_dir():
        raise UsageError(f"{path} is a folder; give one file.")
    find_files([path])
    try:
        with closing(read_table(path, GlossaryTable(), check_encoding(encoding))) as rows:
            checked = check_rows(rows, [shipped_glossary(), glossary])
        if checked == CheckedRows():
            raise UnreadableFile("it holds no terms")
    except UnreadableFile as error:
        raise OperatorError(f"Nothing was imported from {path}: {error}.") from error
    return checked
