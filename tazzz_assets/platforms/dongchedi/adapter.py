"""DongCheDi's adapter, which tells its search replies, pages and exported rows apart."""

from collections.abc import Sequence
from typing import Any, ClassVar

from resources.parsing.json_text import parse_json
from tazzz_assets.listings.codes import RecordKind
from tazzz_assets.listings.errors import BadFile, NoListings, Refusal
from tazzz_assets.listings.values import dig
from tazzz_assets.platforms import chinese
from tazzz_assets.platforms.adapter import AdvertUrls, Document, PlatformAdapter, Records, RowParser
from tazzz_assets.platforms.dongchedi import parsing
from tazzz_assets.platforms.dongchedi.protocol import DongchediProtocol

_SEARCH_ROWS = "search_sh_sku_info_list"
_EXPORT_KEYS = frozenset(
    {"name", "year", "brand", "series", "mileage", "location", "transfer", "price", "detail_url"}
)
# Several rows are checked, so that a bad first row does not hide a whole export.
_ROWS_TO_RECOGNISE = 20


class DongchediAdapter(PlatformAdapter):
    code = "dongchedi"
    title = "DongCheDi"
    country = "CN"
    currency = chinese.CURRENCY
    advert_urls = AdvertUrls("dongchedi.com", r"/usedcar/(\d+)\?|[?&]sku_id=(\d+)&")
    photo_hosts = ("p*-dcd.byteimg.com", "p*-dcd-sign.byteimg.com")
    json_parsers: ClassVar = {
        RecordKind.SEARCH: parsing.parse_search_row,
        RecordKind.DETAIL: parsing.parse_detail,
    }
    protocol = DongchediProtocol()

    def read_document(self, document: Document) -> Records | None:
        value = document.json
        if isinstance(value, list):
            is_export = any(
                isinstance(row, dict) and _EXPORT_KEYS.issubset(row) for row in value[:_ROWS_TO_RECOGNISE]
            )
            return Records(value, parsing.parse_export_row) if is_export else None
        if isinstance(value, dict):
            return _read_search(value)
        return _read_page(document)

    def row_parser(self, headings: Sequence[str], file_name: str) -> RowParser | None:
        return parsing.parse_export_row if _EXPORT_KEYS.issubset(headings) else None


def _read_search(reply: dict[str, Any]) -> Records | None:
    data = reply.get("data")
    if not isinstance(data, dict) or _SEARCH_ROWS not in data:
        return None
    if status := reply.get("status"):
        raise Refusal(f"DongCheDi answered with status {status!s:.20}: {reply.get('message')!s:.100}")
    return Records(chinese.listed(data[_SEARCH_ROWS]), parsing.parse_search_row)


def _read_page(document: Document) -> Records | None:
    if '"skuDetail"' not in document.text and '"car_info"' not in document.text:
        return None
    script = document.html.css_first("script#__NEXT_DATA__") if document.html else None
    if script is None:
        return None
    try:
        props = dig(parse_json(script.text()), "props", "pageProps")
    except ValueError as error:
        raise BadFile("the data of this DongCheDi page (__NEXT_DATA__) is cut short or damaged") from error
    if advert := dig(props, "skuDetail"):
        return Records([advert], parsing.parse_detail)
    if dig(props, "rawData", "car_info") is not None:
        raise NoListings("a DongCheDi spec sheet, which describes a trim and not a car for sale")
    if isinstance(props, dict) and "skuDetail" in props:
        raise NoListings("a DongCheDi advert page without its advert")
    return None
