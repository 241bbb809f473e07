"""Choosing a file's reader by what the file holds, never by its name."""

import io
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from resources.errors import UsageError
from resources.parsing import PastLimit
from resources.parsing.json_text import has_too_many_values
from tazzz_assets.ingest.files import packed
from tazzz_assets.ingest.files.delimited import read_delimited
from tazzz_assets.ingest.files.documents import read_document, read_long_list
from tazzz_assets.ingest.files.encoding import Line, detect_encoding, read_lines
from tazzz_assets.ingest.files.json_lines import is_json_lines, read_json_lines
from tazzz_assets.ingest.files.limits import MAX_DOCUMENT_BYTES, MAX_RECORDS_BEFORE_CAR, MAX_ROW_CHARS, MB
from tazzz_assets.ingest.files.records import Outcome, Source
from tazzz_assets.ingest.files.tally import tallied
from tazzz_assets.listings.errors import BadFile, NoListings
from tazzz_assets.platforms.registry import REGISTRY, UnknownPlatform
from tazzz_assets.platforms.tazzz import TazzzAdapter

_PACKED_READERS = {
    b"PAR1": packed.read_parquet,
    b"PK\x03\x04": packed.read_workbook,
    b"\xd0\xcf\x11\xe0": packed.read_old_workbook,
}
_ARCHIVES = (b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"7z\xbc\xaf", b"Rar!", b"BZh9")
_MEDIA = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF", b"%PDF")
_DOCUMENT_START = re.compile(r"""<[!?a-zA-Z]|\{\s*(?:["'}]|$)|\[\s*(?:[\[{"\]]|$)""")


def read_file(
    path: Path, platform: str | None = None, on_note: Callable[[list[str]], None] = lambda cells: None
) -> Iterator[Outcome]:
    """The file's listings and rejected rows, in order.

    `platform` goes to the plain table's rows that name none; a platform's own file stays that platform's.
    Iterating raises `NoListings` or, possibly after some rows, `BadFile`, and nothing else.
    """
    try:
        adapter = REGISTRY.get(platform or TazzzAdapter.code)
    except UnknownPlatform as error:
        raise UsageError(str(error)) from None
    return _read_guarded(path, Source(path.name, adapter.code, on_note))


def _read_guarded(path: Path, source: Source) -> Iterator[Outcome]:
    is_empty = True
    try:
        with path.open("rb") as stream:
            for outcome in _read(stream, source):
                is_empty = False
                yield outcome
    except (BadFile, NoListings):
        raise
    except PastLimit as error:
        raise BadFile(str(error)) from error
    except OSError as error:
        raise BadFile(f"the file cannot be read: {error.strerror or error}") from error
    except Exception as error:  # A shape that no reader foresaw must not cost the other files.
        raise BadFile(f"the file has an unexpected shape: {error!r:.200}") from error
    if is_empty:
        raise NoListings("the table or page is empty")


def _read(stream: BinaryIO, source: Source) -> Iterator[Outcome]:
    start = stream.read(8)
    if read_packed := _PACKED_READERS.get(start[:4]):
        return read_packed(stream, source)
    if start.startswith(_ARCHIVES):
        raise NoListings("a compressed file; unpack it first")
    if start.startswith(_MEDIA):
        raise NoListings("an image or a PDF")

    encoding = detect_encoding(stream)
    lines = read_lines(stream, encoding)
    head = _head(lines)
    if not head:
        raise NoListings("the file is empty")
    if is_json_lines(head):
        return tallied(read_json_lines(head, lines, source))
    if not _DOCUMENT_START.match(head[0].text.strip()):
        return read_delimited(head, lines, source)
    return tallied(_read_document(stream, encoding, source, is_list=head[0].text.lstrip().startswith("[")))


def _read_document(stream: BinaryIO, encoding: str, source: Source, *, is_list: bool) -> Iterator[Outcome]:
    """Whole if it is small enough, so that a damaged one loads nothing."""
    is_small = stream.seek(0, os.SEEK_END) <= MAX_DOCUMENT_BYTES
    stream.seek(0)
    if is_small:
        text = stream.read().decode(encoding, errors="replace").lstrip("\ufeff")
        if not (is_list and has_too_many_values(text)):
            return read_document(text, source)
    elif not is_list:
        limit = f"a JSON or HTML document may have {MAX_DOCUMENT_BYTES // MB} MB"
        raise BadFile(f"{limit}; use a JSON list, JSON Lines or CSV")
    stream.seek(0)
    return read_long_list(io.TextIOWrapper(stream, encoding, errors="replace"), source)


def _head(lines: Iterator[Line]) -> list[Line]:
    """The lines that a format is judged by, from the first one that is not blank."""
    head: list[Line] = []
    char_count = 0
    for line in lines:
        if head or line.text.strip():
            head.append(line)
            char_count += len(line.text)
        if len(head) == MAX_RECORDS_BEFORE_CAR or char_count > 4 * MAX_ROW_CHARS:
            break
    return head
