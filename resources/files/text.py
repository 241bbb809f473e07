"""Turning bytes into text: a whole file, a web page, or a long file line by line.

Text that is not UTF-8 and states no encoding goes to charset-normalizer, with the candidates that fit the
caller. Where that cannot tell, the file is refused, and the operator names the encoding with `--encoding`.
"""

import codecs
import io
import re
from collections.abc import Iterator, Sequence
from typing import BinaryIO, NamedTuple

from charset_normalizer import from_bytes
from charset_normalizer.constant import IANA_SUPPORTED
from charset_normalizer.utils import any_specified_encoding, identify_sig_or_bom

from resources.errors import UsageError
from resources.parsing import PastLimit

# These are the callers' candidates. Unicode is always one.
RUSSIAN = ("cp1251", "koi8_r", "cp866")  # Mac Cyrillic must be named: the library takes cp1251 for it.
ANY_LANGUAGE = (*RUSSIAN, "cp1252", "cp949", "gb18030")

MAX_LINE_CHARS = 1_000_000
MAX_BLANK_LINES = 1_100_000  # A spreadsheet may save all of its 1,048,576 rows.

_HEAD_BYTES = 4096
_CHUNK_BYTES = 64 * 1024
_MEASURED_BYTES = 512  # The library's measures stay at zero on a shorter text, so that one is repeated.
_MIN_TELLING_BYTES = 48  # On fewer bytes beyond ASCII, the library often confuses the candidates.
_MAX_MESS = 0.5  # The library's default of 0.2 refuses cells that mix scripts, as a glossary's do.
_BETWEEN_CELLS = re.compile(rb'[\x00-\x1f",;<>]+')  # No candidate has these bytes inside a character.
_RUSSIAN_WORDS = re.compile(
    r"(?:\b(?:[А-ЯЁ]?[а-яё]{2,}|[А-ЯЁ]{2}[А-я]|[А-Я]{5,}|[А-я])\b|[№—–]\B|№\d|[ -~\xa0])*+"
)
_BLANK = re.compile(r'[\s\x1a\ufeff,;|="]*+')
# Browsers read these labels as their supersets, so pages rely on it.
_SUPERSETS = {"latin_1": "cp1252", "gb2312": "gb18030", "gbk": "gb18030", "euc_kr": "cp949"}


class UnreadableFile(ValueError):
    """A file cannot be turned into text or rows. The message says why."""


class OtherKindOfFile(UnreadableFile):
    """The file is sound, but is not what the caller reads: an image, an archive, another table."""


class UnknownEncoding(UnreadableFile):
    """No candidate fits the text, or several do. `fitting` has them, the likeliest first."""

    def __init__(self, fitting: Sequence[str]) -> None:
        choices = f" ({' or '.join(fitting)}?)" if fitting else ""
        super().__init__(f"its encoding cannot be told{choices}; save it as UTF-8, or give --encoding")
        self.fitting = fitting


class Line(NamedTuple):
    number: int
    text: str  # It keeps its line break, if it has one.
    fault: str | None = None


def check_encoding(name: str | None) -> str | None:
    """Returns Python's name of the encoding that an operator gave. Raises `UsageError` for an unknown one."""
    if name is None:
        return None
    try:
        io.TextIOWrapper(io.BytesIO(b"a\0\0\0"), name, "surrogateescape").read(0)
        b"\xff\xfe\0\0".decode(name, errors="replace")
    except (LookupError, ValueError):
        raise UsageError(f"{name!r} is not an encoding; try utf-8, cp1251, koi8-r or gb18030.") from None
    return codecs.lookup(name).name


def decode_text(data: bytes, candidates: Sequence[str], encoding: str | None = None) -> str:
    """Returns a file's text, without a BOM and with U+FFFD for a damaged byte. Raises `UnreadableFile`."""
    encoding = detect_encoding(io.BytesIO(data), candidates, encoding)
    return data.decode(encoding, errors="replace").lstrip("\ufeff")


def decode_page(data: bytes, content_type: str = "", candidates: Sequence[str] = ANY_LANGUAGE) -> str:
    """Returns the text of a page, feed or reply from the web.

    Nobody can name its encoding, so in doubt it is read in the likeliest candidate.
    """
    try:
        encoding = detect_encoding(io.BytesIO(data), candidates, content_type=content_type)
    except UnknownEncoding as doubt:
        encoding = (doubt.fitting or candidates)[0]
    except OtherKindOfFile:
        encoding = "utf-8"
    return data.decode(encoding, errors="replace").lstrip("\ufeff")


