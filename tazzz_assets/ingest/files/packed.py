"""Parquet files and workbooks (XLSX, XLS, ODS), whose rows come from the unpacker's process."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from itertools import groupby
from operator import itemgetter
from typing import Any, BinaryIO

import msgspec

from resources.parsing.isolation import MAX_MEMORY_MB
from tazzz_assets.ingest.files import unpacker
from tazzz_assets.ingest.files.limits import MAX_OLD_WORKBOOK_BYTES, MB
from tazzz_assets.ingest.files.records import Outcome, RejectedRow, Source
from tazzz_assets.ingest.files.tables import NO_HEADER, Cells, cell_text, read_table
from tazzz_assets.ingest.files.tally import RowTally
from tazzz_assets.listings.errors import BadFile, NoListings

_NOT_A_WORKBOOK = "a ZIP archive or a document, not a workbook; unpack an archive first"


class NotAWorkbook(BadFile):
    pass


def read_parquet(stream: BinaryIO, source: Source) -> Iterator[Outcome]:
    with closing(unpack("Parquet", stream)) as sheets:
        for _, rows in sheets:
            yield from read_table(rows, source, RowTally())


def read_old_workbook(stream: BinaryIO, source: Source) -> Iterator[Outcome]:
    """Office's old container also holds Word files, thumbnails, and any workbook with a password."""
    if stream.seek(0, os.SEEK_END) > MAX_OLD_WORKBOOK_BYTES:
        raise BadFile(f"an XLS file may have {MAX_OLD_WORKBOOK_BYTES // MB} MB; save it as XLSX or CSV")
    stream.seek(0)
    content = stream.read()
    if "EncryptedPackage".encode("utf-16-le") in content:
        raise BadFile("the file is protected by a password; save it without one")
    if not any(name.encode("utf-16-le") in content for name in ("Workbook\0", "Book\0")):
        raise NoListings("an Office file that is not a workbook")
    return read_workbook(stream, source)


def read_workbook(stream: BinaryIO, source: Source) -> Iterator[Outcome]:
    has_table, tally = False, RowTally()
    try:
        with closing(unpack("workbook", stream)) as sheets:
            for sheet, rows in sheets:
                try:
                    for outcome in read_table(rows, source, tally):
                        if isinstance(outcome, RejectedRow):
                            outcome = outcome._replace(cause=f"sheet {sheet!r}: {outcome.cause}")
                        yield outcome
                    has_table = True
                except NoListings:
                    tally.count_sheet()
    except NotAWorkbook as error:
        raise NoListings(str(error)) from None
    if not has_table:
        raise NoListings(NO_HEADER)


def unpack(
    kind: str, stream: BinaryIO, max_bytes: int | None = None
) -> Generator[tuple[str, Iterator[Cells]]]:
    """Each visible sheet's name and filled rows. Taking the next sheet drops the rest of this one.

    A caller that keeps the rows gives `max_bytes`, for the text of them all.
    """
    descriptor = stream.fileno()
    os.lseek(descriptor, 0, os.SEEK_SET)
    # -P keeps the script's folder from shadowing the standard library's modules.
    command = [sys.executable, "-P", unpacker.__file__, kind, f"/dev/fd/{descriptor}"]
    environment = os.environ | {"POLARS_MAX_THREADS": "1", "RUST_BACKTRACE": "0"}
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            pass_fds=[descriptor],
            env=environment,
        ) as child,
    ):
        assert child.stdin is not None
        os.set_blocking(child.stdin.fileno(), False)
        try:
            batches = _batches(kind, child, errors, max_bytes)
            for (place, name), own in groupby(batches, key=itemgetter(0, 1)):
                rows = (row for _, _, batch in own for row in batch)
                yield name, (Cells(number, list(map(cell_text, values))) for number, values in rows)
                with suppress(BrokenPipeError, BlockingIOError):  # The process is far ahead, or has ended.
                    os.write(child.stdin.fileno(), b"%d\n" % place)
        finally:
            child.kill()


def _batches(
    kind: str, child: subprocess.Popen[bytes], errors: BinaryIO, max_bytes: int | None
) -> Iterator[list[Any]]:
    byte_count = 0
    for line in child.stdout or ():
        byte_count += len(line)
        if max_bytes is not None and byte_count > max_bytes:
            raise BadFile(f"the {kind} unpacks to more than {max_bytes // MB} MB of text")
        if line.endswith(b"\n"):  # A process that dies may leave half a line.
            yield msgspec.json.decode(line)
    if child.wait() == unpacker.NOT_A_WORKBOOK_STATUS:
        raise NotAWorkbook(_NOT_A_WORKBOOK)
    if child.returncode:
        errors.seek(0)
        raise BadFile(_failure(kind, child.returncode, errors.read().decode(errors="replace")))


def _failure(kind: str, status: int, errors: str) -> str:
    last_line = errors.strip().rpartition("\n")[2][:200]
    if status == unpacker.PAST_LIMIT_STATUS:
        return f"the {kind} file is past a limit: {last_line}"
    if status == -signal.SIGPROF:
        seconds = unpacker.MAX_PROCESSOR_SECONDS
        return f"the {kind} file gave hardly any rows in {seconds:g} s of processor time; save it as CSV"
    if any(sign in errors for sign in ("memory allocation", "MemoryError", "out of memory")):
        return f"the {kind} file needs more than {MAX_MEMORY_MB} MB of memory to unpack; save it as CSV"
    return f"the {kind} file is damaged: {last_line or 'its reader stopped'}"
