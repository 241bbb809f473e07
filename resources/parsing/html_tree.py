"""Parsing HTML within limits.

The HTML5 algorithm takes the square of the size on deep nesting and on a tag's attributes, and it copies
a formatting tag that is left open into each later paragraph. The parser cannot be interrupted, so a page's
worst case is worked out first, from everything that could be a tag, in scripts and comments too.
"""

import re
from collections import Counter
from typing import NamedTuple

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from resources.parsing import PastLimit

# The largest recorded page has 730,000 characters and 10,100 tags.
MAX_CHARS = 5_000_000
MAX_TAGS = 40_000
MAX_ATTRIBUTES = 100_000
MAX_ATTRIBUTES_OF_TAG = 5_000
MAX_NAMES = 20_000  # It counts distinct names of tags and attributes, whose hash table never grows.
MAX_DEPTH = 128
MAX_COPIED_CHARS = 40_000_000
MAX_MATCHES = 5_000

# A node or an attribute takes the memory of so many characters.
_NODE_CHARS = 40
_SPACE = r"\t\n\f\r "
_NAME = rf"[^{_SPACE}/>][^{_SPACE}/>=]*+"
_VALUE = rf"""(?:[{_SPACE}]*+=[{_SPACE}]*+(?:"[^"]*+"?|'[^']*+'?|[^{_SPACE}>]*+))?"""
_ATTRIBUTE = re.compile(rf"[{_SPACE}/]*+({_NAME}){_VALUE}")
# It is a lookahead, since what looks like a tag may lie in a comment and hide a real one in its quotes.
_MARKUP = re.compile(
    rf"<(?=(/?[a-zA-Z][^{_SPACE}/>]*+)"
    rf"((?:[{_SPACE}/]*+{_NAME}{_VALUE}){{0,{MAX_ATTRIBUTES_OF_TAG + 1}}})"
    r"|(?!!--[^<>]*+(?<=--)>)[!?/])"
)
_FORMATTING = frozenset("a b big code em font i nobr s small strike strong tt u".split())  # noqa: SIM905
# These cannot keep a formatting tag around them from being closed, unless there are eight blocks.
_INLINE = _FORMATTING | {"span", "br", "img", "sub", "sup", "svg", "g", "path", "use", "time", "tg-emoji"}
_BLOCKS = frozenset({"div", "p", "h1", "h2", "h3", "h4", "h5", "h6", "picture", "source", "video"})
_HARMLESS = _INLINE | _BLOCKS
_MAX_INNER_TAGS, _MAX_INNER_BLOCKS = 40, 7
_TOO_DEEP = " > ".join("*" * (MAX_DEPTH + 1))

Markup = LexborHTMLParser | LexborNode


class _Formatting(NamedTuple):
    place: int  # It is the index among the page's tags.
    name: str
    attributes: str
    copy_chars: int


def parse_html(text: str) -> LexborHTMLParser:
    """Returns the tree of a page or a fragment. Raises `PastLimit`."""
    if len(text) > MAX_CHARS:
        raise PastLimit(f"the page has more than {MAX_CHARS:,} characters")
    if text.count("<") > MAX_TAGS:
        raise PastLimit(f"the page has more than {MAX_TAGS:,} tags")
    names, formatting = _scan_tags(text)
    if _copied_chars(names, formatting) > MAX_COPIED_CHARS:
        raise PastLimit("the page leaves too many formatting tags, such as <b> or <font>, unclosed")
    # With events, each <option> walks its whole <select>.
    page = LexborHTMLParser(text, options=LexborDocumentOptions.WO_EVENTS)
    if len(names) > MAX_DEPTH // 4 and page.css_first(_TOO_DEEP):
        raise PastLimit(f"the page is nested more than {MAX_DEPTH} levels deep")
    return page


def select(markup: Markup, selector: str) -> list[LexborNode]:
    """Returns the matches, for a caller that reads inside each: nested ones repeat their content.

    Raises `PastLimit` if together they are larger than a page may be.
    """
    nodes = markup.css(selector)
    if len(nodes) > MAX_MATCHES:
        raise PastLimit(f"the page has more than {MAX_MATCHES:,} elements that match {selector}")
    char_count = tag_count = 0
    for node in nodes:
        content = node.html or ""
        char_count += len(content)
        tag_count += content.count("<")
        if char_count > MAX_CHARS or tag_count > 2 * MAX_TAGS:  # End tags that were left out are written.
            raise PastLimit(f"the elements that match {selector} are too large, or nested in one another")
    return nodes


def _scan_tags(text: str) -> tuple[list[str], list[_Formatting]]:
    """Returns the tags' names in order, with "" before an uncertain one, and the formatting tags."""
    names: list[str] = []
    formatting: list[_Formatting] = []
    distinct_names: set[str] = set()
    char_count = attribute_count = merged_count = 0
    for found in _MARKUP.finditer(text):
        name, attributes = found.groups("")
        char_count += len(name) + len(attributes)
        if char_count > 4 * MAX_CHARS:
            raise PastLimit("the page has too many tags that lack their >")
        own_names = _ATTRIBUTE.findall(attributes)
        own_count = len(own_names)
        distinct_names.update(own_names, (name,))
        name = name.lower() if name.isascii() else ""
        attribute_count += own_count
        if name in ("html", "body"):  # A repeated one adds its attributes to the first.
            merged_count += own_count
        if own_count > MAX_ATTRIBUTES_OF_TAG or merged_count > MAX_ATTRIBUTES_OF_TAG:
            raise PastLimit(f"a tag has more than {MAX_ATTRIBUTES_OF_TAG:,} attributes")
        if attribute_count > MAX_ATTRIBUTES:
            raise PastLimit(f"the page has more than {MAX_ATTRIBUTES:,} attributes")
        if name in _FORMATTING:
            escaped_chars = 5 * sum(map(attributes.count, '"&<>\xa0'))
            copy_chars = _NODE_CHARS * (1 + own_count) + len(attributes) + escaped_chars
            formatting.append(_Formatting(len(names), name, attributes, copy_chars))
        names.append(name)
        if "<" in attributes:
            names.append("")
    if len(distinct_names) > MAX_NAMES:
        raise PastLimit(f"the page's tags and attributes have more than {MAX_NAMES:,} names")
    return names, formatting


def _copied_chars(names: list[str], formatting: list[_Formatting]) -> int:
    """Returns the most that could be copied: a formatting tag once for each tag that it stays open over."""
    copied_chars = largest_link_chars = 0
    left_open = Counter[tuple[str, str]]()
    for place, name, attributes, copy_chars in formatting:
        inner_count = _tags_inside(names, place)
        if inner_count is not None:
            copied_chars += copy_chars * inner_count
        elif name == "a":  # The next link closes it.
            largest_link_chars = max(largest_link_chars, copy_chars)
        elif left_open[name, attributes] < 3:  # The parser keeps three of those that are equal.
            left_open[name, attributes] += 1
            copied_chars += copy_chars * (len(names) - place)
    return copied_chars + largest_link_chars * len(names)


def _tags_inside(names: list[str], place: int) -> int | None:
    """Returns how many tags this one holds, or None unless it is certain to be closed soon."""
    name, block_count = names[place], 0
    for count, later in enumerate(names[place + 1 : place + 1 + _MAX_INNER_TAGS]):
        if later == f"/{name}":
            return count
        block_count += later in _BLOCKS
        if later == name or block_count > _MAX_INNER_BLOCKS or later.removeprefix("/") not in _HARMLESS:
            break
    return None
