"""The rows of a Parquet file or a workbook (XLSX, XLS, XLSB, ODS).

They are unpacked in a `ParserProcess`: a few bytes may unpack to gigabytes, and the native readers can abort
on a damaged file. It hands over a batch of rows at a time, so a table may be of any length.
"""

import zipfile
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from resources.files.disk import MB
from resources.files.rows import TableRow, cell_text
from resources.files.text import OtherKindOfFile, UnreadableFile
from resources.parsing import PastLimit, xlsx
from resources.parsing.isolation import ParserCrashed, ParserProcess
from resources.parsing.workbook_repairs import HasPassword, SheetErrors, mend_xls, mend_zipped

PARQUET, ZIP, OLD_OFFICE = b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"

# This much processor time may pass without a row. Each row earns some back.
MAX_PROCESSOR_SECONDS = 7.0
MAX_ROW_BYTES = 4 * MB
MAX_OLD_WORKBOOK_BYTES = 128 * MB

_SECONDS_PER_ROW, _SECONDS_PER_CELL = 200e-6, 25e-6
_BATCH_BYTES = 2**15
_SLICE_BYTES = 16 * MB
_ODS_TYPE = b"application/vnd.oasis.opendocument.spreadsheet"

_Rows = Iterator[tuple[int, Sequence[Any]]]


class _Batch(NamedTuple):
    sheet_number: int
    sheet: str | None  # Parquet has no sheets.
    rows_json: bytes
    earned_seconds: float


def unpack(path: Path, max_bytes: int | None = None) -> Generator[tuple[str | None, Iterator[TableRow]]]:
    """Yields each visible sheet's name and filled rows. Taking the next sheet drops the rest of this one.

    A caller that keeps the rows gives `max_bytes`, for the text of them all. Raises `UnreadableFile`.
    """
    with path.open("rb") as file:
        kind = "Parquet" if file.read(4) == PARQUET else "workbook"
    finished = [-1]  # These are the numbers of the sheets that the caller has left.

    def batches(process: ParserProcess) -> Iterator[_Batch]:
        byte_count = 0
        process.send(MAX_PROCESSOR_SECONDS, _open, path.absolute(), kind)
        while batch := _receive(process, kind):
            byte_count += len(batch.rows_json)
            if max_bytes is not None and byte_count > max_bytes:
                raise UnreadableFile(f"the {kind} unpacks to more than {max_bytes // MB} MB of text")
            seconds = min(MAX_PROCESSOR_SECONDS, process.seconds_left + batch.earned_seconds + 1e-6)
            # The next batch is unpacked while the caller reads this one.
            process.send(seconds, _next_batch, finished[-1])
            yield batch

    with closing(ParserProcess()) as process:
        for (number, sheet), own in groupby(batches(process), key=lambda batch: batch[:2]):
            rows = (row for batch in own for row in msgspec.json.decode(batch.rows_json))
            yield sheet, (TableRow(line, list(map(cell_text, values))) for line, values in rows)
            finished.append(number)


def _receive(process: ParserProcess, kind: str) -> _Batch | None:
    try:
        answer: _Batch | UnreadableFile | None = process.receive()
    except PastLimit as error:
        raise UnreadableFile(f"the {kind} file is past a limit: {error}; save it as CSV") from None
    except ParserCrashed:
        raise UnreadableFile(f"the {kind} file is damaged: its reader stopped") from None
    if isinstance(answer, UnreadableFile):
        raise answer
    return answer


# The rest runs in the parser's process, which reads one file.

_batches: Generator[_Batch | UnreadableFile, int]


def _open(path: Path, kind: str) -> _Batch | UnreadableFile | None:
    global _batches
    _batches = _read_batches(path, kind)
    return next(_batches, None)


def _next_batch(finished_sheet: int) -> _Batch | UnreadableFile | None:
    try:
        return _batches.send(finished_sheet)
    except StopIteration:
        return None


def _read_batches(path: Path, kind: str) -> Generator[_Batch | UnreadableFile, int]:
    try:
        sheets = [(None, _parquet_rows(path))] if kind == "Parquet" else _workbook_sheets(path)
        for number, (name, rows) in enumerate(sheets):
            for rows_json, earned_seconds in _encoded(rows):
                if (yield _Batch(number, name and name[:100], rows_json, earned_seconds)) == number:
                    break
    except UnreadableFile as error:
        yield error
    except HasPassword:
        yield UnreadableFile("the file is protected by a password; save it without one")
    except (PastLimit, MemoryError, GeneratorExit):
        raise
    except BaseException as error:  # A panic in Rust is no Exception.
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        yield UnreadableFile(f"the {kind} file is damaged: {cause}")


