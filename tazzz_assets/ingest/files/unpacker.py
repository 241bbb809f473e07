"""A script that unpacks a Parquet file or a workbook into lines of JSON.

It runs as a process of its own, with limited memory and processor time: a few bytes may unpack to
gigabytes, and the native readers can abort on a damaged file.

A line is `[sheet's place, sheet's name, [[row's number, cells], ...]]`, without the empty rows. A sheet's
place on standard input ends that sheet early. A refusal is the last line of standard error.
"""

import os
import select
import signal
import sys
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from resources.parsing import PastLimit, xlsx
from resources.parsing.isolation import limit_memory, limit_processor_time

NOT_A_WORKBOOK_STATUS = 4
PAST_LIMIT_STATUS = 5
# Processor time without a row. Each row earns some back, so a table may be of any length.
MAX_PROCESSOR_SECONDS = 7.0
MAX_ROW_BYTES = 4 * 2**20

_SECONDS_PER_ROW, _SECONDS_PER_CELL = 200e-6, 25e-6
_BATCH_BYTES = 2**14
_SLICE_BYTES = 16 * 2**20
_ODS_TYPE = b"application/vnd.oasis.opendocument.spreadsheet"

Row = tuple[int, Sequence[Any]]
Sheets = Iterator[tuple[str, Iterator[Row]]]


def _parquet_rows(path: Path) -> Iterator[Row]:
    """In slices, since polars would unpack a whole row group, and that may be the whole table."""
    import polars as pl

    frame = pl.scan_parquet(path, glob=False, low_memory=True).drop(pl.selectors.binary())
    yield 0, frame.collect_schema().names()
    offset, length = 0, 1_000
    while height := (rows := frame.slice(offset, length).collect()).height:
        yield from enumerate(rows.iter_rows(buffer_size=64), offset + 1)
        offset += height
        row_bytes = rows.estimated_size() / height + 16 * rows.width
        length = max(100, min(8 * length, int(_SLICE_BYTES / row_bytes)))
        del rows


def _workbook_sheets(path: Path) -> Sheets:
    with path.open("rb") as file:
        start = file.read(200)
        if start.startswith(b"PK"):
            with zipfile.ZipFile(file) as archive:
                if xlsx.WORKBOOK in archive.namelist():
                    yield from xlsx.read_sheets(archive)
                    return
                if "xl/workbook.bin" not in archive.namelist() and _ODS_TYPE not in start:
                    sys.exit(NOT_A_WORKBOOK_STATUS)
        file.seek(0)
        yield from _whole_sheets(file.read())


def _whole_sheets(content: bytes) -> Sheets:
    """Of XLS, XLSB and ODS, which are held whole."""
    import fastexcel

    workbook = fastexcel.read_excel(content)
    for name in workbook.sheet_names:
        sheet = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        if sheet.visible == "visible":
            yield name, enumerate(sheet.to_polars().iter_rows(buffer_size=64), 1)


def _batches(rows: Iterator[Row]) -> Iterator[list[msgspec.Raw]]:
    encoder = msgspec.json.Encoder(enc_hook=str, decimal_format="number")
    batch: list[msgspec.Raw] = []
    batch_bytes, earned_seconds = 0, 0.0
    for number, cells in rows:
        filled_count = sum(bool(each.strip()) if type(each) is str else each is not None for each in cells)
        if not filled_count:
            continue
        encoded = encoder.encode((number, cells))
        if len(encoded) > MAX_ROW_BYTES:
            raise PastLimit(f"row {number:,} has more than {MAX_ROW_BYTES // 2**20} MB")
        batch.append(msgspec.Raw(encoded))
        batch_bytes += len(encoded)
        earned_seconds += _SECONDS_PER_ROW + filled_count * _SECONDS_PER_CELL
        if batch_bytes > _BATCH_BYTES or earned_seconds > 1:
            _earn(earned_seconds)
            yield batch
            batch, batch_bytes, earned_seconds = [], 0, 0.0
    _earn(earned_seconds)
    yield batch


def _earn(seconds: float) -> None:
    left_seconds, _ = signal.getitimer(signal.ITIMER_PROF)
    limit_processor_time(min(MAX_PROCESSOR_SECONDS, left_seconds + seconds))


def _is_unwanted(sheet_place: int) -> bool:
    has_message = select.select([0], [], [], 0)[0]
    return bool(has_message) and b"%d" % sheet_place in os.read(0, 2**16).split()


def _write_sheets(sheets: Sheets) -> None:
    for place, (name, rows) in enumerate(sheets):
        for batch in _batches(rows):
            sys.stdout.buffer.write(msgspec.json.encode((place, name[:100], batch)) + b"\n")
            sys.stdout.buffer.flush()
            if _is_unwanted(place):
                break


def main(kind: str, path: Path) -> None:
    limit_memory()
    limit_processor_time(MAX_PROCESSOR_SECONDS)
    try:
        _write_sheets(iter([("", _parquet_rows(path))]) if kind == "Parquet" else _workbook_sheets(path))
    except PastLimit as error:
        print(error, file=sys.stderr)
        sys.exit(PAST_LIMIT_STATUS)
    except SystemExit:
        raise
    except BaseException as error:  # A panic in Rust is no Exception.
        sys.exit(str(error).strip().partition("\n")[0] or type(error).__name__)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
