"""KB Chachacha's adapter, which recognises its search fragments and detail pages."""

from resources.parsing.html_tree import select
from tazzz_assets.listings.errors import NoListings, Refusal
from tazzz_assets.listings.values import dig
from tazzz_assets.platforms.adapter import AdvertUrls, Document, PlatformAdapter, Records
from tazzz_assets.platforms.kbchachacha.parsing import CARD, parse_card, parse_detail
from tazzz_assets.platforms.kbchachacha.protocol import ROBOT_CHECK, KbChachachaProtocol

_MARKERS = ("data-car-seq", "car-buy-name", "cs-list02", "로봇")


class KbChachachaAdapter(PlatformAdapter):
    code = "kbchachacha"
    title = "KB Chachacha"
    country = "KR"
    currency = "KRW"
    advert_urls = AdvertUrls("kbchachacha.com", r"[?&]carSeq=(\d+)&")
    photo_hosts = ("img.kbchachacha.com",)
    protocol = KbChachachaProtocol()

    def read_document(self, document: Document) -> Records | None:
        if '"searchAfter"' in document.text and '"makerCode"' in document.text:
            if dig(document.json, "result", "hits") == []:
                raise NoListings("KB Chachacha's codes of makes, models or trims")
            return None
        if not any(marker in document.text for marker in _MARKERS) or (page := document.html) is None:
            return None
        if page.css_first(".car-buy-name"):
            return Records([document.text], parse_detail)
        if (cards := select(page, CARD)) or page.css_first(".cs-list02"):
            return Records([card.html for card in cards], parse_card)
        if ROBOT_CHECK.search(document.text):
            raise Refusal("KB Chachacha answered with its robot check")
        return None
