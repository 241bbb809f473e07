"""Compares stored cards with fresh builds and repairs those that differ: the backfill and the check."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from msgspec import Struct

from resources.batches import BatchRunner
from resources.compression import DamagedFrame, decompress
from resources.database import Connection
from resources.errors import OperatorError
from resources.queries import load_queries
from tazzz_assets.cards import outbox
from tazzz_assets.cards.builder import BuiltCard
from tazzz_assets.cards.projections import build_cards, store_cards
from tazzz_assets.cards.ranges import IdRange
from tazzz_assets.cards.versions import BUILDER_VERSION, active_builder
from tazzz_assets.listings.storage import next_car_ids

QUERIES = load_queries(__file__)


class Reconciled(Struct):
    checked: int = 0
    mismatched: int = 0
    missing: int = 0
    queued: int = 0  # Of the mismatched and missing, those that only waited for the drain.
    repaired: int = 0
    unbuildable: int = 0

    @property
    def has_faults(self) -> bool:
        return self.mismatched + self.missing > self.queued or self.unbuildable > 0


def rebuild_cards(runner: BatchRunner, id_range: IdRange | None = None) -> Reconciled:
    """The backfill. It writes only what differs, and resumes where it was interrupted."""
    scope = id_range.key if id_range else "all"
    return _reconcile(runner, id_range, checkpoint=f"cards/v{BUILDER_VERSION}/{scope}")


def verify_cards(runner: BatchRunner) -> Reconciled:
    """Always starts from the first car, so that its counts cover them all."""
    return _reconcile(runner, None, checkpoint=None)


def _reconcile(runner: BatchRunner, id_range: IdRange | None, checkpoint: str | None) -> Reconciled:
    conn = runner.conn
    if (active := active_builder(conn)) != BUILDER_VERSION:
        raise OperatorError(
            f"The active card builder is version {active} and this is version {BUILDER_VERSION}; "
            "`tazzz up` or `tazzz db migrate` switches to it."
        )
    batches = runner.run(
        partial(next_car_ids, conn, last_id=id_range.last_id if id_range else None),
        partial(reconcile_batch, conn),
        after_id=id_range.first_id - 1 if id_range else -1,
        checkpoint=checkpoint,
    )
    return Reconciled(**sum(batches, Counter[str]()))


def reconcile_batch(conn: Connection, car_ids: Sequence[int]) -> Counter[str]:
    rows = conn.execute(QUERIES["read_pairs"], {"ids": list(car_ids)}, binary=True).fetchall()
    builds = build_cards({car_id: row_json for car_id, row_json, *_ in rows})
    stored = {car_id: rest for car_id, _, *rest in rows}
    counts = Counter(checked=len(rows), unbuildable=len(builds.errors))
    wrong = []
    for card in builds.cards:
        is_queued, rev, version, feed, full_zstd = stored[card.car_id]
        if (rev, version) != (card.rev, BUILDER_VERSION) or not _has_bytes(card, feed, full_zstd):
            wrong.append(card)
            counts["missing" if rev is None else "mismatched"] += 1
            counts["queued"] += is_queued
    if wrong:
        conn.execute(QUERIES["delete_impossible"], {"ids": [card.car_id for card in wrong]})
    counts["repaired"] = len(store_cards(conn, wrong))
    for car_id, error in builds.errors.items():
        outbox.park(conn, car_id, error)
    return counts


def _has_bytes(card: BuiltCard, feed: str, full_zstd: bytes) -> bool:
    try:
        return feed.encode() == card.feed and decompress(full_zstd) == card.full
    except DamagedFrame:
        return False
