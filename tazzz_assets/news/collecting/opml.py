"""Reading a feed reader's exported subscriptions."""

import html
import re
from html.entities import html5
from pathlib import Path
from typing import NamedTuple
from xml.parsers.expat import ExpatError

from resources.errors import OperatorError
from resources.parsing import PastLimit
from resources.parsing.xml_tree import local_name, parse_xml
from tazzz_assets.news.collecting.text import one_line, plain_text
from tazzz_assets.news.decoding import decode_document

MAX_FILE_BYTES = 5 * 2**20
MAX_SUBSCRIPTIONS = 5_000
MAX_AMPERSANDS = 100 * MAX_SUBSCRIPTIONS
_AMPERSAND = re.compile(r"&(#\d{1,7};|#x[0-9a-fA-F]{1,6};|\w{1,32};)?")


class Subscription(NamedTuple):
    address: str
    name: str


def read_opml(path: Path) -> list[Subscription]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise OperatorError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > MAX_FILE_BYTES:
        raise OperatorError(f"{path} is over the limit of {MAX_FILE_BYTES:,} bytes.")
    # Blank lines before the declaration are an error; with it gone, lines keep their numbers.
    markup = re.sub(r"<\?xml\s[^>]{0,200}>", "", decode_document(data), count=1)
    if markup.count("&") > MAX_AMPERSANDS:
        raise OperatorError(f"{path} has more than {MAX_AMPERSANDS:,} ampersands.")
    try:
        root = parse_xml(_AMPERSAND.sub(_escaped, markup))
    except ExpatError as error:
        raise OperatorError(f"{path} is not an OPML file: {error}.") from None
    except PastLimit as error:
        raise OperatorError(f"{path} is past a limit: {error}.") from None
    outlines = (each for each in root.iter() if local_name(each.tag).lower() == "outline")
    found = [subscription for each in outlines if (subscription := _subscription(each.attrib))]
    if not found:
        raise OperatorError(f"{path} lists no feeds: an OPML file has <outline> elements with an xmlUrl.")
    if len(found) > MAX_SUBSCRIPTIONS:
        raise OperatorError(f"{path} lists more than {MAX_SUBSCRIPTIONS:,} feeds.")
    return found


def _escaped(found: re.Match[str]) -> str:
    """Many exporters leave the & of an address bare, or use HTML's entities."""
    reference = found[1] or ""
    if reference.startswith("#") or reference in html5:
        return html.escape(html.unescape(found[0]))
    return f"&amp;{reference}"


def _subscription(attributes: dict[str, str]) -> Subscription | None:
    given = {name.lower(): value.strip() for name, value in attributes.items()}
    address, page = given.get("xmlurl"), given.get("url") or given.get("htmlurl") or ""
    if not address and ("t.me/" in page or given.get("type", "").lower() in ("rss", "atom")):
        address = page
    name = one_line(plain_text(given.get("title") or given.get("text") or ""))
    return Subscription(address, name) if address else None
