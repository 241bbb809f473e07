"""Telling a robot check from a page that is merely not the expected one."""

import re

from resources.parsing.html_tree import parse_html

# By the title alone: an ordinary "not found" page may well load a captcha's script.
_TITLE = re.compile(
    "<title[^>]{0,200}>[^<]{0,200}(captcha|just a moment|attention required|access denied|ddos-guard"
    "|a robot|zugriff verweigert|доступ ограничен|не робот|验证)",
    re.IGNORECASE,
)


def has_challenge_title(page: str) -> bool:
    return _TITLE.search(page) is not None


def is_challenge(page: str) -> bool:
    """For a page that has none of the expected data. Without a title or a word, it is only a script."""
    markup = parse_html(page)
    markup.strip_tags(["script", "style", "noscript"])
    return has_challenge_title(page) or not (markup.root and markup.root.text(strip=True))
