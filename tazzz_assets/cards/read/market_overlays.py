"""The overlays that judge a car against its market: how far its price lies, and what is implausible.

A page takes its verdicts from the column index, and any other read from `VERDICT_INPUT`.
"""

from collections.abc import Sequence
from enum import IntFlag
from functools import cache
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from tazzz_assets.cards.build.schema import WarningCode
from tazzz_assets.cards.build.warnings import WARNINGS

# These expressions read the columns of parsed_cars, or of the type filtered_facts.
FAMILY_KEY_SQL = "family_key_v1(model_family, make, model)"
YEAR_SQL = "coalesce(year, model_year)"
POWER_SQL = "coalesce(power_hp, estimated_power_hp)"
_OWN_MARKET_SQL = f"market_key_v1({FAMILY_KEY_SQL}, country, is_synthetic, {YEAR_SQL})"
# An unsound car, such as a wreck, belongs to no market.
MARKET_KEY_SQL = f"CASE WHEN is_unsound IS NULL THEN {_OWN_MARKET_SQL} END"
ODD_MILEAGE_SQL = f"has_odd_mileage_v1(mileage_km, {YEAR_SQL}, first_seen_at)"
VERDICT_SQL = (
    f"market_verdict_v1({MARKET_KEY_SQL}, price_rub, mileage_km, {POWER_SQL}, platform, {ODD_MILEAGE_SQL})"
)
IS_SUSPICIOUS_SQL = f"(SELECT doubts > 0 FROM {VERDICT_SQL})"
# A verdict is one integer, which is cheap to carry for each card of a page. It is the difference from the
# market in permille, or else this number less the car's doubts.
NOT_COMPARED = -2000
VERDICT_INPUT = (
    f"(SELECT coalesce(difference_permille, {NOT_COMPARED} - doubts)"
    f" FROM parsed_cars, {VERDICT_SQL} WHERE id = picked.id)"
)


class Doubt(IntFlag):
    """What is implausible in a car, as the SQL function market_verdict_v1 adds it up."""

    LOW_PRICE = 1
    HIGH_PRICE = 2
    MILEAGE = 4


_WARNING_CODES = {
    Doubt.LOW_PRICE | Doubt.HIGH_PRICE: WarningCode.IMPLAUSIBLE_PRICE,
    Doubt.MILEAGE: WarningCode.IMPLAUSIBLE_MILEAGE,
}


class MarketOverlays(Struct):
    market_difference_pct: Annotated[
        float | None,
        Meta(
            description="Of price_rub from the market price for this model, country, year, mileage and "
            "power; negative is cheaper. Null without a market price, for a suspicious car, "
            "and for one with a critical warning about its condition or title."
        ),
    ]
    is_suspicious: Annotated[bool, Meta(description="The price or the mileage is implausible.")]


def with_verdict(card: bytes, verdict: int) -> bytes:
    """Returns the card with its market overlays and warnings, and without its closing brace."""
    if verdict < NOT_COMPARED:
        doubts = Doubt(NOT_COMPARED - verdict)
        warnings = [WARNINGS[code] for doubt, code in _WARNING_CODES.items() if doubt & doubts]
        card = _prepended(card, b'"warnings":[', warnings)
        card = _prepended(card, b'"badges":[', [each.text for each in warnings])
    return card[:-1] + _fields(verdict)


def _prepended(card: bytes, opening: bytes, items: Sequence[object]) -> bytes:
    """Puts items first in one of the card's lists. No text holds `opening`, as it has quotes."""
    before, found, after = card.partition(opening)
    if not found:
        return card
    return b"".join(
        (before, opening, msgspec.json.encode(items)[1:-1], b"" if after[:1] == b"]" else b",", after)
    )


@cache
def _fields(verdict: int) -> bytes:
    overlays = MarketOverlays(verdict / 10 if verdict > NOT_COMPARED else None, verdict < NOT_COMPARED)
    return b"," + msgspec.json.encode(overlays)[1:-1]
