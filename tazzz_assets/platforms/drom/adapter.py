"""Drom's adapter, which recognises fetched adverts and two exports."""

from collections.abc import Sequence

from tazzz_assets.platforms.adapter import AdvertUrls, Document, PlatformAdapter, Records, RowParser
from tazzz_assets.platforms.drom import export, parsing
from tazzz_assets.platforms.drom.protocol import DromProtocol


class DromAdapter(PlatformAdapter):
    code = "drom"
    title = "Дром"
    country = "RU"
    currency = "RUB"
    advert_urls = AdvertUrls("drom.ru", r"^(?:/[^/?]+){2,4}/(\d+)\.html\?")
    photo_hosts = ("s*.auto.drom.ru",)
    protocol = DromProtocol()

    def read_document(self, document: Document) -> Records | None:
        if document.text.startswith(parsing.CARD_MARKER):
            return Records([document.text], parsing.parse_card)
        if document.text.startswith(parsing.PAGE_MARKER):
            return Records([document.text], parsing.parse_page)
        return None

    def row_parser(self, headings: Sequence[str], file_name: str) -> RowParser | None:
        return export.row_parser(headings, file_name)
