"""The health of the stored cards: their counts, one car beside its card, and the asset checks.

Nothing here writes; `reconcile` repairs.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import msgspec
from msgspec import Struct

from resources.compression import DamagedFrame
from resources.db.batches import chunks
from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_value, fetch_values, load_queries
from resources.errors import OperatorError
from tazzz_assets.cards.store.outbox import lag_seconds
from tazzz_assets.cards.store.planning import RANGE_IDS, IdRange
from tazzz_assets.cards.store.projections import active_builder, build_cards, unpack_card
from tazzz_assets.cards.verify.reconcile import CarAndCard, read_pairs
from tazzz_assets.listings.payloads import unpack_payload
from tazzz_assets.listings.scripts import has_foreign

QUERIES = load_queries(__file__)

# The sample is this many of the last changed cars, where a new fault shows first, and as many at random.
SAMPLE_CARDS = 1000
SHOWN_CARS = 20


class CardHealth(Struct):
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


def read_health(conn: Connection) -> CardHealth:
    (counts,) = fetch_rows(conn, QUERIES["counts"])
    return CardHealth(
        **counts._asdict(),
        missing_cards=counts.cars - counts.cards,
        outbox_lag_seconds=round(lag_seconds(conn) or 0.0, 1),
        builder_version=active_builder(conn),
    )


def coverage_by_range(conn: Connection) -> dict[IdRange, RangeCoverage]:
    rows = fetch_rows(conn, QUERIES["coverage_by_range"], {"range_ids": RANGE_IDS}, prepare=False)
    return {IdRange.numbered(row.range_number): RangeCoverage(row.cards, row.neglected) for row in rows}


def bulk_change_stamp(conn: Connection) -> str:
    """Returns a text that changes when the builder is switched, or cards are deleted or truncated."""
    return str(fetch_value(conn, QUERIES["bulk_change_stamp"]))


def inspect_car(conn: Connection, car_id: int, *, with_raw: bool = False) -> dict[str, Any]:
    """Returns a car's whole row, with what visitors never see, and its stored card."""
    found = fetch_rows(conn, QUERIES["car"], {"id": car_id})
    if not found:
        raise OperatorError(f"There is no car {car_id}.")
    (stored,) = found
    row, full_zstd, error = stored.car, stored.card_full, stored.error
    del row["search_words"]
    lead = {name: row[name] for name in ("id", "platform", "source_id", "site_url")}
    view = lead | {name: value for name, value in row.items() if value is not None}
    try:
        card = msgspec.json.decode(unpack_card(stored.feed, full_zstd)) if full_zstd is not None else None
    except (DamagedFrame, msgspec.DecodeError) as damage:
        card, error = None, f"the stored card is damaged ({damage}); `tazzz cards verify` repairs it"
    view |= {
        "card_built_at": stored.built_at,
        "is_card_current": stored.is_current,
        "card_error": error,
        "card": card,
    }
    if with_raw:
        payloads = fetch_rows(conn, QUERIES["raw_payloads"], {"id": car_id})
        view["raw"] = {each.kind: _raw_text(conn, each.payload_zstd) for each in payloads}
    return view


def _raw_text(conn: Connection, frame: bytes) -> str:
    try:
        return unpack_payload(conn, frame).decode(errors="backslashreplace")
    except DamagedFrame as damage:
        return f"(the stored record is damaged: {damage})"


class CheckResult(Struct):
    checked: int
    faulty: int
    first_faulty_ids: list[int]

    @property
    def has_passed(self) -> bool:
        return not self.faulty


def check_coverage(conn: Connection) -> CheckResult:
    return _check_by_query(conn, "coverage")


def check_freshness(conn: Connection, max_lag_seconds: float) -> CheckResult:
    return _check_by_query(conn, "freshness", max_lag_seconds=max_lag_seconds)


def check_parity(conn: Connection) -> CheckResult:
    return _check_sample(conn, _differing)


def check_foreign_script(conn: Connection) -> CheckResult:
    return _check_sample(conn, lambda pairs: (pair.car_id for pair in pairs if _shows_foreign(pair)))


def checked_state(conn: Connection, max_lag_seconds: float) -> str:
    """Returns a text that changes whenever a check's result may have. It costs no scan."""
    writes = fetch_value(conn, QUERIES["writes"])
    return f"{writes}-{'late' if (lag_seconds(conn) or 0) > max_lag_seconds else 'timely'}"


def _check_by_query(conn: Connection, name: str, **parameters: float) -> CheckResult:
    (row,) = fetch_rows(conn, QUERIES[name], {"shown": SHOWN_CARS, **parameters})
    return CheckResult(**row._asdict())


def _check_sample(
    conn: Connection, find_faulty: Callable[[Sequence[CarAndCard]], Iterable[int]]
) -> CheckResult:
    car_ids = fetch_values(conn, QUERIES["sample"], {"size": SAMPLE_CARDS})
    faulty: list[int] = []
    for chunk in chunks(car_ids):
        faulty += find_faulty(list(read_pairs(conn, chunk).values()))
    return CheckResult(len(car_ids), len(faulty), sorted(faulty)[:SHOWN_CARS])


def _differing(pairs: Sequence[CarAndCard]) -> list[int]:
    """Returns the cars whose current card differs from a fresh build. Stale cards have their own check."""
    current = {pair.car_id: pair for pair in pairs if pair.is_current}
    builds = build_cards({car_id: pair.row_json for car_id, pair in current.items()})
    return [*builds.errors, *(card.car_id for card in builds.cards if not current[card.car_id].matches(card))]


def _shows_foreign(pair: CarAndCard) -> bool:
    return any(has_foreign(card.decode(errors="replace")) for card in (pair.feed, pair.full()) if card)
