"""Telling a text's encoding from its bytes, and reading it line by line."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from resources.legacy_encodings import guess_legacy_encoding
from tazzz_assets.ingest.files.limits import MAX_BLANK_LINES, MAX_ROW_CHARS
from tazzz_assets.listings.errors import BadFile

_SAMPLE_BYTES = 64 * 1024
_BLANK = re.compile(r'[\s\x1a\ufeff,;|"]*+')
_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
]
_DECLARED = re.compile(rb"""<meta[^<>]{0,200}charset=["']?([\w-]{1,30})""", re.IGNORECASE)
# As browsers do, read a declared East Asian encoding as its superset.
_DECLARABLE = {
    **dict.fromkeys((b"gb2312", b"gbk", b"gb18030"), "gb18030"),
    **dict.fromkeys((b"euc-kr", b"ks_c_5601-1987"), "cp949"),
    b"windows-1251": "cp1251",
}


class Line(NamedTuple):
    number: int
    text: str  # With its line break, if it has one.
    fault: str | None = None


def decode_text(data: bytes) -> str:
    """The text of a whole file or reply. A byte that cannot be read becomes U+FFFD."""
    return data.decode(detect_encoding(io.BytesIO(data)), errors="replace").lstrip("\ufeff")


def detect_encoding(stream: BinaryIO) -> str:
    stream.seek(0)
    head = stream.read(_SAMPLE_BYTES)
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    # The high bytes of ASCII and Cyrillic in UTF-16.
    even, odd = (part.count(0) + part.count(4) for part in (head[0:1024:2], head[1:1024:2]))
    if max(even, odd) > len(head[:1024]) / 4 > min(even, odd) * 2:
        return "utf-16-le" if odd > even else "utf-16-be"

    sample = _non_ascii_sample(head, stream)
    if _is_mostly_utf8(sample):  # Before the declaration: a browser saves a page as UTF-8 and leaves that.
        return "utf-8"
    declared = _DECLARED.search(head)
    return (declared and _DECLARABLE.get(declared[1].lower())) or guess_legacy_encoding(sample)


def read_lines(stream: BinaryIO, encoding: str) -> Iterator[Line]:
    """Every physical line, whether it ends in LF, CRLF or CR. The stream stays open."""
    stream.seek(0)
    errors = "replace" if encoding.startswith(("utf-16", "utf-32")) else "surrogateescape"
    text_stream = io.TextIOWrapper(stream, encoding, errors, newline="")
    try:
        number = blank_count = 0
        while text := text_stream.readline(MAX_ROW_CHARS + 2):
            number += 1
            if _BLANK.fullmatch(text):
                blank_count += 1
                if blank_count > MAX_BLANK_LINES + 10 * (number - blank_count):
                    raise BadFile(f"more than {MAX_BLANK_LINES:,} lines, and nearly all so far, are blank")
            if len(text) > MAX_ROW_CHARS and len(text.rstrip("\r\n")) > MAX_ROW_CHARS:
                rest = text
                while rest and not rest.endswith(("\n", "\r")):
                    rest = text_stream.readline(MAX_ROW_CHARS)
                yield Line(number, text, f"the line is longer than {MAX_ROW_CHARS:,} characters")
                continue
            try:
                text.encode()
            except UnicodeEncodeError:
                yield Line(
                    number, text, f"the line is not in {encoding}, the encoding of the rest of the file"
                )
                continue
            if text := text.lstrip("\ufeff").rstrip("\x1a"):  # Joined files keep their marks; DOS adds ^Z.
                yield Line(number, text)
    finally:
        if not stream.closed:
            text_stream.detach()


def _non_ascii_sample(chunk: bytes, stream: BinaryIO) -> bytes:
    """The first lines that tell encodings apart, however late in the file they come."""
    sample = bytearray()
    while chunk:
        chunk += stream.readline(_SAMPLE_BYTES)
        if not chunk.isascii():
            sample += b"".join(line for line in chunk.splitlines(keepends=True) if not line.isascii())
        chunk = stream.read(_SAMPLE_BYTES) if len(sample) < _SAMPLE_BYTES else b""
    return bytes(sample)


def _is_mostly_utf8(sample: bytes) -> bool:
    """A few damaged bytes, or rows pasted in from another file, cost only their own lines."""
    readable = sample.decode(errors="ignore")
    damaged_count = len(sample) - len(readable.encode())
    return damaged_count <= len(readable) - len(readable.encode("ascii", errors="ignore"))
