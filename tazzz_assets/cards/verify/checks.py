"""The checks on the stored cards. They change nothing; `reconcile` repairs."""

from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from resources.db.batches import chunks
from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_value, fetch_values, load_queries
from tazzz_assets.cards.store.outbox import lag_seconds
from tazzz_assets.cards.store.projections import build_cards
from tazzz_assets.cards.verify.reconcile import CarAndCard, read_pairs
from tazzz_assets.listings.scripts import has_foreign

QUERIES = load_queries(__file__)
# The sample is this many of the last changed cars, where a new fault shows first, and as many at random.
SAMPLE_CARDS = 1000
SHOWN_CARS = 20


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
    return has_foreign(pair.feed or "") or has_foreign((pair.full() or b"").decode(errors="replace"))