def _encoded(rows: _Rows) -> Iterator[tuple[bytes, float]]:
    """Yields the filled rows as JSON, a batch at a time, with the processor time that they earn."""
    encoder = msgspec.json.Encoder(enc_hook=str, decimal_format="number")
    batch: list[msgspec.Raw] = []
    batch_bytes, earned_seconds = 0, 0.0
    for number, cells in rows:
        filled_count = sum(bool(each.strip()) if type(each) is str else each is not None for each in cells)
        if not filled_count:
            continue
        encoded = encoder.encode((number, cells))
        if len(encoded) > MAX_ROW_BYTES:
            raise PastLimit(f"row {number:,} has more than {MAX_ROW_BYTES // MB} MB")
        batch.append(msgspec.Raw(encoded))
        batch_bytes += len(encoded)
        earned_seconds += _SECONDS_PER_ROW + filled_count * _SECONDS_PER_CELL
        if batch_bytes > _BATCH_BYTES or earned_seconds > 1:
            yield encoder.encode(batch), earned_seconds
            batch, batch_bytes, earned_seconds = [], 0, 0.0
    yield encoder.encode(batch), earned_seconds


def _parquet_rows(path: Path) -> _Rows:
    """Yields the rows in slices, since polars would unpack a row group, which may be the whole table."""
    import polars as pl  # It is large, so only the parser's process loads it.

    frame = pl.scan_parquet(path, glob=False, low_memory=True).drop(pl.selectors.binary())
    yield 0, frame.collect_schema().names()
    offset, length = 0, 1_000
    while height := (rows := frame.slice(offset, length).collect()).height:
        yield from enumerate(rows.iter_rows(buffer_size=64), offset + 1)
        offset += height
        row_bytes = rows.estimated_size() / height + 16 * rows.width
        length = max(100, min(8 * length, int(_SLICE_BYTES / row_bytes)))
        del rows


def _workbook_sheets(path: Path) -> Iterator[tuple[str, _Rows]]:
    with path.open("rb") as file:
        if is_zip := file.read(len(ZIP)) == ZIP:
            with zipfile.ZipFile(file) as archive:
                if xlsx.WORKBOOK in archive.namelist():
                    yield from xlsx.read_sheets(archive)
                    return
                if "xl/workbook.bin" not in archive.namelist() and not _is_ods(archive):
                    raise OtherKindOfFile(
                        "a ZIP archive or a document, not a workbook; unpack an archive first"
                    )
    yield from _whole_sheets(path.read_bytes() if is_zip else _read_old_workbook(path))


def _is_ods(archive: zipfile.ZipFile) -> bool:
    """Reads the type by its name, since not every writer puts it first and leaves it uncompressed."""
    if "mimetype" not in archive.namelist():
        return False
    with archive.open("mimetype") as part:
        return part.read(len(_ODS_TYPE)) == _ODS_TYPE


def _read_old_workbook(path: Path) -> bytes:
    """Returns an XLS file. Its container also holds Word files, thumbnails and workbooks with a password."""
    if path.stat().st_size > MAX_OLD_WORKBOOK_BYTES:
        raise UnreadableFile(
            f"an XLS file may have {MAX_OLD_WORKBOOK_BYTES // MB} MB; save it as XLSX or CSV"
        )
    content = path.read_bytes()
    if "EncryptedPackage".encode("utf-16-le") in content:
        raise HasPassword
    if not any(name.encode("utf-16-le") in content for name in ("Workbook\0", "Book\0", "BOOK\0")):
        raise OtherKindOfFile("an Office file that is not a workbook")
    return content


def _whole_sheets(content: bytes) -> Iterator[tuple[str, _Rows]]:
    """Yields the sheets of XLS, XLSB and ODS, each of which is held whole."""
    import fastexcel  # It is large, so only the parser's process loads it.

    is_zip = content.startswith(ZIP)
    content, errors = (mend_zipped(content), {}) if is_zip else mend_xls(content)
    workbook = fastexcel.read_excel(content)
    for number, name in enumerate(workbook.sheet_names):
        sheet = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        if sheet.visible == "visible":
            rows = enumerate(sheet.to_polars().iter_rows(buffer_size=64), 1)
            columns = [each.absolute_index for each in sheet.selected_columns]
            yield name, _with_errors(rows, columns, errors.get(number, {}))


def _with_errors(rows: _Rows, columns: Sequence[int], errors: SheetErrors) -> _Rows:
    for number, cells in rows:
        texts = errors.get(number - 1)
        yield number, list(map(texts.get, columns, cells)) if texts else cells
