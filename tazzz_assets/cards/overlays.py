"""What a card shows that depends on the clock or the visitor. It is added on read and never stored.

An overlay is a field of `Overlays`, an expression in `INPUTS` and an argument of `with_overlays`.
Every surface and OpenAPI take it from here.
"""

from enum import StrEnum
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

AGING_FROM_DAYS = 3
STALE_FROM_DAYS = 14

# The columns of parsed_cars that INPUTS reads; every selection carries them as `picked`.
CAR_COLUMNS = ("first_seen_at", "last_seen_at")
INPUTS = (
    "picked.first_seen_at > now() - interval '24 hours'",
    # Clamped, since a sighting set by hand may be infinite or in the future.
    "date_part('day', now() - least(greatest(picked.last_seen_at, 'epoch'), now()))::integer",
)


class Freshness(StrEnum):
    FRESH = "fresh"
    AGING = "aging"
    STALE = "stale"


class Overlays(Struct):
    is_favorite: bool
    is_new: Annotated[bool, Meta(description="First seen within 24 hours.")]
    cache_age_days: Annotated[int, Meta(ge=0, description="Whole days since it was last seen at its source.")]
    data_freshness: Annotated[
        Freshness,
        Meta(description=f"By cache_age_days: aging from {AGING_FROM_DAYS}, stale from {STALE_FROM_DAYS}."),
    ]


def with_overlays(card: bytes, is_new: bool, cache_age_days: int) -> bytes:
    """`card` is a JSON object with at least one field; the other arguments are the values of `INPUTS`."""
    overlays = Overlays(
        is_favorite=False,
        is_new=is_new,
        cache_age_days=cache_age_days,
        data_freshness=_freshness(cache_age_days),
    )
    return b"%b,%b" % (card[:-1], msgspec.json.encode(overlays)[1:])


def _freshness(cache_age_days: int) -> Freshness:
    if cache_age_days < AGING_FROM_DAYS:
        return Freshness.FRESH
    return Freshness.AGING if cache_age_days < STALE_FROM_DAYS else Freshness.STALE
