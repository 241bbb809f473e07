import pytest

from infra.benchmarks.search import meets_goal, meets_required
from infra.benchmarks.search_clients import Followed

BURST = {
    "queued": 0,
    "lost_cars": 0,
    "doubled_cars": 0,
    "is_within_guard": True,
    "peak_connections": 80,
    "first_live_card_p95_ms": 900,
    "all_details_p95_ms": 3000,
    "first_stored_card_p95_ms": 100,
    "first_live_card_after_answer_p95_ms": 600,
    "busy_page_p95_ms": 5,
    "peak_memory_mb": 2500,
    "peak_postgres_mb": 500,
}


def test_a_visitor_notices_lost_and_doubled_cars():
    seen = Followed(asked_at=0)
    for second, (car_id, stage) in enumerate(
        [(9, "stored"), (1, "basic"), (2, "basic"), *[(1, "full")] * 2], 1
    ):
        seen.note("card", {"id": car_id, "stage": stage}, second)
    assert (seen.first_stored_at, seen.first_live_at, seen.lost_count(2), seen.doubled_count(2)) == (
        1,
        2,
        1,
        1,
    )


@pytest.mark.parametrize(
    ("change", "verdicts"),
    [
        ({}, (True, True)),
        ({"queued": 1}, (False, False)),
        ({"is_within_guard": False}, (False, False)),
        ({"all_details_p95_ms": 3001}, (False, True)),
        ({"peak_postgres_mb": 600}, (True, False)),
        ({"busy_page_p95_ms": 5.1}, (True, False)),
    ],
)
def test_each_target_decides_its_verdict(change, verdicts):
    assert (meets_required(BURST | change, BURST), meets_goal(BURST | change, BURST | change)) == verdicts


def test_a_first_card_that_beats_legacy_may_still_be_too_late():
    slow = BURST | {"first_live_card_p95_ms": 6001}
    assert not meets_required(slow, slow)