def detect_encoding(
    stream: BinaryIO, candidates: Sequence[str], encoding: str | None = None, *, content_type: str = ""
) -> str:
    """Returns the encoding of a file of any length. Raises `UnreadableFile`.

    A BOM decides; then `encoding`; then valid UTF-8, since a browser saves a page as UTF-8 and leaves its old
    label; then the label of markup or of `content_type`; then the library.
    """
    stream.seek(0)
    head = stream.read(_HEAD_BYTES)
    if (by_bom := identify_sig_or_bom(head)[0]) in ("utf_8", "utf_16", "utf_32"):
        return codecs.lookup(by_bom).name
    if encoding:  # Python's stream reader refuses these two without a BOM.
        return f"{encoding}-le" if encoding in ("utf-16", "utf-32") else encoding
    if head.count(0) > len(head) / 20:
        return _choose(head[: len(head) // 2 * 2], ("utf_16_le", "utf_16_be"), is_binary=True)
    sample = _non_ascii_cells(stream)
    if _is_utf8(sample):
        return "utf-8"
    return _label(head, content_type) or _choose(sample, candidates, is_binary=b"\0" in head)


def _choose(sample: bytes, candidates: Sequence[str], *, is_binary: bool) -> str:
    repeated = sample * (1 + _MEASURED_BYTES // len(sample))
    matches = from_bytes(
        repeated, cp_isolation=["utf_8", *candidates], threshold=_MAX_MESS, enable_fallback=False
    )
    best = matches.best()
    is_enough = is_binary or len(matches) == 1 or sum(byte > 127 for byte in sample) >= _MIN_TELLING_BYTES
    if best is not None and (is_enough or best.encoding == "cp1252"):  # Latin letters surround its accents.
        return best.encoding
    # A few words fit several code pages, so only plain Russian from Windows is taken without asking.
    if "cp1251" in candidates and _RUSSIAN_WORDS.fullmatch(sample.decode("cp1251", errors="replace")):
        return "cp1251"
    if is_binary:
        raise OtherKindOfFile("it is not text")
    raise UnknownEncoding([match.encoding for match in matches])


def read_lines(stream: BinaryIO, encoding: str) -> Iterator[Line]:
    """Yields each physical line, whether it ends in LF, CRLF or CR, and leaves the stream open.

    A line that is too long or in another encoding has a `fault`. Raises `PastLimit`.
    """
    stream.seek(0)
    errors = "replace" if encoding.startswith(("utf-16", "utf_16", "utf-32")) else "surrogateescape"
    text_stream = io.TextIOWrapper(stream, encoding, errors, newline="")
    try:
        number = blank_count = 0
        while text := text_stream.readline(MAX_LINE_CHARS + 2):
            number += 1
            if _BLANK.fullmatch(text):
                blank_count += 1
                if blank_count > MAX_BLANK_LINES + 10 * (number - blank_count):
                    raise PastLimit(f"more than {MAX_BLANK_LINES:,} lines, and nearly all so far, are blank")
            if len(text) > MAX_LINE_CHARS and len(text.rstrip("\r\n")) > MAX_LINE_CHARS:
                rest = text
                while rest and not rest.endswith(("\n", "\r")):
                    rest = text_stream.readline(MAX_LINE_CHARS)
                yield Line(number, text, f"the line is longer than {MAX_LINE_CHARS:,} characters")
                continue
            try:
                text.encode()
            except UnicodeEncodeError:
                fault = f"the line is not in {encoding}; if the file is not either, give --encoding"
                yield Line(number, text, fault)
                continue
            # Joined files keep their BOMs, and DOS adds ^Z.
            if text := text.lstrip("\ufeff").rstrip("\x1a"):
                yield Line(number, text)
    finally:
        if not stream.closed:
            text_stream.detach()


def _non_ascii_cells(stream: BinaryIO) -> bytes:
    """Returns the first distinct cells that can tell encodings apart, however late in the file they come."""
    stream.seek(0)
    found: dict[bytes, None] = {}
    found_bytes, unfinished, chunk = 0, b"", b" "
    while chunk and found_bytes < _CHUNK_BYTES:
        chunk = stream.read(_CHUNK_BYTES)
        text = unfinished[-_CHUNK_BYTES:] + (chunk or b"\n")
        *cells, unfinished = [b""] if text.isascii() else _BETWEEN_CELLS.split(text)
        cells = [cell + b" " for cell in cells if not cell.isascii()]
        found |= dict.fromkeys(cells)
        found_bytes += sum(map(len, cells))
    return b"".join(found)


def _is_utf8(sample: bytes) -> bool:
    """Tells whether at least half of the sample is in words of valid UTF-8.

    The library drops UTF-8 at the first damaged byte, and would misread all of a file that was cut off.
    """
    words = [word for word in sample.split() if not word.isascii()]
    valid = [word for word in words if word.decode(errors="ignore").encode() == word]
    return 2 * sum(map(len, valid)) >= sum(map(len, words))


def _label(head: bytes, content_type: str) -> str | None:
    """Returns the code page that the markup declares, else the header's, which is often a mere default."""
    markup = head if head.lstrip().startswith(b"<") else b""
    for declaration in (markup, content_type.encode(errors="replace")):
        label = any_specified_encoding(declaration)
        if label in IANA_SUPPORTED and not label.startswith(("utf", "ascii")):
            return _SUPERSETS.get(label, label)
    return None
