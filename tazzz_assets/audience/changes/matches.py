"""What an alert has collected, a page at a time."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from resources.db.connections import Connection
from resources.db.queries import load_queries

QUERIES = load_queries(__file__)


class Reason(StrEnum):
    NEW = "new"
    PRICE_DROP = "price_drop"


class PriceDrop(Struct):
    from_amount: float
    to_amount: float
    currency: str


class Match(Struct):
    reason: Reason
    found_at: datetime
    price_drop: Annotated[
        PriceDrop | None, Meta(description="In the seller's currency. Null for a new match.")
    ]


class MatchedCar(NamedTuple):
    position: int
    car_id: int
    match: Match


def read_matches(
    conn: Connection, alert_id: int, before_position: int | None, limit: int
) -> list[MatchedCar]:
    """Newest first, of cars that are still on sale."""
    rows = conn.execute(QUERIES["page"], {"alert_id": alert_id, "before": before_position, "limit": limit})
    return [
        MatchedCar(position, car_id, Match(Reason(reason), found_at, PriceDrop(*drop) if drop[0] else None))
        for position, car_id, reason, found_at, *drop in rows
    ]
