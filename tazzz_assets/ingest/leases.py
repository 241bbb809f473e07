"""Telling a lease that a fuller record stated from one that only a thinner record did.

A list cannot end a lease that a detail stated, but it can take back its own word.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from resources.db.connections import Connection
from resources.db.queries import load_queries
from tazzz_assets.ingest.merge import ATTACHED, PRICE, rank_of
from tazzz_assets.ingest.revision import PRICE_KIND, mark_of, unpack_marks
from tazzz_assets.ingest.sightings import Sighting
from tazzz_assets.listings.codes import PriceKind, RecordKind
from tazzz_assets.listings.model import Car, Listing

QUERIES = load_queries(__file__)


def find_peer_prices(conn: Connection, pairs: Sequence[tuple[Car, Sighting]]) -> set[int]:
    """The ids of the cars whose disputed sale or lease came from no fuller record than their sighting."""
    disputed = {
        car.id: (car, sighting.rank)
        for car, sighting in pairs
        if sighting.facts
        and sighting.rank < car.source_rank
        and {car.price_kind, sighting.facts.price_kind} == {PriceKind.SALE, PriceKind.LEASE}
    }
    if not disputed:
        return set()
    marks = defaultdict[int, dict[int, frozenset[bytes]]](dict)
    for car_id, kind, is_copy, packed in conn.execute(QUERIES["read_marks"], {"ids": list(disputed)}):
        if RecordKind(kind) not in ATTACHED:
            record = Listing(platform="", source_id="", kind=RecordKind(kind), is_copy=is_copy)
            marks[car_id][rank_of(record)] = unpack_marks(packed)
    return {car.id for car, rank in disputed.values() if _is_from_peer(car, rank, marks[car.id])}


def _is_from_peer(car: Car, rank: int, marks_by_rank: Mapping[int, frozenset[bytes]]) -> bool:
    """False where the stored records leave a doubt, so that a lease's total is never shown as a price."""
    if car.price_kind is PriceKind.SALE:
        givers = [each for each, marks in marks_by_rank.items() if mark_of(car, PRICE) in marks]
        return min(givers, default=None) == rank
    sale = mark_of(Car(platform="", source_id="", price_kind=PriceKind.SALE), PRICE_KIND)
    return (
        car.source_rank in marks_by_rank
        and all(sale in marks for each, marks in marks_by_rank.items() if each > rank)
        and any(mark_of(car, PRICE_KIND) in marks for marks in marks_by_rank.values())
    )
