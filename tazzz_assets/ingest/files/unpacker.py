"""A script that unpacks a Parquet file or a workbook, given on standard input, into lines of JSON.

It runs as a process of its own. The native readers can abort or exhaust memory on a damaged file, and
take longer to import than a text file takes to read. It imports nothing from this project.

A line is `[sheet, number of the first row, rows]`; a failure is the last line of standard error.
"""

import resource
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import fastexcel
import msgspec
import polars as pl

_BATCH_ROWS = 1_000

Batch = tuple[str, int, Sequence[Sequence[Any]]]


def _parquet_batches() -> Iterator[Batch]:
    frame = pl.scan_parquet("/dev/stdin", glob=False, low_memory=True).drop(pl.selectors.binary())
    yield "", 0, [frame.collect_schema().names()]
    number = 1
    for batch in frame.collect_batches(chunk_size=_BATCH_ROWS):
        yield "", number, batch.rows()
        number += batch.height


def _workbook_batches() -> Iterator[Batch]:
    workbook = fastexcel.read_excel(sys.stdin.buffer.read())
    for name in workbook.sheet_names:
        sheet = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        if sheet.visible == "visible":
            for index, batch in enumerate(sheet.to_polars().iter_slices(_BATCH_ROWS)):
                yield name, 1 + index * _BATCH_ROWS, batch.rows()


def main(kind: str, memory_limit_bytes: int) -> None:
    with suppress(ValueError):  # macOS may refuse, and a lower limit may be in force.
        resource.setrlimit(resource.RLIMIT_DATA, (memory_limit_bytes, memory_limit_bytes))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    encoder = msgspec.json.Encoder(enc_hook=str, decimal_format="number")
    try:
        for batch in _parquet_batches() if kind == "Parquet" else _workbook_batches():
            sys.stdout.buffer.write(encoder.encode(batch) + b"\n")
    except (Exception, pl.exceptions.PanicException) as error:
        sys.exit(str(error).strip().partition("\n")[0] or type(error).__name__)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
