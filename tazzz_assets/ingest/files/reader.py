"""Reading a listing file, whose format is told by what it holds and never by its name."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from pathlib import Path

from resources.errors import UsageError
from resources.files.rows import RejectedRow, TableRow
from resources.files.tables import RowReader, TableKind, TextFile, is_total, read_table
from resources.files.text import OtherKindOfFile, UnreadableFile
from tazzz_assets.ingest.feeds.reader import read_feed
from tazzz_assets.ingest.files.documents import parse_object, read_json_or_html
from tazzz_assets.ingest.files.notes import HeaderLog, OnColumns
from tazzz_assets.ingest.files.objects import OBJECT_START
from tazzz_assets.ingest.files.records import Columns, FileContext, Outcome, find_columns, parse_record
from tazzz_assets.ingest.plain_table.lookahead import FileLookahead
from tazzz_assets.ingest.plain_table.mapping import ColumnMapping
from tazzz_assets.ingest.plain_table.plan import is_unit_of
from tazzz_assets.ingest.plain_table.rows import advice_on
from tazzz_assets.listings.errors import BadFile, NoListings
from tazzz_assets.listings.model import Listing
from tazzz_assets.platforms.adapter import Row
from tazzz_assets.platforms.registry import REGISTRY, TazzzAdapter, UnknownPlatform

_EMPTY = "the table or page is empty"


class _ListingTable(TableKind[Listing]):
    records_name = "cars"
    no_header = "no row of headings names a make and a year, mileage, price or VIN"
    needs_gap_above_next_header = False  # Exports are often joined end to end.

    def __init__(self, context: FileContext, on_note: Callable[[list[str]], None]) -> None:
        self._context, self._on_note = context, on_note

    def reader_for(self, headings: list[str]) -> RowReader[Listing] | None:
        columns = find_columns(headings, self._context)
        return partial(_read_row, self._context, columns) if columns else None

    def is_unit_of(self, heading: str, text: str) -> bool:
        return is_unit_of(heading, text)

    def note(self, cells: list[str]) -> None:
        self._on_note(cells)

    def read_document(self, text: TextFile) -> Iterator[Outcome] | None:
        return read_feed(text, self._context) or read_json_or_html(text, self._context)


def read_file(
    path: Path,
    platform: str | None = None,
    on_note: Callable[[list[str]], None] = lambda cells: None,
    encoding: str | None = None,
    *,
    mapping: ColumnMapping = (),
    on_columns: OnColumns = lambda readings: None,
    whole_file: Path | None = None,
    unwanted_lines: int = 0,
) -> Generator[Outcome]:
    """Yields the file's listings and rejected rows, in order.

    `platform` goes to the plain table's rows that name none; a platform's own file stays that platform's.
    `on_note` gets a table's title and closing rows, and `on_columns` how each of its columns is read. If
    `path` is a piece of a file, `whole_file` is that file, and rows in the first `unwanted_lines` may be left
    out. Iterating raises `NoListings` or, perhaps after some rows, `BadFile`, and nothing else.
    """
    try:
        adapter = REGISTRY.get(platform or TazzzAdapter.code)
    except UnknownPlatform as error:
        raise UsageError(str(error)) from None
    context, log = FileContext(path.name, adapter.code, mapping), HeaderLog(on_columns)
    rows = _RowsOfFile(whole_file or path, file_stamp(whole_file), encoding, context)
    context = context._replace(
        lookahead=FileLookahead(read_rows=rows), log=log, unwanted_lines=unwanted_lines
    )
    return _with_advice(_read_guarded(path, _ListingTable(context, on_note), encoding), log)


@dataclass(frozen=True)
class _RowsOfFile:
    """The cells of a file's plain rows, for a look ahead. The pieces of a file have equal ones."""

    path: Path
    stamp: object
    encoding: str | None
    context: FileContext

    def __call__(self) -> Generator[Row]:
        rows: list[Row] = []
        kind = _ListingTable(self.context._replace(on_row=rows.append), lambda cells: None)
        outcomes = _read_guarded(self.path, kind, self.encoding)
        with closing(outcomes), suppress(BadFile, NoListings):  # The reading itself reports them.
            for _ in outcomes:
                yield from rows
                rows.clear()


def file_stamp(whole_file: Path | None) -> object:
    """Returns a value that is the same only for the pieces of one state of a file."""
    with suppress(OSError):
        if status := whole_file and whole_file.stat():
            return status.st_ino, status.st_size, status.st_ctime_ns
    return object()


def _with_advice(outcomes: Generator[Outcome], log: HeaderLog) -> Generator[Outcome]:
    try:
        yield from outcomes
    except BadFile:
        log.conclude()
        raise
    except NoListings as reason:
        if type(reason) is NoListings and (readings := log.conclude()) and str(reason) != _EMPTY:
            raise NoListings(f"{reason}; {advice_on(readings)}") from None
        raise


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
        raise NoListings(_EMPTY)


def _read_row(context: FileContext, columns: Columns, row: TableRow) -> Outcome | None:
    headings, parse, readings = columns
    if len(row.cells) > len(headings) or OBJECT_START in "".join(row.cells):
        # Its headings are not the table's, so it is read as its stored record will be.
        unnamed = [f"column {index + 1}" for index in range(len(headings), len(row.cells))]
        headings, parse = headings + unnamed, partial(parse_object, context)
    elif context.log:
        context.log.note_used(readings)
    outcome = parse_record(parse, dict(zip_longest(headings, row.cells, fillvalue="")), row.line)
    return None if not isinstance(outcome, RejectedRow) and is_total(outcome.make_original or "") else outcome
