"""A page of a platform's results, or one advert's details, as clean listings."""

from functools import partial
from threading import Event
from typing import NamedTuple

from tazzz_assets.ingest.files.records import Outcome, RejectedRow, parse_record
from tazzz_assets.listings.errors import AdvertClosed
from tazzz_assets.listings.generated import mark_if_generated
from tazzz_assets.listings.model import Listing
from tazzz_assets.listings.platforms.adapter import Records
from tazzz_assets.listings.platforms.fetching import Advert, Details, SearchTerms
from tazzz_assets.search.platforms.errors import Gone, PlatformFailure, Unavailable
from tazzz_assets.search.platforms.gateway import Gateway, Priority
from tazzz_assets.search.platforms.state import protocol_of

_ABSENT = (404, 410)


class FetchedPage(NamedTuple):
    listings: list[Listing]
    rejected: list[RejectedRow]
    has_more: bool
    total: int | None


class FetchedDetails(NamedTuple):
    listings: list[Listing]  # The advert, then its reports. Empty if the advert itself was rejected.
    rejected: list[RejectedRow]
    missed_reports: tuple[str, ...] = ()  # Why a report that may exist could not be had.


def fetch_page(
    gateway: Gateway,
    platform: str,
    terms: SearchTerms,
    page: int,
    *,
    cancel: Event | None = None,
    priority: Priority = Priority.PAGE,
) -> FetchedPage:
    """Pages count from 1. A 404 here is a failure, not "no cars"."""
    protocol = protocol_of(platform)
    request, read = protocol.search_request(terms, page), partial(protocol.read_page, page=page)
    found = gateway.send(platform, request, read, cancel=cancel, priority=priority)
    return FetchedPage(*_sorted_out(_parsed(found.records)), found.has_more, found.total)


def fetch_details(
    gateway: Gateway,
    platform: str,
    advert: Advert,
    *,
    cancel: Event | None = None,
    priority: Priority = Priority.DETAIL,
) -> FetchedDetails:
    """Raises Gone if every advert of the car is. A report that fails does not cost the advert."""
    details = _first_that_answers(gateway, platform, advert, cancel, priority)
    outcomes, missed = _parsed(details.records), []
    is_read = any(isinstance(each, Listing) for each in outcomes)
    for request, read in details.follow_ups if is_read else ():
        try:
            outcomes += _parsed(gateway.send(platform, request, read, cancel=cancel, priority=priority))
        except PlatformFailure as failure:
            if failure.status not in _ABSENT:
                missed.append(str(failure))
        except Unavailable as error:
            missed.append(str(error))
            break
    return FetchedDetails(*_sorted_out(outcomes), tuple(missed))


def _first_that_answers(
    gateway: Gateway, platform: str, advert: Advert, cancel: Event | None, priority: Priority
) -> Details:
    protocol = protocol_of(platform)
    requests, read = protocol.detail_requests(advert), partial(protocol.read_details, advert=advert)
    if not requests:
        raise PlatformFailure(f"This car has no id that {platform} knows.")
    doubt: PlatformFailure | None = None
    for request in requests:
        try:
            return gateway.send(platform, request, read, cancel=cancel, priority=priority)
        except AdvertClosed:
            continue
        except PlatformFailure as failure:
            doubt = doubt if failure.status in _ABSENT else failure
    raise doubt or Gone(f"{platform} no longer has the advert {advert.source_id}.")


def _parsed(records: Records) -> list[Outcome]:
    outcomes = (parse_record(records.parse, item, number) for number, item in enumerate(records.items, 1))
    return [mark_if_generated(each) if isinstance(each, Listing) else each for each in outcomes]


def _sorted_out(outcomes: list[Outcome]) -> tuple[list[Listing], list[RejectedRow]]:
    listings = [each for each in outcomes if isinstance(each, Listing)]
    return listings, [each for each in outcomes if isinstance(each, RejectedRow)]
