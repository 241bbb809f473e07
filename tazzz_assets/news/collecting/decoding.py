"""The text of a feed or an OPML file, whose declared encoding is often missing or wrong."""

import codecs
import re
from contextlib import suppress

_MARKS = {
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): "utf-32",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "utf-16",
    (b"<\0",): "utf-16-le",
    (b"\0<",): "utf-16-be",
}
_DECLARED = re.compile(rb"""<\?xml[^>]{0,100}encoding\s*=\s*["']([\w-]{1,30})""")
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w-]{1,30})""", re.IGNORECASE)
# As browsers do.
_SUPERSETS = {"iso8859-1": "cp1252", "gb2312": "gb18030", "gbk": "gb18030", "euc_kr": "cp949"}
_CYRILLIC = ("cp1251", "koi8_r", "cp866")
_COMMONEST_RUSSIAN_LETTERS = "оеаинтср"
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
    # A header is more often the server's default than a statement about this file.
    declared, sent = _DECLARED.search(data[:1024]), _CHARSET.search(content_type)
    for label in (declared[1].decode() if declared else "", sent[1] if sent else ""):
        with suppress(LookupError, UnicodeError):
            name = codecs.lookup(label).name
            if b"<a>".decode(name) == "<a>" and not name.startswith(("utf", "ascii", "idna")):
                return _SUPERSETS.get(name, name)
    return _guess(data)


def _guess(data: bytes) -> str:
    """Russian has whole words of high bytes, and Western languages stray ones."""
    runs = re.findall(rb"[\x80-\xff]+", data)
    high = b"".join(runs)
    if sum(len(run) for run in runs if len(run) >= 3) * 2 < len(high):
        return "cp1252"
    return max(
        _CYRILLIC, key=lambda name: sum(map(high.decode(name, "replace").count, _COMMONEST_RUSSIAN_LETTERS))
    )
