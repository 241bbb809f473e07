import httpx
import pytest

from tazzz_assets.ingest.files.records import parse_record
from tazzz_assets.listings.identity import mark_if_generated
from tazzz_assets.listings.model import Listing
from tazzz_assets.platforms.adapter import Advert, PlatformReply
from tazzz_assets.platforms.registry import REGISTRY
from tests.fixtures.standins import running_standins, standins  # noqa: F401


class Visitor:
    """The real adapters over plain HTTP, with no retries and no database."""

    def __init__(self, stand_ins, http):
        self._stand_ins, self.http = stand_ins, http

    def send(self, platform, request, **options):
        url = self._stand_ins.base_url(platform) + request.path
        return self.http.request(request.method, url, data=request.form, **options)

    def read(self, platform, request):
        response = self.send(platform, request).raise_for_status()
        return PlatformReply(response.content, response.headers["content-type"])

    def search(self, platform, terms):
        protocol, cars = REGISTRY.get(platform).protocol, []
        for number in range(1, 100):
            page = protocol.read_page(self.read(platform, protocol.search_request(terms, number)), number)
            cars += _listings(page.records)
            if not page.has_more:
                assert page.total in (None, len(cars))
                return cars
        raise AssertionError("the pages do not end")

    def details(self, car):
        platform, advert = car.platform, Advert.of(car)
        protocol = REGISTRY.get(platform).protocol
        details = protocol.read_details(self.read(platform, protocol.detail_requests(advert)[0]), advert)
        records = _listings(details.records)
        for follow_up in details.follow_ups:
            if (response := self.send(platform, follow_up.request)).status_code != 404:
                records += _listings(follow_up.read(PlatformReply(response.content)))
        return records


def _listings(records):
    outcomes = [parse_record(records.parse, item, 1) for item in records.items]
    assert [each for each in outcomes if not isinstance(each, Listing)] == []
    return [mark_if_generated(listing) for listing in outcomes]


@pytest.fixture(scope="session")
def http():
    with httpx.Client(trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture
def visitor(standins, http):  # noqa: F811
    return Visitor(standins, http)
