"""Reading text and figures out of KB Chachacha's HTML."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from resources.parsing.html_tree import select
from tazzz_assets.listings.errors import BadListing
from tazzz_assets.listings.values import number, text

Markup = LexborHTMLParser | LexborNode


def texts_at(markup: Markup, selector: str) -> list[str]:
    return [line for node in select(markup, selector) if (line := text(node.text(separator=" ")))]


def text_at(markup: Markup, selector: str) -> str | None:
    return next(iter(texts_at(markup, selector)), None)


def labelled(markup: Markup, labels_selector: str) -> dict[str, str]:
    """Each `th` or `dt` with the text of the cell that follows it."""
    labels = {label.mem_id: label for label in select(markup, labels_selector)}
    facts = {}
    for cell in select(markup, f"{labels_selector} + td, {labels_selector} + dd"):
        label = cell.prev
        while label is not None and label.mem_id not in labels:
            label = label.prev
        if label is not None and (value := text(cell.text())):
            facts[text(label.text()) or ""] = value
    return facts


def figure(label: str | None, meaning: str, limit: int = 10**7) -> int | None:
    found = number(label)
    if found is None:
        return None
    if not 0 <= found < limit:
        raise BadListing(f"the {meaning} is out of range")
    return int(found)
