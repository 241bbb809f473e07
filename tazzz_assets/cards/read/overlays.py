"""What a card shows that depends on the clock or the visitor. It is added on read and never stored.

An overlay is a field of `Overlays`, an expression in `Reader.inputs` and an argument of `with_overlays`.
Every surface and OpenAPI take it from here.
"""

from datetime import date
from enum import StrEnum
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta, Struct

AGING_FROM_DAYS = 3
STALE_FROM_DAYS = 14
MAX_RATES_AGE_DAYS = 14

# The columns of parsed_cars that the inputs read; every selection carries them as `picked`.
CAR_COLUMNS = ("first_seen_at", "last_seen_at")
_IS_NEW = "picked.first_seen_at > now() - interval '24 hours'"
# Clamped, since a sighting set by hand may be infinite or in the future.
_AGE_DAYS = "date_part('day', now() - least(greatest(picked.last_seen_at, 'epoch'), now()))::integer"
_IS_FAVORITE = """EXISTS (
    SELECT FROM visitor_favorites WHERE visitor_id = %(reader_visitor_id)s AND car_id = picked.id
)"""
_OWNER_VIEW = """(
    SELECT to_json(own)::text FROM (
        SELECT state, rejection_reason, facts FROM visitor_listings
        WHERE visitor_id = %(reader_visitor_id)s AND car_id = picked.id
    ) AS own
)"""
# As subqueries these are computed once a statement, not once a car.
_OLD_RATES_DATE = f"""(
    SELECT CASE WHEN effective_on < moscow_today() - {MAX_RATES_AGE_DAYS} THEN effective_on END
    FROM exchange_rates WHERE effective_on <= moscow_today() ORDER BY effective_on DESC LIMIT 1
)"""
_CARRIER_PACKAGE = "(SELECT delivery_price_rub(%(reader_delivery_city)s))"


class Reader(NamedTuple):
    visitor_id: str | None = None
    delivery_city: str | None = None

    @property
    def inputs(self) -> tuple[str, ...]:
        """Constants stand for what does not apply, so an anonymous read touches no visitor's table."""
        personal = (_IS_FAVORITE, _OWNER_VIEW) if self.visitor_id else ("false", "NULL")
        carrier_package = _CARRIER_PACKAGE if self.delivery_city else "NULL"
        return _IS_NEW, _AGE_DAYS, _OLD_RATES_DATE, *personal, carrier_package

    @property
    def parameters(self) -> dict[str, str | None]:
        return {"reader_visitor_id": self.visitor_id, "reader_delivery_city": self.delivery_city}


class Freshness(StrEnum):
    FRESH = "fresh"
    AGING = "aging"
    STALE = "stale"


class ListingState(StrEnum):
    DRAFT = "draft"
    PENDING = "pending"
    REJECTED = "rejected"
    PUBLISHED = "published"
    UNPUBLISHED = "unpublished"  # Approved, and taken down by its owner.


class OwnerView(Struct):
    state: ListingState
    rejection_reason: str | None
    facts: Annotated[
        dict[str, Any], Meta(description="As the owner wrote them, for the form that edits them.")
    ]


class Overlays(Struct):
    is_favorite: bool
    is_new: Annotated[bool, Meta(description="First seen within 24 hours.")]
    cache_age_days: Annotated[int, Meta(ge=0, description="Whole days since it was last seen at its source.")]
    data_freshness: Annotated[
        Freshness,
        Meta(description=f"By cache_age_days: aging from {AGING_FROM_DAYS}, stale from {STALE_FROM_DAYS}."),
    ]
    old_rates_date: Annotated[
        date | None,
        Meta(description=f"The day of the newest rates while they are over {MAX_RATES_AGE_DAYS} days old."),
    ]
    carrier_package_rub: Annotated[
        int | None,
        Meta(description="The lowest carrier's price to delivery_city; null without a city that has one."),
    ]
    owner: Annotated[OwnerView | None, Meta(description="Null unless this is the visitor's own listing.")]


def with_overlays(
    card: bytes,
    is_new: bool,
    cache_age_days: int,
    old_rates_date: date | None,
    is_favorite: bool,
    owner_json: str | None,
    carrier_package_rub: int | None,
) -> bytes:
    """`card` is a JSON object with at least one field; the other arguments are the values of the inputs."""
    # An owner's view is large and one visitor's, so it stays out of the cache.
    ending = _ending.__wrapped__ if owner_json else _ending
    return b"%b,%b" % (
        card[:-1],
        ending(is_new, cache_age_days, old_rates_date, is_favorite, carrier_package_rub, owner_json),
    )


@lru_cache(maxsize=4096)
def _ending(
    is_new: bool,
    cache_age_days: int,
    old_rates_date: date | None,
    is_favorite: bool,
    carrier_package_rub: int | None,
    owner_json: str | None,
) -> bytes:
    overlays = Overlays(
        is_favorite=is_favorite,
        is_new=is_new,
        cache_age_days=cache_age_days,
        data_freshness=_freshness(cache_age_days),
        old_rates_date=old_rates_date,
        carrier_package_rub=carrier_package_rub,
        owner=msgspec.json.decode(owner_json, type=OwnerView) if owner_json else None,
    )
    return msgspec.json.encode(overlays)[1:]


def _freshness(cache_age_days: int) -> Freshness:
    if cache_age_days < AGING_FROM_DAYS:
        return Freshness.FRESH
    return Freshness.AGING if cache_age_days < STALE_FROM_DAYS else Freshness.STALE
