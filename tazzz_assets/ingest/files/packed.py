"""Parquet files and workbooks (XLSX, XLS, ODS), whose rows come from the unpacker's process."""

import os
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO

import msgspec

from tazzz_assets.ingest.files.limits import MAX_UNPACKER_MEMORY_BYTES, MAX_WORKBOOK_BYTES, MB
from tazzz_assets.ingest.files.records import Outcome, RejectedRow, Source
from tazzz_assets.ingest.files.tables import NO_HEADER, Cells, cell_text, read_table
from tazzz_assets.listings.errors import BadFile, NoListings

_UNPACKER = Path(__file__).with_name("unpacker.py")
_ODS_TYPE = b"application/vnd.oasis.opendocument.spreadsheet"
_TOO_LARGE = f"the workbook unpacks to more than {MAX_WORKBOOK_BYTES // MB} MB; save it as CSV"


def read_parquet(stream: BinaryIO, source: Source) -> Iterator[Outcome]:
    with closing(unpack("Parquet", stream)) as rows:
        yield from read_table((cells for _, cells in rows), source)


def read_zipped_workbook(stream: BinaryIO, source: Source) -> Iterator[Outcome]:
    try:
        with zipfile.ZipFile(stream) as archive:
            members = archive.infolist()
    except zipfile.BadZipFile as error:
        raise BadFile(f"a damaged workbook or archive: {error}") from error
    stream.seek(0)
    if not (any(one.filename.startswith("xl/workbook.") for one in members) or _ODS_TYPE in stream.read(200)):
        raise NoListings("a ZIP archive or a document, not a workbook; unpack an archive first")
    if sum(member.file_size for member in members) > MAX_WORKBOOK_BYTES:
        raise BadFile(_TOO_LARGE)
    return _read_sheets(stream, source)


def read_old_workbook(stream: BinaryIO, source: Source) -> Iterator[Outcome]:
    """Office's old container also holds Word files, thumbnails, and any workbook with a password."""
    if stream.seek(0, os.SEEK_END) > MAX_WORKBOOK_BYTES:
        raise BadFile(_TOO_LARGE)
    stream.seek(0)
    content = stream.read()
    if "EncryptedPackage".encode("utf-16-le") in content:
        raise BadFile("the file is protected by a password; save it without one")
    if not any(name.encode("utf-16-le") in content for name in ("Workbook\0", "Book\0")):
        raise NoListings("an Office file that is not a workbook")
    return _read_sheets(stream, source)


def _read_sheets(stream: BinaryIO, source: Source) -> Iterator[Outcome]:
    has_table = False
    with closing(unpack("workbook", stream)) as rows:
        for sheet, sheet_rows in groupby(rows, key=itemgetter(0)):
            with suppress(NoListings):
                for outcome in read_table((cells for _, cells in sheet_rows), source):
                    if isinstance(outcome, RejectedRow):
                        outcome = outcome._replace(cause=f"sheet {sheet!r}: {outcome.cause}")
                    yield outcome
                has_table = True
    if not has_table:
        raise NoListings(NO_HEADER)


def unpack(kind: str, stream: BinaryIO) -> Generator[tuple[str, Cells]]:
    os.lseek(stream.fileno(), 0, os.SEEK_SET)
    # -P keeps this folder's modules from shadowing the standard library's.
    command = [sys.executable, "-P", str(_UNPACKER), kind, str(MAX_UNPACKER_MEMORY_BYTES)]
    environment = os.environ | {"POLARS_MAX_THREADS": "1", "RUST_BACKTRACE": "0"}
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            command, stdin=stream, stdout=subprocess.PIPE, stderr=errors, env=environment
        ) as child,
    ):
        try:
            for line in child.stdout or ():
                if line.endswith(b"\n"):  # A process that dies may leave half a line.
                    sheet, first_number, rows = msgspec.json.decode(line)
                    for number, values in enumerate(rows, first_number):
                        yield sheet, Cells(number, list(map(cell_text, values)))
            if child.wait() != 0:
                errors.seek(0)
                raise BadFile(_failure(kind, errors.read().decode(errors="replace")))
        finally:
            child.kill()


def _failure(kind: str, errors: str) -> str:
    if "memory allocation" in errors or "MemoryError" in errors:
        limit_mb = MAX_UNPACKER_MEMORY_BYTES // MB
        return f"the {kind} file needs more than {limit_mb} MB of memory to unpack; save it as CSV"
    last_line = errors.strip().rpartition("\n")[2]
    return f"the {kind} file is damaged: {last_line[:200] or 'its reader stopped'}"
