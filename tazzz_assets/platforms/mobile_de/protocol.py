"""mobile.de's search page and advert page."""

from typing import ClassVar

from tazzz_assets.listings.codes import Fuel
from tazzz_assets.listings.errors import AdvertClosed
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
from tazzz_assets.platforms.mobile_de.advert import parse_advert, payload_of
from tazzz_assets.platforms.mobile_de.search import parse_search_result
from tazzz_assets.platforms.mobile_de.stream import advert_data, search_results
from tazzz_assets.platforms.replies import distinct, document_of, first_text, html_page, refusal, stated_count
from tazzz_assets.platforms.requests import is_advert_id, span, with_query
from tazzz_assets.platforms.search_codes import MOBILE_DE_MAKES, make_code

PAGE_SIZE = 20  # Without the promoted adverts, which come on top.
FUEL_TYPES = {Fuel.PETROL: "PETROL", Fuel.DIESEL: "DIESEL", Fuel.ELECTRIC: "ELECTRICITY"}
_CLOSED = "Dieses Fahrzeug ist nicht mehr verfügbar"


class MobileDeProtocol(PlatformProtocol):
    base_urls: ClassVar = {"site": "https://suchen.mobile.de"}

    def search_request(self, terms: SearchTerms, page: int) -> PlatformRequest:
        make = make_code(MOBILE_DE_MAKES, terms)
        path = with_query(
            "/fahrzeuge/search.html",
            isSearchRequest="true",
            s="Car",
            vc="Car",
            sb="doc",  # With `od`: the newest first.
            od="down",
            pageNumber=page,
            ms=make and f"{make};;;",
            ft=terms.fuel and FUEL_TYPES.get(terms.fuel),
            fr=span(terms.year_min, terms.year_max).written(":"),
            ml=span(terms.mileage_min_km, terms.mileage_max_km).written(":"),
            p=span(terms.price_min, terms.price_max).written(":"),
        )
        return PlatformRequest("site", path)

    def read_page(self, reply: PlatformReply, page: int) -> ResultsPage:
        document = document_of(reply)
        results = search_results(html_page(document, "mobile.de"))
        rows, total = dig(results, "listings"), stated_count(dig(results, "numResultsTotal"))
        if not isinstance(rows, list):
            raise refusal(document, "mobile.de", "search results")
        has_more = bool(rows) and (total is None or page * PAGE_SIZE < total)
        return ResultsPage(
            Records(distinct(rows, lambda row: dig(row, "id")), parse_search_result), has_more, total
        )

    def detail_requests(self, advert: Advert) -> list[PlatformRequest]:
        if not is_advert_id(advert.source_id):
            return []
        return [PlatformRequest("site", with_query("/fahrzeuge/details.html", id=advert.source_id))]

    def read_details(self, reply: PlatformReply, advert: Advert) -> AdvertDetails:
        document = document_of(reply)
        page = html_page(document, "mobile.de")
        if listing := advert_data(page, advert.source_id):
            return AdvertDetails(Records([payload_of(listing, page)], parse_advert))
        page.strip_tags(["script"])  # A page's scripts may hold all the site's messages.
        if _CLOSED in (first_text(page, "body") or ""):
            raise AdvertClosed("mobile.de says that the car is no longer available")
        raise refusal(document, "mobile.de", "advert")
