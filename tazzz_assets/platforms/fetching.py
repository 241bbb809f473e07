"""What to ask a platform, and how to read its answers. Nothing here sends anything.

A filter goes to the platform only where that cannot lose a matching car, so a page may hold cars that do
not match: the caller applies every filter again.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import ClassVar, Literal, NamedTuple

from tazzz_assets.listings.codes import Fuel
from tazzz_assets.listings.model import CarFacts
from tazzz_assets.platforms.adapter import Records


@dataclass(frozen=True, kw_only=True)
class SearchTerms:
    """Bounds are inclusive, and None leaves that side open."""

    make: str | None = None  # The catalogue's Latin name.
    model: str | None = None
    # Their other spellings in the glossary (현대, 宝马5系), by which a platform's codes are found.
    make_spellings: tuple[str, ...] = ()
    model_spellings: tuple[str, ...] = ()
    fuel: Fuel | None = None
    year_min: int | None = None
    year_max: int | None = None
    mileage_min_km: int | None = None
    mileage_max_km: int | None = None
    power_min_hp: int | None = None
    power_max_hp: int | None = None
    price_min: Decimal | int | None = None  # Whole units of the platform's own currency.
    price_max: Decimal | int | None = None


class Advert(NamedTuple):
    """All that a detail request needs. A search row and a stored car both have it."""

    source_id: str
    advert_ids: Sequence[str] | None = None
    site_url: str | None = None

    @classmethod
    def of(cls, car: CarFacts) -> "Advert":
        return cls(car.source_id, car.advert_ids, car.site_url)


class PlatformRequest(NamedTuple):
    service: str  # A key of `base_urls`.
    path: str  # Starts with a slash, includes the query, and is already percent-encoded.
    method: Literal["GET", "POST"] = "GET"
    form: Mapping[str, str] | None = None


class Reply(NamedTuple):
    """The body of a 200 answer, not yet decoded."""

    body: bytes
    content_type: str = ""


class Page(NamedTuple):
    """No advert is on a page twice. A car can be, under two adverts, and any can return on a later page."""

    records: Records
    has_more: bool
    total: int | None = None  # Of adverts that match what was sent, where the platform says.


class FollowUp(NamedTuple):
    """A request for a report that the advert may lack: its 404 is no fault."""

    request: PlatformRequest
    read: Callable[[Reply], Records]


class Details(NamedTuple):
    records: Records  # The advert. One that its page marks as sold has that status.
    follow_ups: Sequence[FollowUp] = ()


class PlatformProtocol(ABC):
    """Every reader raises `Refusal` for a reply without the expected data, which is never "no cars"."""

    # By service. Their paths do not collide, so one server can stand in for them all.
    base_urls: ClassVar[Mapping[str, str]]

    @abstractmethod
    def search_request(self, terms: SearchTerms, page: int) -> PlatformRequest:
        """Pages count from 1."""

    @abstractmethod
    def read_page(self, reply: Reply, page: int) -> Page:
        """The reply to `search_request` for that page."""

    @abstractmethod
    def detail_requests(self, advert: Advert) -> list[PlatformRequest]:
        """One for each advert of the car, to be tried until one answers. The car is gone when all are.

        Empty for a car that cannot be asked for, such as an exported row without an id: it is not gone.
        """

    @abstractmethod
    def read_details(self, reply: Reply, advert: Advert) -> Details:
        """Raises `AdvertClosed` when the page says only that the advert was taken down."""
