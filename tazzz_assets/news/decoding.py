"""The text of a feed, a page or an OPML file, whose declared encoding is often missing or wrong."""

import codecs
import re
from contextlib import suppress

from resources.legacy_encodings import guess_legacy_encoding

_MARKS = {
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): "utf-32",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "utf-16",
    (b"<\0",): "utf-16-le",
    (b"\0<",): "utf-16-be",
}
_DECLARED = re.compile(rb"""<\?xml[^>]{0,100}encoding\s*=\s*["']([\w-]{1,30})""")
_META = re.compile(rb"""<meta[^<>]{0,200}charset\s*=\s*["']?([\w-]{1,30})""", re.IGNORECASE)
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w-]{1,30})""", re.IGNORECASE)
# As browsers do.
_SUPERSETS = {"iso8859-1": "cp1252", "gb2312": "gb18030", "gbk": "gb18030", "euc_kr": "cp949"}
_SAMPLE_BYTES = 64 * 1024
_CONTROLS = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufeff\ufffe\uffff\ud800-\udfff]")


def decode_document(data: bytes, content_type: str = "") -> str:
    """Without the characters that XML forbids."""
    return _CONTROLS.sub("", data.decode(_encoding_of(data, content_type), errors="replace"))


def _encoding_of(data: bytes, content_type: str) -> str:
    for marks, encoding in _MARKS.items():
        if data.startswith(marks):
            return encoding
    readable = data.decode(errors="ignore")
    damaged_count = len(data) - len(readable.encode())
    # No other encoding passes for UTF-8, and a summary cut inside a character must not spoil the rest.
    if damaged_count * 4 <= len(readable) - len(readable.encode("ascii", errors="ignore")):
        return "utf-8"
    for label in _labels(data, content_type):
        with suppress(LookupError, UnicodeError):
            name = codecs.lookup(label).name
            if b"<a>".decode(name) == "<a>" and not name.startswith(("utf", "ascii", "idna")):
                return _SUPERSETS.get(name, name)
    start = max(0, len(data) - len(data.lstrip(bytes(range(128)))) - 1)
    return guess_legacy_encoding(data[start : start + _SAMPLE_BYTES])


def _labels(data: bytes, content_type: str) -> list[str]:
    """The likeliest first. A header, and Latin-1 in one most of all, is often only the server's default."""
    declared, meta = (
        found[1].decode() if (found := each.search(data[:4096])) else "" for each in (_DECLARED, _META)
    )
    sent = found_sent[1] if (found_sent := _CHARSET.search(content_type)) else ""
    return [declared, meta, sent] if sent.lower() == "iso-8859-1" else [declared, sent, meta]
