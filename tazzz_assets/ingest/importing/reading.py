"""Reading the files of an import: small files and the pieces of long ones in workers, the rest here."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from resources.db.batches import chunks
from resources.db.connections import Connection
from resources.db.queries import storable
from resources.files.disk import MB
from resources.files.rows import RejectedRow
from resources.files.spool import Spool
from resources.workers import Workers
from tazzz_assets.ingest.feeds.formats.registry import format_of_file
from tazzz_assets.ingest.files.objects import OBJECT_START
from tazzz_assets.ingest.files.reader import file_stamp, read_file
from tazzz_assets.ingest.files.records import Outcome
from tazzz_assets.ingest.importing.options import ImportOptions
from tazzz_assets.ingest.importing.pieces import Piece, cut_file
from tazzz_assets.ingest.importing.staging import (
    EncodedListing,
    SpooledListing,
    encode_listing,
    spool_listings,
)
from tazzz_assets.ingest.importing.survey import FileSurvey
from tazzz_assets.ingest.plain_table.rows import apply_defaults
from tazzz_assets.listings.errors import BadFile, NoListings, Refusal
from tazzz_assets.listings.times import NEVER
from tazzz_assets.vehicles.store import follow_table
from tazzz_assets.vehicles.table import stamp_in_force

MIN_CUT_FILE_BYTES = 1 * MB
MAX_SMALL_FILE_BYTES = 4 * MB
MAX_HELD_BYTES = 20 * MB

Record = EncodedListing | RejectedRow


class ReadChunk(NamedTuple):
    listings: list[EncodedListing]
    rejects: list[RejectedRow]
    survey: FileSurvey | None = None  # Only a file's last chunk has it.

    @classmethod
    def of(cls, records: Sequence[Record], survey: FileSurvey | None = None) -> "ReadChunk":
        listings = [record for record in records if isinstance(record, EncodedListing)]
        return cls(listings, [record for record in records if isinstance(record, RejectedRow)], survey)


class SpooledChunk(NamedTuple):
    listings: list[SpooledListing]
    rejects: list[RejectedRow]
    survey: FileSurvey | None

    @classmethod
    def of(cls, spool: Spool, chunk: ReadChunk) -> "SpooledChunk":
        return cls(spool_listings(spool, chunk.listings), chunk.rejects, chunk.survey)


class _Held(NamedTuple):
    """What a worker read in a small file or in a piece."""

    chunk: SpooledChunk
    survey: FileSurvey
    first: Record | None = None  # Only a piece has it.
    following: Record | None = None  # It is the first record of the next piece.


def read_files(
    pool: Workers, spool: Spool, paths: Sequence[Path], options: ImportOptions
) -> Iterator[tuple[int, SpooledChunk]]:
    """Yields the chunks of each file in order, with its number. The workers read ahead."""
    given_up, stamps = set[int](), dict[int, object]()

    def cut(number: int, path: Path) -> Sequence[Piece | None]:
        stamp, pieces = file_stamp(path), _pieces_of(path, options, pool.count)
        if pieces[0]:  # Each piece opens the file anew, and may find another.
            stamps[number] = stamp
        return pieces

    parts = (
        (number, path, piece)
        for number, path in enumerate(paths)
        for piece in cut(number, path)
        if number not in given_up
    )
    read_ahead = partial(_read_ahead, spool, options, stamp_in_force())
    for number, results in groupby(pool.map(read_ahead, parts), itemgetter(0)):
        for chunk in _join(
            spool, paths[number], options, (held for _, held in results), partial(given_up.add, number)
        ):
            if chunk.survey and number in stamps and stamps[number] != file_stamp(paths[number]):
                chunk.survey.has_changed = True
            yield number, chunk


def _pieces_of(path: Path, options: ImportOptions, workers: int) -> Sequence[Piece | None]:
    is_worth_cutting = workers > 1 and file_bytes(path) > MIN_CUT_FILE_BYTES and not format_of_file(path)
    return (is_worth_cutting and cut_file(path, options.encoding)) or [None]


def _join(
    spool: Spool,
    path: Path,
    options: ImportOptions,
    parts: Iterable[_Held | None],
    give_up: Callable[[], None],
) -> Iterator[SpooledChunk]:
    """Yields the parts of one file while each begins as the last one ran on, and reads the rest here."""
    survey, expected, count = None, None, 0
    for held in parts:
        if held is None or (survey and held.first != expected):
            give_up()
            yield from map(partial(SpooledChunk.of, spool), read_chunks(path, options, skipped_count=count))
            return
        survey = survey.merge(held.survey) if survey else held.survey
        expected, count = held.following, count + len(held.chunk.listings) + len(held.chunk.rejects)
        yield held.chunk._replace(survey=None if expected else survey)


def read_chunks(path: Path, options: ImportOptions, skipped_count: int = 0) -> Iterator[ReadChunk]:
    """Yields the file's records in batches, without the first `skipped_count`, and then its survey."""
    options = options.for_file(path)
    survey = _new_survey(path, options)
    records = (
        _record_of(each, path, options, survey) for each in _read(path, options, survey, survey.add_note)
    )
    yield from map(ReadChunk.of, chunks(islice(records, skipped_count, None), _record_bytes))
    yield ReadChunk([], [], survey)


