import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from resources.cancelling import Cancelled
from resources.limiter.rates import PriorityRateLimiter, is_in_backoff, reserve_permit, start_backoff
from tests.fixtures.processes import eventually

URGENT, YIELDING = 0, 1


def limiter_on(conn):
    """Each connection stands for a process."""
    return PriorityRateLimiter("site", lambda: conn, YIELDING)


def seconds_booked(conn):
    query = "SELECT extract(epoch FROM next_turn_at - now())::float8 FROM rate_limits"
    return conn.execute(query).fetchone()[0]


def open_now(conn):
    conn.execute("UPDATE rate_limits SET next_turn_at = now()")


@pytest.mark.parametrize(("per_second", "count"), [(20, 10), (500, 200)])
def test_processes_share_one_rate(db, other_db, per_second, count):
    both = [limiter_on(db), limiter_on(other_db)]
    started = time.monotonic()
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(lambda number: both[number % 2].wait(lambda: per_second, URGENT), range(count)))
    assert time.monotonic() - started >= (count - 1) / per_second - 0.01


def test_a_backlog_books_no_future_permits_and_leaves_when_cancelled(db, other_db):
    limiter, cancel, polls = limiter_on(db), threading.Event(), []
    limiter.wait(lambda: 0.01, URGENT)
    with ThreadPoolExecutor(30) as pool:
        waits = [
            pool.submit(limiter.wait, lambda: polls.append(1) or 0.01, URGENT, cancel) for _ in range(30)
        ]
        eventually(lambda: len(polls) > 1)
        cancel.set()
        assert all(isinstance(each.exception(30), Cancelled) for each in waits)
    assert seconds_booked(other_db) <= 100


def test_urgent_work_passes_what_came_before_it(db, other_db):
    limiter, cancel = limiter_on(db), threading.Event()
    asked = {URGENT: threading.Event(), YIELDING: threading.Event()}
    limiter.postpone(100)
    with ThreadPoolExecutor(2) as pool:
        waits = {}
        for rank in (YIELDING, URGENT):
            waits[rank] = pool.submit(limiter.wait, lambda rank=rank: asked[rank].set() or 0.01, rank, cancel)
            is_first_waiter = asked[rank].wait(10)
        open_now(other_db)
        eventually(lambda: any(each.done() for each in waits.values()))
        cancel.set()
    assert is_first_waiter
    assert [type(waits[rank].exception()) for rank in (URGENT, YIELDING)] == [type(None), Cancelled]


def test_other_work_yields_while_another_process_waits(db, other_db, monkeypatch):
    monkeypatch.setattr("resources.limiter.rates.AWAITED_SECONDS", 100)

    def tries(conn, rank):
        cancel = threading.Event()
        try:
            limiter_on(conn).wait(lambda: cancel.set() or 0.01, rank, cancel)
        except Cancelled:
            return seconds_booked(conn) > 50

    limiter_on(db).postpone(40)
    assert not tries(db, URGENT)
    open_now(db)
    assert not tries(other_db, YIELDING)
    db.execute("UPDATE rate_limits SET awaited_until = now()")
    assert tries(other_db, YIELDING)


def test_permits_are_spaced_across_connections_and_idle_time_is_not_saved_up(db, other_db):
    def hours_to_wait(conn, name="host"):
        return round(reserve_permit(conn, name, per_second=1 / 3600) / 3600)

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(hours_to_wait, [db, other_db] * 4)) == list(range(8))
    assert hours_to_wait(db, "another host") == 0
    db.execute("UPDATE rate_limits SET next_turn_at = now() - interval '1 day'")
    assert [hours_to_wait(db), hours_to_wait(db)] == [0, 1]


def test_a_backoff_is_seen_by_all_and_never_shortened(db, other_db):
    start_backoff(db, "host", 3600)
    start_backoff(db, "host", 0)
    start_backoff(db, "ended", 0)
    assert [is_in_backoff(other_db, name) for name in ("host", "ended", "unknown")] == [True, False, False]
