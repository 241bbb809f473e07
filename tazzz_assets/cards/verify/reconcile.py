"""Backfill, verify and retry: each compares stored cards with fresh builds and repairs those that differ."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from msgspec import Struct

from resources.compression import DamagedFrame
from resources.db.batches import BatchRunner
from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_values, load_queries
from resources.errors import OperatorError
from resources.workers import MIN_ROWS_TO_SPREAD, default_workers
from tazzz_assets.cards.build.builder import BUILDER_VERSION, BuiltCard
from tazzz_assets.cards.store import outbox
from tazzz_assets.cards.store.outbox import drain_outbox
from tazzz_assets.cards.store.planning import IdRange
from tazzz_assets.cards.store.projections import build_cards, store_cards, unpack_card
from tazzz_assets.listings.model import Car
from tazzz_assets.listings.storage import next_car_ids, read_cars
from tazzz_assets.listings.upkeep import tidy_after

QUERIES = load_queries(__file__)
SHOWN_ERRORS = 20


class ReconcileResult(Struct):
    checked: int = 0
    mismatched: int = 0
    missing: int = 0
    queued: int = 0  # The mismatched and missing cards that only waited for the drain.
    repaired: int = 0
    unbuildable: int = 0

    @property
    def has_faults(self) -> bool:
        return self.mismatched + self.missing > self.queued or self.unbuildable > 0


class RetryResult(Struct):
    replayed: int
    parked_again: int
    first_errors: list[outbox.ParkedCar]


class CarAndCard(NamedTuple):
    """A car and its stored card, whose fields are None where it is missing."""

    car_id: int
    car_rev: int
    row_json: Car | str  # It is decoded already, unless it may be malformed.
    is_queued: bool
    is_parked: bool
    rev: int | None
    builder_version: int | None
    feed: bytes | None
    full_zstd: bytes | None

    @property
    def is_current(self) -> bool:
        return (self.rev, self.builder_version) == (self.car_rev, BUILDER_VERSION)

    def full(self) -> bytes | None:
        try:
            return unpack_card(self.feed, self.full_zstd) if self.feed and self.full_zstd else None
        except DamagedFrame:
            return None

    def matches(self, card: BuiltCard) -> bool:
        return self.is_current and self.full() == card.full and self.feed == card.feed


def rebuild_cards(
    runner: BatchRunner,
    id_range: IdRange | None = None,
    *,
    rewrite_all: bool = False,
    workers: int | None = 1,
) -> ReconcileResult:
    """Writes the cards that differ, or every card, and resumes where it was interrupted.

    If `workers` is None, their number follows from the work and the machine.
    """
    # Progress made before the builder was switched, and switched back, no longer counts.
    activation = _require_active_builder(runner.conn)
    checkpoint = f"cards/{activation}/{id_range.key if id_range else 'all'}"
    if rewrite_all:
        return _reconcile(runner, _rewrite_batch, workers, id_range, f"{checkpoint}/rewrite")
    return _reconcile(runner, _reconcile_batch, workers, id_range, checkpoint)


def verify_cards(runner: BatchRunner, *, workers: int | None = 1) -> ReconcileResult:
    """Compares and repairs every card. It never resumes, so that its counts cover all cars."""
    _require_active_builder(runner.conn)
    return _reconcile(runner, _reconcile_batch, workers)


def retry_parked(runner: BatchRunner) -> RetryResult:
    """Builds the cards of the parked cars again. Those that still fail stay parked."""
    conn = runner.conn
    batches = runner.run(partial(outbox.next_parked_ids, conn), partial(_reconcile_batch, conn))
    counts = sum(batches, Counter[str]())
    if counts["checked"] > counts["unbuildable"]:
        drain_outbox(conn)
    return RetryResult(counts["checked"], counts["unbuildable"], outbox.list_parked(conn, SHOWN_ERRORS))


def _require_active_builder(conn: Connection) -> float:
    """Returns when this builder became the active one, in Unix time."""
    (active,) = fetch_rows(conn, QUERIES["activation"])
    if active.version != BUILDER_VERSION:
        raise OperatorError(
            f"The active card builder is version {active.version} and this is version {BUILDER_VERSION}; "
            "`tazzz up` or `tazzz db migrate` switches to it."
        )
    return float(active.activated_at.timestamp())


def read_pairs(conn: Connection, car_ids: Sequence[int], *, with_bytes: bool = True) -> dict[int, CarAndCard]:
    """Returns each car with its card as one snapshot has them. Rows are read ahead, which is cheaper."""
    revs = fetch_values(conn, QUERIES["read_revs"], {"ids": list(car_ids)})
    rows = read_cars(conn, car_ids)
    parameters = {"ids": list(rows), "revs": revs, "with_bytes": with_bytes}
    return {
        car_id: CarAndCard(car_id, car_rev, newer_row or rows[car_id], *rest)
        for car_id, car_rev, newer_row, *rest in conn.execute(QUERIES["read_pairs"], parameters, binary=True)
    }


def _reconcile(
    runner: BatchRunner,
    process: Callable[[Connection, Sequence[int]], Counter[str]],
    workers: int | None,
    id_range: IdRange | None = None,
    checkpoint: str | None = None,
) -> ReconcileResult:
    next_ids = partial(next_car_ids, runner.conn, last_id=id_range.last_id if id_range else None)
    after_id = id_range.first_id - 1 if id_range else -1
    rows = len(next_ids(after_id, MIN_ROWS_TO_SPREAD))
    workers = workers or default_workers(runner.conn, rows, runner.throttle.rows_per_second)
    totals = Counter[str]()
    for counts in runner.spread(next_ids, process, workers, after_id=after_id, checkpoint=checkpoint):
        totals += counts
        tidy_after(runner.conn, counts["repaired"])
    return ReconcileResult(**totals)


def _reconcile_batch(conn: Connection, car_ids: Sequence[int]) -> Counter[str]:
    return _repair(conn, read_pairs(conn, car_ids))


def _rewrite_batch(conn: Connection, car_ids: Sequence[int]) -> Counter[str]:
    """Rewrites every card of the batch: one whose bytes were not read matches nothing."""
    return _repair(conn, read_pairs(conn, car_ids, with_bytes=False), has_bytes=False)


def _repair(conn: Connection, pairs: Mapping[int, CarAndCard], *, has_bytes: bool = True) -> Counter[str]:
    _require_active_builder(conn)
    builds = build_cards({car_id: pair.row_json for car_id, pair in pairs.items()})
    counts = Counter(checked=len(pairs), unbuildable=len(builds.errors))
    wrong = [card for card in builds.cards if not pairs[card.car_id].matches(card)]
    for pair in (pairs[card.car_id] for card in wrong):
        if has_bytes or not pair.is_current:
            counts["missing" if pair.rev is None else "mismatched"] += 1
            counts["queued"] += pair.is_queued
    if ahead := [card.car_id for card in wrong if (pairs[card.car_id].rev or 0) > card.rev]:
        conn.execute(QUERIES["delete_impossible"], {"ids": ahead})
    outbox.unpark(conn, [card.car_id for card in builds.cards if pairs[card.car_id].is_parked])
    counts["repaired"] = len(store_cards(conn, wrong))
    for car_id, error in builds.errors.items():
        outbox.park(conn, car_id, error, pairs[car_id].car_rev)
    return counts
