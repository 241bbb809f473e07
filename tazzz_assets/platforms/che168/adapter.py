"""Che168's adapter, which tells its API replies, pages and exported table apart."""

from collections.abc import Sequence
from typing import Any, ClassVar

from tazzz_assets.listings.codes import RecordKind
from tazzz_assets.listings.errors import NoListings, Refusal
from tazzz_assets.listings.values import dig
from tazzz_assets.platforms import chinese
from tazzz_assets.platforms.adapter import AdvertUrls, Document, PlatformAdapter, Records, RowParser
from tazzz_assets.platforms.che168 import parsing
from tazzz_assets.platforms.che168.protocol import Che168Protocol

_EMPTY_PAGE_MAX_CHARS = 200


class Che168Adapter(PlatformAdapter):
    code = "che168"
    title = "Che168"
    country = "CN"
    currency = chinese.CURRENCY
    advert_urls = AdvertUrls(
        "che168.com", r"^/(?:dealer/\d+|personal)/(\d+)\.html\?|/detail/(\d+)\?|[?&]infoid=(\d+)&"
    )
    photo_hosts = ("*.autoimg.cn",)
    sheet_source = "autohome"  # Its parent site, whose numbers for trims it uses.
    version = 2
    json_parsers: ClassVar = {
        RecordKind.SEARCH: parsing.parse_search_row,
        RecordKind.DETAIL: parsing.parse_detail,
    }
    protocol = Che168Protocol()

    def read_document(self, document: Document) -> Records | None:
        reply = document.json
        if isinstance(reply, dict) and reply.keys() >= {"returncode", "message"}:
            return _read_reply(reply)
        is_candidate = "che168.com" in document.text or len(document.text) <= _EMPTY_PAGE_MAX_CHARS
        return _read_page(document) if is_candidate else None

    def row_parser(self, headings: Sequence[str], file_name: str) -> RowParser | None:
        return parsing.export_parser(headings)


def _read_reply(reply: dict[str, Any]) -> Records:
    if reply["returncode"] not in (0, "0"):
        raise Refusal(f"Che168 answered with code {reply['returncode']!s:.20}: {reply['message']!s:.100}")
    result = reply.get("result")
    if isinstance(rows := dig(result, "carlist"), list):
        return Records(rows, parsing.parse_search_row)
    if isinstance(result, dict) and result.keys() & {"infoid", "carname"}:
        return Records([result], parsing.parse_detail)
    if dig(result, "brands") is not None:
        raise NoListings("Che168's list of brands")
    raise NoListings("a Che168 reply that is neither a search page nor an advert")


def _read_page(document: Document) -> Records | None:
    page = document.html
    if page is None:
        return None
    if page.css_first("input#car_infoid"):
        return Records([document.text], parsing.parse_page)
    title = page.css_first("title")
    if title and title.text(strip=True).startswith("访问出错了"):
        raise Refusal("Che168's error page (访问出错了) in place of the advert")
    if "che168.com" not in document.text:
        # Nothing in an empty page names its site; Che168 is the one known to send it.
        if not page.css_first("head *, body *") and not page.text(strip=True):
            raise Refusal("an empty page, which Che168 sends in place of an advert")
    elif page.css_first("script") and not page.css_first("body :not(script, noscript)"):
        raise Refusal("a script-only challenge page from Che168")
    return None
