"""How far the stored cards are behind the cars."""

from msgspec import Struct

from resources.db.connections import Connection
from resources.db.queries import load_queries
from tazzz_assets.cards.store.outbox import lag_seconds
from tazzz_assets.cards.store.ranges import RANGE_IDS, IdRange
from tazzz_assets.cards.store.versions import active_builder

QUERIES = load_queries(__file__)


class Health(Struct):
    cars: int
    cards: int
    stale_cards: int  # Stored, but behind their car or of another builder.
    missing_cards: int
    outbox_pending: int
    dead_letters: int
    outbox_lag_seconds: float
    builder_version: int | None


class RangeCoverage(Struct):
    cards: int
    neglected: int  # Stale or missing, and neither queued nor parked: only a backfill will get to them.


def read_health(conn: Connection) -> Health:
    (counts,) = conn.execute(QUERIES["counts"]).fetchall()
    cars, cards, stale_cards, outbox_pending, dead_letters = counts
    lag = round(lag_seconds(conn) or 0.0, 1)
    return Health(
        cars, cards, stale_cards, cars - cards, outbox_pending, dead_letters, lag, active_builder(conn)
    )


def count_outdated(conn: Connection, id_range: IdRange | None = None) -> int:
    """Cars whose card is missing or stale."""
    bounds = (id_range or IdRange(0, 2**63 - 1))._asdict()
    ((count,),) = conn.execute(QUERIES["count_outdated"], bounds, prepare=False).fetchall()
    return int(count)


def coverage_by_range(conn: Connection) -> dict[IdRange, RangeCoverage]:
    rows = conn.execute(QUERIES["coverage_by_range"], {"range_ids": RANGE_IDS}, prepare=False)
    return {IdRange.numbered(number): RangeCoverage(cards, neglected) for number, cards, neglected in rows}


def upheaval_mark(conn: Connection) -> str:
    """Cheap to read. It changes when the builder is switched, or cards are deleted or truncated."""
    ((mark,),) = conn.execute(QUERIES["upheaval_mark"]).fetchall()
    return str(mark)
