"""The data of a mobile.de page, which Next.js streams in its scripts."""

import re
from collections.abc import Iterator
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from resources.parsing.json_text import JsonText
from tazzz_assets.listings.errors import BadFile

_CHUNK_CALL = "self.__next_f.push("
_RESULTS_KEY = '"searchResults":'
_ADVERT_KEY = re.compile(r'"listing":\s*(?=\{)')
_DAMAGED = "the data in this mobile.de page is cut short or damaged"


def search_results(page: LexborHTMLParser) -> Any:
    try:
        _, key, rest = "".join(_chunks(page)).partition(_RESULTS_KEY)
        return JsonText(rest).value_at(0)[0] if key else None
    except ValueError as error:
        raise BadFile(_DAMAGED) from error


def advert_data(page: LexborHTMLParser, advert_id: str) -> dict[str, Any] | None:
    """The fullest object of that advert: the page also holds short forms of it, and other adverts."""
    found, end = [], 0
    try:
        stream = "".join(_chunks(page))
        values = JsonText(stream)
        while key := _ADVERT_KEY.search(stream, end):
            listing, end = values.value_at(key.end())
            if str(listing.get("id")) == advert_id and isinstance(listing.get("attributes"), list):
                found.append(listing)
    except ValueError as error:
        raise BadFile(_DAMAGED) from error
    return max(found, key=len, default=None)


def _chunks(page: LexborHTMLParser) -> Iterator[str]:
    """Next.js streams a page's data as one text, cut at arbitrary places into many scripts."""
    for script in page.css("script"):
        source = script.text().strip()
        if source.startswith(_CHUNK_CALL):
            match JsonText(source).value_at(len(_CHUNK_CALL))[0]:
                case [1, str(chunk)]:
                    yield chunk
