"""The parser of one page of a public Telegram channel's preview."""

import re
from typing import NamedTuple

import httpx
from selectolax.lexbor import LexborHTMLParser, LexborNode

from resources.parsing.html_tree import parse_html, select
from tazzz_assets.news.collecting.entries import FeedEntry, UnreadableReply
from tazzz_assets.news.collecting.parsing import (
    decode_markup,
    one_line,
    parse_date,
    plain_text,
    text_of_html,
    web_link,
)

TITLE_CHARACTERS = 120
_POST_ID = re.compile(r"/([0-9]{1,15})$")
_BEFORE = re.compile(r"[?&]before=([0-9]{1,15})")
_QUOTES_AND_NOTICES = ".message_media_not_supported_wrap, .tgme_widget_message_reply"
# These describe a post that has no text.
_CAPTIONS = ", ".join(
    f".tgme_widget_message_{part}" for part in ("poll_question", "poll_option_text", "document_title")
)


class ChannelPage(NamedTuple):
    title: str
    entries: list[FeedEntry]  # The oldest first. A guid is the post's id.
    newest_id: int  # It counts service posts too, and is 0 on an empty page.
    older_before: int | None  # What to ask for next; None where the channel begins.


def read_page(data: bytes, url: httpx.URL) -> ChannelPage:
    tree = parse_html(decode_markup(data))
    posts = {
        int(found[1]): node
        for node in select(tree, ".tgme_widget_message[data-post]")
        if (found := _POST_ID.search(node.attributes["data-post"] or ""))
    }
    if not posts and not tree.css_first(".tgme_channel_history"):
        raise UnreadableReply(
            "The channel has no public preview: it is private, restricted, or not a channel."
        )
    entries = [
        _entry(post_id, node, url)
        for post_id, node in sorted(posts.items())
        if "service_message" not in (node.attributes["class"] or "").split()
    ]
    title = one_line(plain_text(_attribute(tree, 'meta[property="og:title"]', "content")))
    return ChannelPage(title, entries, max(posts, default=0), _older_before(tree))


def _entry(post_id: int, node: LexborNode, base: httpx.URL) -> FeedEntry:
    for foreign in reversed(node.css(_QUOTES_AND_NOTICES)):
        foreign.decompose()
    # An album's text is nested in a second element of the same class.
    parts = node.css(".js-message_text") or node.css(_CAPTIONS)
    texts = dict.fromkeys(text_of_html(part.html or "") for part in parts)
    text = "\n".join(filter(None, texts))
    return FeedEntry(
        guid=str(post_id),
        url=web_link(_attribute(node, "a.tgme_widget_message_date", "href"), base),
        title=one_line(text.partition("\n")[0], TITLE_CHARACTERS),
        text=text,
        published_at=parse_date(_attribute(node, ".tgme_widget_message_date time[datetime]", "datetime")),
    )


def _older_before(tree: LexborHTMLParser) -> int | None:
    """Returns the id to ask for next.

    Only the number is taken, so that the page cannot choose the next address.
    """
    more = _attribute(tree, "a.tme_messages_more[data-before]", "data-before")
    found = _BEFORE.search(f"?before={more}") or _BEFORE.search(_attribute(tree, "link[rel=prev]", "href"))
    return int(found[1]) if found else None


def _attribute(parent: LexborHTMLParser | LexborNode, selector: str, name: str) -> str:
    node = parent.css_first(selector)
    return (node.attributes.get(name) if node else None) or ""
