"""The cars that one platform's stand-in has for sale."""

from collections.abc import Collection
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from infra.demo.generator.dice import Dice
from infra.demo.generator.listings import Draft, complete, draft
from infra.demo.generator.markets import latin_names
from infra.demo.generator.sites import SITE_OF_PLATFORM
from infra.demo.standins.scenario import ADVERTS_A_SEED, AdvertState, Stock
from tazzz_assets.listings.codes import Fuel, PriceKind, Status
from tazzz_assets.listings.identity import STAND_IN_IDS
from tazzz_assets.listings.model import Listing
from tazzz_assets.platforms.registry import REGISTRY

# Enough for an advert's reports, and the next page of a search, to follow while hundreds of others run.
_REMEMBERED = 512


class Bounds(NamedTuple):
    """Inclusive; None leaves a side open."""

    low: float | None = None
    high: float | None = None

    def admit(self, value: int | Decimal | None) -> bool:
        if value is None:
            return self.low is None and self.high is None
        return (self.low is None or self.low <= value) and (self.high is None or value <= self.high)


class Wanted(NamedTuple):
    """A search, in the same terms for every platform. A name is in Latin letters or the market's own."""

    make: str | None = None
    model: str | None = None
    fuels: frozenset[Fuel] | None = None
    year: Bounds = Bounds()
    mileage_km: Bounds = Bounds()
    price_amount: Bounds = Bounds()


class Found(NamedTuple):
    cars: list[Listing]  # Of one page, with what a search row shows.
    total: int
    has_more: bool


class _Offer(NamedTuple):
    car: Listing
    makes: Collection[str]
    models: Collection[str]


class Catalogue:
    """A car is a function of the platform, the stock and its number. The highest number is the newest."""

    def __init__(self, platform: str, stock: Stock) -> None:
        self.platform = platform
        self._stock = stock
        self._count = stock.count
        self._first_id = STAND_IN_IDS.start + stock.seed * ADVERTS_A_SEED
        self._states: dict[int, AdvertState] = {}
        self._offers: list[_Offer] = []
        self._matches = lru_cache(_REMEMBERED)(self._match)
        self._records = lru_cache(_REMEMBERED)(self._complete)

    def search(self, wanted: Wanted, offset: int, limit: int) -> Found:
        if offset < 0 or limit < 1:
            raise ValueError("there is no such page")
        cars = self._matches(wanted)
        return Found(cars[offset : offset + limit], len(cars), offset + limit < len(cars))

    def records(self, advert: int) -> list[Listing] | None:
        """The detail and its attachments, each with its payload; None if there is no such advert."""
        if advert not in STAND_IN_IDS:  # A 404 would mark a real car as gone.
            raise ValueError(f"{advert} is not the id of a stand-in's advert")
        is_there = 0 <= advert - self._first_id < self._count and self._states.get(advert) != "gone"
        return self._records(advert) if is_there else None

    def advert_ids(self) -> list[str]:
        return [car.source_id for car in self._matches(Wanted())]

    def set_state(self, advert: int, state: AdvertState) -> None:
        """Searches drop a sold advert. They still find a gone one, as a real index does for a while."""
        if not 0 <= advert - self._first_id < self._count:
            raise ValueError(f"{self.platform} has no advert {advert}")
        self._states[advert] = state
        self._matches.cache_clear()
        self._records.cache_clear()

    def add(self, count: int) -> list[str]:
        if not 0 <= count <= ADVERTS_A_SEED - self._count:
            raise ValueError(f"a platform has at most {ADVERTS_A_SEED:,} adverts")
        first = self._first_id + self._count
        self._count += count
        self._matches.cache_clear()
        return [str(advert) for advert in reversed(range(first, first + count))]

    def _match(self, wanted: Wanted) -> list[Listing]:
        self._offers += map(
            self._offer, range(self._first_id + len(self._offers), self._first_id + self._count)
        )
        offers = self._offers[::-1]
        if wanted.make is not None:
            make = _key(wanted.make)
            offers = [offer for offer in offers if make in offer.makes]
        if wanted.model is not None:
            model = _key(wanted.model)
            offers = [offer for offer in offers if model in offer.models]
        cars = [offer.car for offer in offers]
        for field in ("price_amount", "year", "mileage_km"):
            if (bounds := getattr(wanted, field)) != Bounds():
                cars = [car for car in cars if bounds.admit(getattr(car, field))]
        if wanted.fuels is not None:
            cars = [car for car in cars if car.fuel in wanted.fuels]
        sold = {str(advert) for advert, state in self._states.items() if state == "sold"}
        return [car for car in cars if car.source_id not in sold]

    def _offer(self, advert: int) -> _Offer:
        car = self._draft(advert).car
        make, model = latin_names(car.country or "")[car.make_original, car.model_original]
        return _Offer(car, (_key(make), _key(car.make_original)), (_key(model), _key(car.model_original)))

    def _complete(self, advert: int) -> list[Listing]:
        drafted = self._draft(advert)
        if self._states.get(advert) == "sold":
            drafted.car.status = Status.SOLD
        return complete(drafted)

    def _draft(self, advert: int) -> Draft:
        dice = Dice(f"{self.platform} {advert}")
        drafted = draft(dice, SITE_OF_PLATFORM[self.platform], str(advert), advert)
        if prices := self._stock.price_amounts:
            car = drafted.car
            car.price_kind, car.price_currency = PriceKind.SALE, REGISTRY.get(self.platform).currency
            car.price_amount = Decimal(prices[(advert - self._first_id) % len(prices)])
            car.lease_monthly_amount = car.lease_months_left = None
        return drafted


@lru_cache(1024)
def _key(name: str | None) -> str:
    return "".join(filter(str.isalnum, name or "")).casefold()