def _read_ahead(
    spool: Spool,
    options: ImportOptions,
    table_stamp: str,
    conn: Connection,
    part: tuple[int, Path, Piece | None],
) -> tuple[int, _Held | None]:
    """Returns the file's number, and None if the part is too large for a worker or cannot be trusted."""
    if table_stamp != stamp_in_force():  # A new worker knows only the shipped vehicles.
        follow_table(conn)
    number, path, piece = part
    options = options.for_file(path)
    if piece:
        with suppress(OSError), piece.as_file(path) as copy:
            return number, _read_piece(spool, path, options._replace(encoding=piece.encoding), piece, copy)
    if piece or file_bytes(path) > MAX_SMALL_FILE_BYTES:
        return number, None
    survey = _new_survey(path, options)
    records = _hold(
        _record_of(each, path, options, survey) for each in _read(path, options, survey, survey.add_note)
    )
    return number, None if records is None else _Held(SpooledChunk.of(spool, ReadChunk.of(records)), survey)


def _read_piece(spool: Spool, path: Path, options: ImportOptions, piece: Piece, copy: Path) -> _Held | None:
    survey, following, is_own = _new_survey(path, options), None, not piece.first_line

    def on_note(cells: list[str]) -> None:
        if is_own:  # The piece before has the notes up to this one's first record.
            survey.add_note(cells)

    def own_records() -> Iterator[Record]:
        nonlocal following, is_own
        for outcome in _read(copy, options, survey, on_note, path, piece.unowned_lines):
            line = piece.line_in_file(outcome.line or 0)
            if isinstance(outcome, RejectedRow):
                outcome = outcome._replace(line=line)
            else:
                outcome.line = line
            if piece.end_line and line >= piece.end_line:
                following = _record_of(outcome, path, options, _new_survey(path, options))
                return
            if is_own := line >= piece.first_line:
                yield _record_of(outcome, path, options, survey)

    records = _hold(own_records())
    # The limit on rejects and the cause of a fault are the whole file's.
    if not records or survey.fault or 2 * survey.records < len(records) or (piece.end_line and not following):
        return None
    # Only a record that names its headings shows that the next piece is read under the right ones.
    if isinstance(following, RejectedRow) and not following.raw.startswith(OBJECT_START.encode()):
        return None
    return _Held(SpooledChunk.of(spool, ReadChunk.of(records)), survey, records[0], following)


def _hold(records: Iterable[Record]) -> list[Record] | None:
    """Returns the records, or None if they are too large for a worker to hold."""
    held, held_bytes = [], 0
    for record in records:
        held.append(record)
        held_bytes += _record_bytes(record)
        if held_bytes > MAX_HELD_BYTES:
            return None
    return held


def file_bytes(path: Path) -> int:
    with suppress(OSError):  # Reading it will say why.
        return path.stat().st_size
    return 0


def _new_survey(path: Path, options: ImportOptions) -> FileSurvey:
    return FileSurvey(_written_at(path), is_platform_named=options.platform is not None)


def _read(
    path: Path,
    options: ImportOptions,
    survey: FileSurvey,
    on_note: Callable[[list[str]], None],
    whole_file: Path | None = None,
    unwanted_lines: int = 0,
) -> Iterator[Outcome]:
    try:
        yield from read_file(
            path,
            options.platform,
            on_note,
            options.encoding,
            mapping=options.mapping,
            on_columns=survey.notes.add_columns,
            whole_file=whole_file,
            unwanted_lines=unwanted_lines,
        )
    except NoListings as reason:
        survey.skip_reason, survey.is_refusal = str(reason), isinstance(reason, Refusal)
    except BadFile as error:
        survey.fault = str(error)


def _record_of(outcome: Outcome, path: Path, options: ImportOptions, survey: FileSurvey) -> Record:
    if isinstance(outcome, RejectedRow):
        return outcome
    if options.source_name and outcome.source_name not in (None, options.source_name):
        cause = f"the row is from the source {outcome.source_name!r}, not {options.source_name!r}"
        return RejectedRow(outcome.line, cause, outcome.raw)
    outcome.file_name, outcome.source_name = storable(path.name), outcome.source_name or options.source_name
    apply_defaults(outcome, options.defaults)
    survey.add(outcome)
    return encode_listing(outcome)


def _record_bytes(record: Record) -> int:
    return len(record.raw if isinstance(record, RejectedRow) else record.encoded)


def _written_at(path: Path) -> datetime:
    with suppress(OSError, ValueError, OverflowError):  # Reading it will say what is wrong with the file.
        return max(datetime.fromtimestamp(path.stat().st_mtime, UTC), NEVER)
    return datetime.now(UTC)
