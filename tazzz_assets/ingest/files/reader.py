"""Reading a listing file, whose format is told by what it holds and never by its name."""

from collections.abc import Callable, Generator, Iterator
from functools import partial
from itertools import zip_longest
from pathlib import Path

from resources.errors import UsageError
from resources.files.rows import RejectedRow, TableRow
from resources.files.tables import RowReader, TableKind, TextFile, is_total, read_table
from resources.files.text import OtherKindOfFile, UnreadableFile
from tazzz_assets.ingest.files.documents import read_json_or_html
from tazzz_assets.ingest.files.records import Columns, FileContext, Outcome, find_columns, parse_record
from tazzz_assets.ingest.plain_table.headings import is_unit_of
from tazzz_assets.listings.errors import BadFile, NoListings
from tazzz_assets.listings.model import Listing
from tazzz_assets.platforms.registry import REGISTRY, TazzzAdapter, UnknownPlatform


class _ListingTable(TableKind[Listing]):
    records_name = "cars"
    no_header = "no row of headings names a make and a year, mileage, price or VIN"
    needs_gap_above_next_header = False  # Exports are often joined end to end.

    def __init__(self, context: FileContext, on_note: Callable[[list[str]], None]) -> None:
        self._context, self._on_note = context, on_note

    def reader_for(self, headings: list[str]) -> RowReader[Listing] | None:
        columns = find_columns(headings, self._context)
        return partial(_read_row, columns) if columns else None

    def is_unit_of(self, heading: str, text: str) -> bool:
        return is_unit_of(heading, text)

    def note(self, cells: list[str]) -> None:
        self._on_note(cells)

    def read_document(self, text: TextFile) -> Iterator[Outcome] | None:
        return read_json_or_html(text, self._context)


def read_file(
    path: Path,
    platform: str | None = None,
    on_note: Callable[[list[str]], None] = lambda cells: None,
    encoding: str | None = None,
) -> Generator[Outcome]:
    """Yields the file's listings and rejected rows, in order.

    `platform` goes to the plain table's rows that name none; a platform's own file stays that platform's.
    `on_note` gets a table's title and closing rows. Iterating raises `NoListings` or, perhaps after some
    rows, `BadFile`, and nothing else.
    """
    try:
        adapter = REGISTRY.get(platform or TazzzAdapter.code)
    except UnknownPlatform as error:
        raise UsageError(str(error)) from None
    return _read_guarded(path, _ListingTable(FileContext(path.name, adapter.code), on_note), encoding)


def _read_guarded(path: Path, kind: _ListingTable, encoding: str | None) -> Generator[Outcome]:
    is_empty = True
    try:
        for outcome in read_table(path, kind, encoding):
            is_empty = False
            yield outcome
    except (BadFile, NoListings):
        raise
    except OtherKindOfFile as error:
        raise NoListings(str(error)) from None
    except UnreadableFile as error:
        raise BadFile(str(error)) from None
    except Exception as error:  # A shape that no reader foresaw must not cost the other files.
        raise BadFile(f"the file has an unexpected shape: {error!r:.200}") from error
    if is_empty:
        raise NoListings("the table or page is empty")


def _read_row(columns: Columns, row: TableRow) -> Outcome | None:
    headings = columns.headings
    if len(row.cells) > len(headings):
        headings = headings + [f"column {index + 1}" for index in range(len(headings), len(row.cells))]
    outcome = parse_record(columns.parse, dict(zip_longest(headings, row.cells, fillvalue="")), row.line)
    return None if not isinstance(outcome, RejectedRow) and is_total(outcome.make_original or "") else outcome
