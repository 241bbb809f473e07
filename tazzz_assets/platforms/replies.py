"""Helpers for reading a platform's reply: decoding it, finding its parts, and recognising a challenge."""

import re
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from selectolax.lexbor import LexborHTMLParser, LexborNode

from resources.files.text import decode_page
from resources.parsing import PastLimit
from resources.parsing.html_tree import parse_html
from tazzz_assets.listings.errors import Refusal, UnknownReply
from tazzz_assets.listings.values import text
from tazzz_assets.platforms.adapter import Document, PlatformReply

# Only the title counts, since an ordinary "not found" page may well load a captcha's script.
_CHALLENGE_TITLE = re.compile(
    "<title[^>]{0,200}>[^<]{0,200}(captcha|just a moment|attention required|access denied|ddos-guard"
    "|a robot|zugriff verweigert|доступ ограничен|не робот|验证)",
    re.IGNORECASE,
)

Item = TypeVar("Item")
Markup = LexborHTMLParser | LexborNode

MAX_ADVERTS_PER_PAGE = 1_000  # No platform is asked for more than 100.


def has_challenge_title(page: str) -> bool:
    """Tells whether the page's title is that of a robot check."""
    return _CHALLENGE_TITLE.search(page) is not None


def is_challenge(page: str) -> bool:
    """Tells whether a page without the expected data is a challenge: by its title, or by having no text."""
    markup = parse_html(page)
    markup.strip_tags(["script", "style", "noscript"])
    return has_challenge_title(page) or not (markup.root and markup.root.text(strip=True))


def document_of(reply: PlatformReply, usual_encoding: str = "utf-8") -> Document:
    """Decodes a reply. `usual_encoding` is for one that is not UTF-8 and names no encoding."""
    return Document("", decode_page(reply.body, reply.content_type, [usual_encoding]))


def json_object(document: Document, platform_title: str) -> dict[str, Any]:
    value = document.json
    if not isinstance(value, dict):
        raise refusal(document, platform_title, "JSON")
    return value


def html_page(document: Document, platform_title: str) -> LexborHTMLParser:
    if document.html is None:
        raise refusal(document, platform_title, "page")
    return document.html


def refusal(document: Document, platform_title: str, expected: str) -> Refusal:
    """Returns the error to raise for a reply that lacks the expected data."""
    title = first_text(document.html, "title") if document.html else None
    answer = f"a page titled {title[:100]!r}" if title else f"{len(document.text):,} characters"
    sent = f"{platform_title} sent {answer} in place of the expected {expected}"
    # An API has no pages of its own, so one comes from whatever guards it.
    if document.html and (expected == "JSON" or is_challenge(document.text)):
        return Refusal(f"{sent}: a challenge")
    return UnknownReply(f"{sent}: a challenge, or a new format")


def first_text(markup: Markup, selector: str) -> str | None:
    node = markup.css_first(selector)
    return text(node.text()) if node else None


def paragraphs(markup: Markup, selector: str) -> str | None:
    node = markup.css_first(selector)
    lines = node.text(separator="\n").splitlines() if node else []
    return "\n".join(filter(None, map(text, lines))) or None


def attributes(markup: Markup, selector: str, name: str) -> list[str]:
    return [value for node in markup.css(selector) if (value := node.attributes.get(name))]


def stated_count(value: object) -> int | None:
    """Returns the count in `4402`, `4402.0` or `1 234`."""
    digits = "".join(str(value).split()).removesuffix(".0")
    return int(digits) if re.fullmatch("[0-9]{1,12}", digits) else None


def distinct(items: Iterable[Item], advert_id: Callable[[Item], object]) -> list[Item]:
    """Returns the first item of each advert. An item without an id stays, to be rejected with its cause."""
    firsts: dict[object, Item] = {}
    for place, item in enumerate(items):
        if place == MAX_ADVERTS_PER_PAGE:
            raise PastLimit(f"the page lists more than {MAX_ADVERTS_PER_PAGE:,} adverts")
        found = advert_id(item)
        firsts.setdefault(place if found is None else str(found), item)
    return list(firsts.values())


def excerpt(marker: str, nodes: Iterable[LexborNode]) -> str:
    """Joins the parts of a page that are read into a raw payload, which its adapter knows by `marker`."""
    return marker + "".join(node.html or "" for node in nodes)
