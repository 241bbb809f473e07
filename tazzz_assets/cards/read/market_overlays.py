"""The overlays that judge a car against its market: how far its price lies, and what is implausible.

A page takes its verdicts from the column index, and any other read from `VERDICT_INPUT`.
"""

from enum import IntFlag
from functools import lru_cache
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

# These expressions read the columns of parsed_cars, or of the type filtered_facts.
FAMILY_KEY_SQL = "family_key_v1(model_family, make, model)"
YEAR_SQL = "coalesce(year, model_year)"
POWER_SQL = "coalesce(power_hp, estimated_power_hp)"
MARKET_KEY_SQL = f"market_key_v1({FAMILY_KEY_SQL}, country, is_synthetic, {YEAR_SQL})"
ODD_MILEAGE_SQL = f"has_odd_mileage_v1(mileage_km, {YEAR_SQL}, first_seen_at)"
VERDICT_SQL = f"market_verdict_v1({MARKET_KEY_SQL}, price_rub, mileage_km, {POWER_SQL}, {ODD_MILEAGE_SQL})"
IS_SUSPICIOUS_SQL = f"(SELECT doubts > 0 FROM {VERDICT_SQL})"
VERDICT_INPUT = (
    f"(SELECT ARRAY[difference_permille, doubts] FROM parsed_cars, {VERDICT_SQL} WHERE id = picked.id)"
)


class Doubt(IntFlag):
    """What is implausible in a car, as the SQL function market_verdict_v1 adds it up."""

    LOW_PRICE = 1
    HIGH_PRICE = 2
    MILEAGE = 4


class MarketOverlays(Struct):
    market_difference_pct: Annotated[
        float | None,
        Meta(
            description="Of price_rub from the market price for this model, country, year, mileage and "
            "power; negative is cheaper. Null without a market price, and for a suspicious car."
        ),
    ]
    is_suspicious: Annotated[bool, Meta(description="The price or the mileage is implausible.")]


def with_verdict(card: bytes, difference_permille: int | None, doubts: int) -> bytes:
    """Returns the card with its market overlays, and without its closing brace."""
    return card[:-1] + _fields(difference_permille, doubts)


# The differences of plausible prices take 2,501 values.
@lru_cache(maxsize=4096)
def _fields(difference_permille: int | None, doubts: int) -> bytes:
    difference_pct = None if difference_permille is None else difference_permille / 10
    return b"," + msgspec.json.encode(MarketOverlays(difference_pct, bool(doubts)))[1:-1]
