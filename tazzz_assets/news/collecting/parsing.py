"""What the feed and channel parsers share: plain text from markup, links, dates, and a limited process."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from threading import Lock
from typing import TypeVar

import httpx
from ftfy import fix_encoding
from lxml import etree  # type: ignore[import-untyped]

from resources.files.text import decode_page
from resources.http.client import parse_url
from resources.http.replies import HttpFailure
from resources.parsing import PastLimit
from resources.parsing.isolation import MAX_PROCESSOR_SECONDS, run_isolated
from tazzz_assets.news.collecting.entries import UnreadableReply

T = TypeVar("T")

MAX_TITLE_CHARACTERS = 500
MAX_TEXT_CHARACTERS = 100_000
MAX_MARKUP_CHARACTERS = 300_000
MAX_TAGS = 10_000  # Unmatched ones cost the square of their number.
MAX_URL_CHARACTERS = 2_000
_INVISIBLE_TAGS = ["script", "style", "noscript", "iframe", "svg", "template", "object", "video", "audio"]
_BLOCKS = "p div br hr li dt dd tr pre blockquote section figure figcaption h1 h2 h3 h4 h5 h6"
# Unicode's own paragraph separator: in HTML a newline is only a space.
_BREAK = "\u2029"
_SEPARATORS = dict.fromkeys(_BLOCKS.split(), _BREAK) | {"td": " ", "th": " "}
_XML_CONTROLS = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufeff\ufffe\uffff\ud800-\udfff]")
_UNWANTED = re.compile("[\0-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\ufeff\ud800-\udfff]")

# Anything earlier is a zero in some publishing system.
EARLIEST = datetime(1980, 1, 1, tzinfo=UTC)
LATEST = datetime(9000, 1, 1, tzinfo=UTC)
_MAX_CHARACTERS = 80
_LANGUAGES = ["en", "ru", "uk", "de", "pt", "es", "fr", "it"]
_DATEPARSER = Lock()  # Its calls share their settings.
_WEEKDAY = re.compile(r"^[^\W\d]+\.?,\s*")
_KNOWN_ZONE = re.compile(r"\d:\d\d (?:[+-]\d{4}|GMT|UTC?|Z|[ECMP][SD]T)$")


def read_isolated(read: Callable[..., T], data: bytes, *arguments: object) -> T:
    """Returns `read(data, *arguments)` from a limited process. `read` is a module's own function.

    On some broken markup the parsers take time that grows with the square of the size.
    """
    try:
        return run_isolated(MAX_PROCESSOR_SECONDS, read, data, *arguments)
    except PastLimit as error:
        raise UnreadableReply(f"The reply is past a limit: {error}.") from None


def decode_markup(data: bytes, content_type: str = "") -> str:
    """Returns the text of a feed or a page, without the characters that XML forbids."""
    return without_controls(decode_page(data, content_type))


def without_controls(text: str) -> str:
    return _XML_CONTROLS.sub("", text)


def plain_text(text: str) -> str:
    """Returns the text with one paragraph a line, and mends what was encoded twice."""
    mended = _UNWANTED.sub("", fix_encoding(text[:MAX_TEXT_CHARACTERS]))
    return "\n".join(line for each in mended.splitlines() if (line := " ".join(each.split())))


def text_of_html(markup: str) -> str:
    parser = etree.HTMLParser(target=_TextCollector(), encoding="utf-8")
    bounded = "<".join(markup[:MAX_MARKUP_CHARACTERS].split("<")[: MAX_TAGS + 1])
    parser.feed(b"<body>" + bounded.replace("\0", "").encode(errors="ignore"))
    text = str(parser.close())
    # Some feeds send plain paragraphs where HTML is due.
    return plain_text(text.replace("\n", " ") if _BREAK in text else re.sub(r"(?<!\n)\n(?!\n)", " ", text))


class _TextCollector:
    """A parser target that builds no tree: libxml2's drops deep nodes, and an HTML5 one is slow."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._invisible_depth = 0

    def start(self, tag: str, attributes: object) -> None:
        self._invisible_depth += tag in _INVISIBLE_TAGS
        self._parts.append(_SEPARATORS.get(tag, ""))

    def end(self, tag: str) -> None:
        self._invisible_depth -= tag in _INVISIBLE_TAGS
        self._parts.append(_SEPARATORS.get(tag, ""))

    def data(self, text: str) -> None:
        if not self._invisible_depth:
            self._parts.append(text)

    def close(self) -> str:
        return "".join(self._parts)


def one_line(text: str, max_characters: int = MAX_TITLE_CHARACTERS) -> str:
    line = text.replace("\n", " ")
    return line if len(line) <= max_characters else line[: max_characters - 1].rsplit(" ", 1)[0] + "…"


def web_link(link: str | None, base: httpx.URL) -> str | None:
    """Returns the link as an absolute http(s) address, or None.

    It drops a password, which a relative link would take from its source.
    """
    if not link or not link.strip():
        return None
    try:
        url = str(parse_url(link.strip(), base).copy_with(userinfo=b""))
    except (HttpFailure, httpx.InvalidURL):
        return None
    return url if len(url) <= MAX_URL_CHARACTERS else None


def parse_date(given: object) -> datetime | None:
    """Returns the time in UTC, however a feed spells it. A time without a zone is UTC."""
    if not isinstance(given, str) or len(text := " ".join(given.split())) > _MAX_CHARACTERS:
        return None
    with suppress(ValueError, OverflowError):
        if moment := _parse_date_text(text):
            moment = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
            return moment if EARLIEST <= moment <= LATEST else None
    return None


def _parse_date_text(text: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if _KNOWN_ZONE.search(text):  # It would take any other zone for UTC.
        with suppress(ValueError):
            return parsedate_to_datetime(text)
    if not re.search(r"\d{4}", text):
        return None
    # It takes a second to load, and few feeds need it.
    import dateparser  # type: ignore[import-untyped]

    order = "YMD" if text[:4].isdigit() else "MDY" if "/" in text else "DMY"
    with _DATEPARSER:
        moment: datetime | None = dateparser.parse(
            _WEEKDAY.sub("", text),  # Spanish Tuesday is "Mar".
            languages=_LANGUAGES,
            settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"], "DATE_ORDER": order},
        )
    return moment
