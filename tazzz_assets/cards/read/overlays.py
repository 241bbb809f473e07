"""The overlays: fields of a card that depend on the clock or the visitor, added on read and never stored.

An overlay is a field of `Overlays`, an expression in overlays.sql and `Reader.inputs`, and an argument
of `shared_ending`. Every surface and OpenAPI take it from here.
"""

import re
from datetime import date
from enum import StrEnum
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta, Struct
from psycopg.sql import SQL

from resources.db.queries import load_queries

AGING_FROM_DAYS = 3
STALE_FROM_DAYS = 14
MAX_RATES_AGE_DAYS = 14

# The inputs read these columns of parsed_cars, which every selection carries as `picked`.
CAR_COLUMNS = ("first_seen_at", "last_seen_at")


def without_comments(query: SQL) -> str:
    return re.sub(r"(?m)^--.*\n", "", query.as_string())


_INPUTS = {
    name: f"({without_comments(query).format(max_rates_age_days=MAX_RATES_AGE_DAYS)})"
    for name, query in load_queries(__file__).items()
}


class Reader(NamedTuple):
    """The visitor that cards are read for, and their city."""

    visitor_id: str | None = None
    delivery_city: str | None = None

    @property
    def inputs(self) -> tuple[str, ...]:
        """Returns the SQL of the inputs, with constants where an anonymous read needs no table."""
        return (
            _INPUTS["is_new"],
            _INPUTS["cache_age_days"],
            _INPUTS["old_rates_date"],
            _INPUTS["is_favorite"] if self.visitor_id else "false",
            _INPUTS["carrier_package_rub"] if self.delivery_city else "NULL",
            _INPUTS["owner"] if self.visitor_id else "NULL",
        )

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
    UNPUBLISHED = "unpublished"  # It is approved, and its owner took it down.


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


def ending(*inputs: Any) -> bytes:
    """Returns the overlays as the bytes that replace a card's closing brace."""
    # An owner's view is large and one visitor's, so it stays out of the cache.
    return shared_ending.__wrapped__(*inputs) if inputs[-1] else shared_ending(*inputs)


@lru_cache(maxsize=4096)
def shared_ending(
    is_new: bool,
    cache_age_days: int,
    old_rates_date: date | None,
    is_favorite: bool,
    carrier_package_rub: int | None,
    owner_json: str | None,
) -> bytes:
    """Returns `ending` from a cache. Call it directly only for a reader who can own no listing."""
    overlays = Overlays(
        is_favorite=is_favorite,
        is_new=is_new,
        cache_age_days=cache_age_days,
        data_freshness=_freshness(cache_age_days),
        old_rates_date=old_rates_date,
        carrier_package_rub=carrier_package_rub,
        owner=msgspec.json.decode(owner_json, type=OwnerView) if owner_json else None,
    )
    return b"," + msgspec.json.encode(overlays)[1:]


def _freshness(cache_age_days: int) -> Freshness:
    if cache_age_days < AGING_FROM_DAYS:
        return Freshness.FRESH
    return Freshness.AGING if cache_age_days < STALE_FROM_DAYS else Freshness.STALE
