"""Che168's live search, through its mobile API. The operator supplies a signature where it wants one."""

import re
from typing import Any, ClassVar

from tazzz_assets.listings.errors import AdvertClosed, UnknownReply
from tazzz_assets.listings.values import dig
from tazzz_assets.platforms.adapter import (
    Advert,
    AdvertDetails,
    PlatformProtocol,
    PlatformReply,
    PlatformRequest,
    Records,
    ResultsPage,
    SearchTerms,
)
from tazzz_assets.platforms.che168.parsing import parse_detail, parse_search_row
from tazzz_assets.platforms.chinese import WAN
from tazzz_assets.platforms.replies import distinct, document_of, json_object, refusal, stated_count
from tazzz_assets.platforms.requests import (
    code_table,
    is_advert_id,
    make_code,
    wider_span,
    with_query,
)

PAGE_SIZE = 20
_APP_ID = "2sc.m"
_OPEN_WAN = (0, 9999)  # A range needs both its ends.
_CLOSED = re.compile("已成交|已下架|已售")
MAKES = code_table(
    """
    Acura 60, Aion 313, Alfa Romeo 34, Aston Martin 35, Audi 33, Avatr 502, BMW 15, BYD 75,
    Baojun 120, Bentley 39, Bestune 95, Buick 38, Cadillac 47, Chevrolet 71, Citroen 72,
    Deepal 530, Denza 161, Exeed 350, Ferrari 42, Ford 8, Genesis 371, Haval 181, HiPhi 383,
    Honda 14, Hongqi 91, Hyundai 12, Infiniti 73, Jaguar 44, Jeep 46, Kia 62, Lamborghini 48,
    Land Rover 49, Leapmotor 318, Lexus 52, Li Auto 345, Lincoln 51, Lynk & Co 279, MG 20,
    MINI 56, Maserati 57, Mazda 58, McLaren 129, Mercedes-Benz 36, Mitsubishi 68, Neta 309,
    Nio 284, Nissan 63, Ora 331, Peugeot 13, Polestar 308, Porsche 40, Roewe 19, Rolls-Royce 54,
    Skoda 67, Smart 45, Subaru 65, Suzuki 53, Tank 458, Tesla 133, Toyota 3, Volkswagen 1,
    Volvo 70, Voyah 425, Wuling 114, Xiaomi 489, Xpeng 275, Zeekr 456
    """
)


class Che168Protocol(PlatformProtocol):
    base_urls: ClassVar = {"search": "https://api2scsou.che168.com", "detail": "https://apiuscdt.che168.com"}

    def search_request(self, terms: SearchTerms, page: int) -> PlatformRequest:
        # No series is sent: one model is several (宝马5系, its import, its plug-in); a request takes one.
        path = with_query(
            "/api/v11/search",
            _appid=_APP_ID,
            pageindex=page,
            pagesize=PAGE_SIZE,
            sort=0,
            brandid=make_code(MAKES, terms),
            price=wider_span(terms.price_min, terms.price_max, WAN).written("-", *_OPEN_WAN),
            mileage=wider_span(terms.mileage_min_km, terms.mileage_max_km, WAN).written("-", *_OPEN_WAN),
        )
        return PlatformRequest("search", path)

    def read_page(self, reply: PlatformReply, page: int) -> ResultsPage:
        document = document_of(reply, "gb18030")
        result = _result(json_object(document, "Che168"))
        rows, total = dig(result, "carlist"), stated_count(dig(result, "totalcount"))
        if rows is None and total == 0:
            rows = []
        if not isinstance(rows, list):
            raise refusal(document, "Che168", "search results")
        last_page = stated_count(dig(result, "pagecount"))
        has_more = bool(rows) and (last_page is None or page < last_page)
        return ResultsPage(
            Records(distinct(rows, lambda row: dig(row, "infoid")), parse_search_row), has_more, total
        )

    def detail_requests(self, advert: Advert) -> list[PlatformRequest]:
        if not is_advert_id(advert.source_id):
            return []
        path = with_query("/apic/v2/car/getcarinfo", _appid=_APP_ID, infoid=advert.source_id)
        return [PlatformRequest("detail", path)]

    def read_details(self, reply: PlatformReply, advert: Advert) -> AdvertDetails:
        document = document_of(reply, "gb18030")
        answer = json_object(document, "Che168")
        if closed := _CLOSED.search(str(answer.get("message"))):
            raise AdvertClosed(f"Che168 says that the advert is closed ({closed[0]})")
        car = _result(answer)
        if not dig(car, "infoid"):
            raise refusal(document, "Che168", "advert")
        return AdvertDetails(Records([car], parse_detail))


def _result(answer: dict[str, Any]) -> Any:
    code = answer.get("returncode")
    if code not in (0, "0"):
        raise UnknownReply(f"Che168 answered with code {code!s:.20}: {answer.get('message')!s:.100}")
    return answer.get("result")
