"""Encar's adapter, which tells the replies of its JSON API apart."""

from collections.abc import Callable
from functools import partial
from pathlib import PurePath
from typing import Any, ClassVar

from tazzz_assets.listings.codes import RecordKind
from tazzz_assets.listings.errors import BadFile, NoListings
from tazzz_assets.listings.model import Listing
from tazzz_assets.listings.values import dig
from tazzz_assets.platforms.adapter import AdvertUrls, Document, PlatformAdapter, Records
from tazzz_assets.platforms.encar.parsing import parse_detail, parse_search_row
from tazzz_assets.platforms.encar.protocol import EncarProtocol
from tazzz_assets.platforms.encar.reports import parse_accident_record, parse_diagnosis, parse_inspection


class EncarAdapter(PlatformAdapter):
    code = "encar"
    title = "Encar"
    country = "KR"
    currency = "KRW"
    advert_urls = AdvertUrls("encar.com", r"/(?:cars/detail|readside/vehicle)/(\d+)[/?]|[?&]carid=(\d+)&")
    photo_hosts = ("ci.encar.com",)
    json_parsers: ClassVar = {RecordKind.SEARCH: parse_search_row}
    protocol = EncarProtocol()

    def read_document(self, document: Document) -> Records | None:
        reply = document.json
        if isinstance(reply, dict) and ("SearchResults" in reply or "iNav" in reply):
            return _search_results(reply)
        items = reply if isinstance(reply, list) else [reply]
        first = dig(items, 0)
        if not isinstance(first, dict):
            return None
        if {"optionCd", "optionName"} <= first.keys():
            raise NoListings("a price list of Encar's paid options, which names no car")
        if first.get("openData") is False and len(items) == 1:
            raise NoListings("an Encar insurance record that the seller keeps closed")
        # A file's name can stand for one car only.
        parse = _parser_for(first, PurePath(document.name).name if len(items) == 1 else "")
        return Records(items, parse) if parse else None


def _search_results(reply: dict[str, Any]) -> Records:
    rows = reply.get("SearchResults")
    if not rows and reply.get("iNav"):
        raise NoListings("Encar's search filters, without results")
    if not isinstance(rows, list):
        raise BadFile("Encar's SearchResults is not a list")
    return Records(rows, parse_search_row)


def _parser_for(record: dict[str, Any], file_name: str) -> Callable[[Any], Listing] | None:
    """Picks the parser by any two of a format's keys, so that a damaged record is rejected, not skipped."""
    formats: list[tuple[set[str], Callable[[Any], Listing]]] = [
        ({"vehicleNo", "advertisement", "manage", "partnership"}, parse_detail),
        ({"master", "inners", "outers"}, parse_inspection),
        ({"diagnosisNo", "diagnosisDate", "realDiagnosisDate"}, parse_diagnosis),
        (
            {"myAccidentCnt", "ownerChangeCnt", "robberCnt"},
            partial(parse_accident_record, file_name=file_name),
        ),
        ({"Badge", "FormYear", "ServiceCopyCar", "OfficeCityState"}, parse_search_row),
    ]
    return next((parse for keys, parse in formats if len(keys & record.keys()) >= 2), None)
