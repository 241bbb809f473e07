"""Avito's adapter, which recognises fetched adverts, the mobile advert page and an export without ids."""

import re
from collections.abc import Sequence
from typing import ClassVar

from tazzz_assets.listings.codes import RecordKind
from tazzz_assets.listings.errors import NoListings, Refusal
from tazzz_assets.listings.values import dig, text
from tazzz_assets.platforms.adapter import AdvertUrls, Document, PlatformAdapter, Records, RowParser
from tazzz_assets.platforms.avito import parsing
from tazzz_assets.platforms.avito.protocol import AvitoProtocol

_SITE_TITLE = re.compile(r"(?:Авито|Avito)$")
_REFUSAL_TITLE = "Доступ ограничен: проблема с IP"


class AvitoAdapter(PlatformAdapter):
    code = "avito"
    title = "Авито"
    country = "RU"
    currency = "RUB"
    advert_urls = AdvertUrls("avito.ru", r"^/(?:[^/?]+/avtomobili/[^/?]*_|items/)?(\d+)\?")
    photo_hosts = ("*.img.avito.st",)
    json_parsers: ClassVar = {RecordKind.DETAIL: parsing.parse_advert}
    protocol = AvitoProtocol()

    def read_document(self, document: Document) -> Records | None:
        if document.text.startswith(parsing.CARD_MARKER):
            return Records([document.text], parsing.parse_card)
        if document.text.startswith(parsing.PAGE_MARKER):
            return Records([document.text], parsing.parse_page)
        if document.html is None:
            return None
        node = document.html.css_first("title")
        title = (text(node.text()) if node else None) or ""
        if title.startswith(_REFUSAL_TITLE):
            raise Refusal("Avito refused access from this address")
        found = parsing.PAGE_DATA.search(document.text)
        if not _SITE_TITLE.search(title) and not (found and "avito.ru" in found[1]):
            return None
        if found is None:
            raise Refusal("an Avito page without its data: a challenge, or a layout that is not known")
        advert = dig(parsing.decode_page_data(found[1]), "item", "item")
        if not advert:
            raise NoListings("an Avito page that is not an advert")
        return Records([advert], parsing.parse_advert)

    def row_parser(self, headings: Sequence[str], file_name: str) -> RowParser | None:
        return parsing.parse_export_row if parsing.EXPORT_HEADINGS.issubset(headings) else None
