"""The parser of RSS, Atom, RDF and JSON Feed."""

import html
import io
import json
import re
from collections.abc import Mapping
from typing import Any

import feedparser  # type: ignore[import-untyped]
import httpx

from resources.parsing.html_tree import parse_html
from resources.parsing.json_text import parse_json
from tazzz_assets.news.collecting.entries import FeedEntry, ParsedFeed, UnreadableReply
from tazzz_assets.news.collecting.parsing import (
    decode_markup,
    one_line,
    parse_date,
    plain_text,
    text_of_html,
    web_link,
)

# A description this long is the article itself.
WHOLE_TEXT_CHARACTERS = 1_500
_ROOT = re.compile(r"<((?:\w{1,20}:)?(?:rss|feed|RDF))[\s>]", re.IGNORECASE)
_NUMBERED_CHARACTERS = re.compile(r"(?:&#(?:\d{1,20}|[xX][0-9a-fA-F]{1,20});)+")
_READ_MORE = re.compile(
    r"(?:^|\s)(?:Continue reading|Read more|Read the rest|Читать (?:далее|дальше|полностью)|Подробнее)"
    r"[ .…»→>]{0,5}$"
)
_CUT_SHORT = re.compile(r"(?:…|\.\.\.)\]?$|To read this article in full.{0,40}$")


def read_feed(data: bytes, url: httpx.URL, content_type: str = "") -> ParsedFeed:
    """Returns the feed's title and entries. Nothing is fetched: `url` is only the base of relative links."""
    document = decode_markup(data, content_type).strip()
    return _read_json(document, url) if document.startswith("{") else _read_xml(document, url)


def _read_xml(document: str, url: httpx.URL) -> ParsedFeed:
    root = _ROOT.search(document)
    if not root:
        raise UnreadableReply(_describe_non_feed(document, url))
    # The parser would make a post of half an entry, and the whole one would then pass for its edit.
    if not re.search(rf"</{root[1]}\s*>", document, re.IGNORECASE):
        raise UnreadableReply("The feed breaks off before its end.")
    # What stands before the root goes: a server's warnings, the old encoding's name, entities that expand.
    markup = _NUMBERED_CHARACTERS.sub(_mend_numbered, document[root.start() :])
    # It gets a stream, since feedparser tries even bytes as the name of a file.
    stream = io.BytesIO(b'<?xml version="1.0" encoding="utf-8"?>\n' + markup.encode())
    try:
        parsed = feedparser.parse(stream, sanitize_html=False, resolve_relative_uris=False)
    except (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError) as error:
        # Its lenient parser trips over some broken markup.
        raise UnreadableReply(f"The feed's markup is broken ({type(error).__name__}).") from error
    entries = [_xml_entry(each, url) for each in parsed.entries]
    return _feed(_text_of(parsed.feed.get("title_detail")), entries)


def _mend_numbered(found: re.Match[str]) -> str:
    """Returns numeric references that the parser accepts.

    Emoji come as two surrogates, and those or a number out of range would crash it.
    """
    numbers = re.findall(r"#([xX]?)(\w+)", found[0])
    codes = (int(digits, 16 if is_hex else 10) for is_hex, digits in numbers)
    text = "".join(chr(code) for code in codes if code in (9, 10, 13) or 32 <= code <= 0x10FFFF)
    joined = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")
    return "".join(f"&#{ord(each)};" for each in joined)


def _xml_entry(item: Mapping[str, Any], base: httpx.URL) -> FeedEntry:
    fields = dict(item.items())  # This drops feedparser's aliases.
    guid, link = fields.get("id", ""), fields.get("link", "")
    if fields.get("guidislink") and link == guid and "://" not in link:
        link = ""
    return _entry(
        guid=guid,
        url=web_link(link, base),
        title=_text_of(fields.get("title_detail")),
        summary=_text_of(fields.get("summary_detail")),
        content=max(map(_text_of, fields.get("content", [])), key=len, default=""),
        dates=[fields.get(name) for name in ("published", "updated", "created")],
    )


def _text_of(detail: Mapping[str, str] | None) -> str:
    if not detail:
        return ""
    return text_of_html(detail["value"]) if "html" in detail["type"] else plain_text(detail["value"])


def _read_json(document: str, url: httpx.URL) -> ParsedFeed:
    try:
        feed = parse_json(document, json.JSONDecoder(strict=False))
    except ValueError:
        raise UnreadableReply("The feed is not valid JSON.") from None
    if not isinstance(feed.get("items"), list):
        raise UnreadableReply("The reply is JSON, but not a JSON Feed: it has no list of items.")
    entries = [_json_entry(item, url) for item in feed["items"] if isinstance(item, dict)]
    return _feed(plain_text(_string(feed, "title")), entries)


def _json_entry(item: Mapping[str, object], base: httpx.URL) -> FeedEntry:
    return _entry(
        guid=_string(item, "id"),
        url=web_link(_string(item, "url"), base) or web_link(_string(item, "external_url"), base),
        title=plain_text(html.unescape(_string(item, "title"))),
        summary=plain_text(_string(item, "summary")),
        content=text_of_html(_string(item, "content_html")) or plain_text(_string(item, "content_text")),
        dates=[item.get("date_published"), item.get("date_modified")],
    )


def _string(item: Mapping[str, object], name: str) -> str:
    value = item.get(name)
    return str(value) if isinstance(value, str | int | float) else ""


def _entry(
    *, guid: str, url: str | None, title: str, summary: str, content: str, dates: list[object]
) -> FeedEntry:
    longest = max(content, summary, key=len)
    text = _READ_MORE.sub("", longest)
    is_cut_short = text != longest or bool(_CUT_SHORT.search(text[-100:]))
    is_whole = len(content) > len(summary) * 1.5 or len(text) >= WHOLE_TEXT_CHARACTERS
    published_at = next(filter(None, map(parse_date, dates)), None)
    is_summary_only = url is not None and (is_cut_short or not is_whole)
    return FeedEntry(guid.strip(), url, one_line(title), text, published_at, is_summary_only)


def _feed(title: str, entries: list[FeedEntry]) -> ParsedFeed:
    return ParsedFeed(one_line(title), [each for each in entries if each.url or each.title or each.text])


def _describe_non_feed(document: str, url: httpx.URL) -> str:
    if not document:
        return "The reply is empty."
    if "<opml" in document[:1_000]:
        return "The reply is an OPML list, not a feed; save it and add the file."
    head = parse_html("".join(re.findall(r"<link\s[^<>]{1,2000}>", document[:300_000])))
    offered = head.css_first('link[rel=alternate]:is([type*="rss"], [type*="atom"], [type*="feed+json"])')
    if offered and (link := web_link(offered.attributes.get("href"), url)):
        return f"The reply is a web page, not a feed; it names its feed as {link}"
    return "The reply is not an RSS, Atom or JSON feed."
