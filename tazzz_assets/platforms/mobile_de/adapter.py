"""mobile.de's adapter, which recognises a search page, a stored advert and the feed of offers."""

from collections.abc import Sequence
from typing import ClassVar

from tazzz_assets.listings.codes import RecordKind
from tazzz_assets.listings.errors import BadFile, NoListings, Refusal
from tazzz_assets.listings.values import dig
from tazzz_assets.platforms.adapter import AdvertUrls, Document, PlatformAdapter, Records, RowParser
from tazzz_assets.platforms.mobile_de.parsing import (
    FEED_HEADINGS,
    PAYLOAD_KEY,
    parse_advert,
    parse_feed_row,
    parse_search_result,
    search_results,
)
from tazzz_assets.platforms.mobile_de.protocol import MobileDeProtocol

_REFUSAL_TITLE = "Zugriff verweigert / Access denied"
_SITE_ASSETS = "static.classistatic.de/"


class MobileDeAdapter(PlatformAdapter):
    code = "mobile_de"
    title = "mobile.de"
    country = "DE"
    currency = "EUR"
    advert_urls = AdvertUrls("mobile.de", r"/(\d+)\.html\?|/details\.html\?(?:[^&]*&){0,50}id=(\d+)&")
    photo_hosts = ("img.classistatic.de",)
    json_parsers: ClassVar = {RecordKind.SEARCH: parse_search_result}
    protocol = MobileDeProtocol()

    def read_document(self, document: Document) -> Records | None:
        if PAYLOAD_KEY in document.text[:100] and dig(document.json, PAYLOAD_KEY):
            return Records([document.json], parse_advert)
        if document.html is None:
            return None
        node = document.html.css_first("title")
        title = node.text() if node else ""
        if _REFUSAL_TITLE in title:
            raise Refusal("mobile.de denied access")
        if "mobile.de" not in title.lower() and _SITE_ASSETS not in document.text:
            return None
        results = search_results(document.html)
        if results is None:
            raise Refusal("a mobile.de page without search results: a robot check, or another kind of page")
        listings = dig(results, "listings")
        if not isinstance(listings, list):
            raise BadFile("the search results of this mobile.de page have no list of listings")
        if not listings:
            raise NoListings("a mobile.de search that found no cars")
        return Records(listings, parse_search_result)

    def row_parser(self, headings: Sequence[str], file_name: str) -> RowParser | None:
        return parse_feed_row if FEED_HEADINGS.issubset(headings) else None
