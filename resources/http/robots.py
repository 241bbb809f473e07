"""A site's robots.txt (RFC 9309): where it is, what an answer means, and what it allows."""

import re
from collections.abc import Callable
from functools import lru_cache

import httpx
from protego import Protego

from resources.http.replies import HttpFailure

ROBOTS_PATH = "/robots.txt"
PRODUCT_TOKEN = "tazzz"
# The RFC has a crawler read at least this much.
MAX_PARSED_BYTES = 500 * 1024


def robots_url(url: httpx.URL) -> httpx.URL:
    return url.copy_with(userinfo=b"", raw_path=ROBOTS_PATH.encode(), fragment=None)


def fetch_rules(download: Callable[[], bytes]) -> str:
    """Returns the file's text, which is empty if the site has none.

    Raises HttpFailure if the file is unreachable, which for a crawler bars the whole site.
    """
    try:
        body = download()
    except HttpFailure as failure:
        if 400 <= (failure.status or 0) < 500 and not failure.is_transient:
            return ""
        raise
    if len(body) > MAX_PARSED_BYTES:  # Half a rule would be another rule.
        body = body[:MAX_PARSED_BYTES].rpartition(b"\n")[0]
    return body.decode("utf-8-sig", errors="replace").replace("\0", "")


def token_of(user_agent: str) -> str:
    """Returns the user agent's name, without a version or a comment."""
    return re.split(r"[/\s]", user_agent, maxsplit=1)[0]


def is_allowed(rules: str, url: httpx.URL, product_token: str = PRODUCT_TOKEN) -> bool:
    address = str(url.copy_with(userinfo=b"", fragment=None))
    return _matcher(rules, product_token.lower()).can_fetch(address, product_token)


@lru_cache(maxsize=16)
def _matcher(rules: str, product_token: str) -> Protego:
    # Protego matches paths as the RFC does, except that it allows a folder whose index.html is allowed.
    lines = (re.sub(r"^(allow:.*/index\.html)$", r"\1*", each) for each in _own_rules(rules, product_token))
    return Protego.parse("\n".join(["user-agent:*", *lines]))


def _own_rules(rules: str, product_token: str) -> list[str]:
    """Returns the rules of the groups for this token, or else for `*`.

    Protego would take a group for a prefix of the token, and end a group's names at a line like Crawl-delay.
    """
    rules_by_token: dict[str, list[str]] = {}
    group_tokens: set[str] = set()
    has_rules = False
    for line in rules.splitlines():
        name, _, value = (each.strip() for each in line.partition("#")[0].partition(":"))
        if name.lower() == "user-agent":
            if has_rules:
                group_tokens, has_rules = set(), False
            if (token := token_of(value).lower()) in (product_token, "*"):
                group_tokens.add(token)
                rules_by_token.setdefault(token, [])
        elif name.lower() in ("allow", "disallow"):
            has_rules = True
            for token in group_tokens:
                rules_by_token[token].append(f"{name.lower()}:{value}")
    return rules_by_token.get(product_token, rules_by_token.get("*", []))
