"""A source's markup and links, as the plain text and the addresses that are stored."""

import re

import httpx
from ftfy import fix_encoding
from lxml import etree  # type: ignore[import-untyped]

from resources.http import HttpFailure, parse_url

MAX_TITLE_CHARACTERS = 500
MAX_TEXT_CHARACTERS = 100_000
MAX_MARKUP_CHARACTERS = 300_000
MAX_TAGS = 10_000  # Unmatched ones cost the square of their number.
MAX_URL_CHARACTERS = 2_000
_UNSEEN = ["script", "style", "noscript", "iframe", "svg", "template", "object", "video", "audio"]
_BLOCKS = "p div br hr li dt dd tr pre blockquote section figure figcaption h1 h2 h3 h4 h5 h6"
# Unicode's own paragraph separator: in HTML a newline is only a space.
_BREAK = "\u2029"
_SEPARATORS = dict.fromkeys(_BLOCKS.split(), _BREAK) | {"td": " ", "th": " "}
_UNWANTED = re.compile("[\0-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\ufeff\ud800-\udfff]")


def plain_text(text: str) -> str:
    """A line to a paragraph. Text that was encoded twice is mended."""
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
    """No tree is built: libxml2's drops what is nested deeply, and an HTML5 one is slow at it."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._unseen_depth = 0

    def start(self, tag: str, attributes: object) -> None:
        self._unseen_depth += tag in _UNSEEN
        self._parts.append(_SEPARATORS.get(tag, ""))

    def end(self, tag: str) -> None:
        self._unseen_depth -= tag in _UNSEEN
        self._parts.append(_SEPARATORS.get(tag, ""))

    def data(self, text: str) -> None:
        if not self._unseen_depth:
            self._parts.append(text)

    def close(self) -> str:
        return "".join(self._parts)


def one_line(text: str, max_characters: int = MAX_TITLE_CHARACTERS) -> str:
    line = text.replace("\n", " ")
    return line if len(line) <= max_characters else line[: max_characters - 1].rsplit(" ", 1)[0] + "…"


def web_link(link: str | None, base: httpx.URL) -> str | None:
    """Absolute and http(s), or None. Without a password, which a relative link would take from its source."""
    if not link or not link.strip():
        return None
    try:
        url = str(parse_url(link.strip(), base).copy_with(userinfo=b""))
    except (HttpFailure, httpx.InvalidURL):
        return None
    return url if len(url) <= MAX_URL_CHARACTERS else None
