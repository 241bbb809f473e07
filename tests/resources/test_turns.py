import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from resources.cancelling import Cancelled
from resources.limiter.turns import Turns
from tests.fixtures.processes import eventually

URGENT, YIELDING = 0, 1


def turns_on(conn):
    """Each connection stands for a process."""
    return Turns("site", lambda: conn, YIELDING)


def seconds_booked(conn):
    query = "SELECT extract(epoch FROM next_turn_at - now())::float8 FROM rate_limits"
    return conn.execute(query).fetchone()[0]


def open_now(conn):
    conn.execute("UPDATE rate_limits SET next_turn_at = now()")


@pytest.mark.parametrize(("per_second", "count"), [(20, 10), (500, 200)])
def test_processes_share_one_rate(db, other_db, per_second, count):
    both = [turns_on(db), turns_on(other_db)]
    started = time.monotonic()
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(lambda number: both[number % 2].wait(lambda: per_second, URGENT), range(count)))
    assert time.monotonic() - started >= (count - 1) / per_second - 0.01


def test_a_backlog_books_no_future_turns_and_leaves_when_cancelled(db, other_db):
    turns, cancel, polls = turns_on(db), threading.Event(), []
    turns.wait(lambda: 0.01, URGENT)
    with ThreadPoolExecutor(30) as pool:
        waits = [pool.submit(turns.wait, lambda: polls.append(1) or 0.01, URGENT, cancel) for _ in range(30)]
        eventually(lambda: len(polls) > 1)
        cancel.set()
        assert all(isinstance(each.exception(30), Cancelled) for each in waits)
    assert seconds_booked(other_db) <= 100


def test_urgent_work_passes_what_came_before_it(db, other_db):
    turns, cancel = turns_on(db), threading.Event()
    asked = {URGENT: threading.Event(), YIELDING: threading.Event()}
    turns.postpone(100)
    with ThreadPoolExecutor(2) as pool:
        waits = {}
        for rank in (YIELDING, URGENT):
            waits[rank] = pool.submit(turns.wait, lambda rank=rank: asked[rank].set() or 0.01, rank, cancel)
            is_first_in_line = asked[rank].wait(10)
        open_now(other_db)
        eventually(lambda: any(each.done() for each in waits.values()))
        cancel.set()
    assert is_first_in_line
    assert [type(waits[rank].exception()) for rank in (URGENT, YIELDING)] == [type(None), Cancelled]


def test_other_work_yields_while_another_process_waits(db, other_db, monkeypatch):
    monkeypatch.setattr("resources.limiter.turns.AWAITED_SECONDS", 100)

    def tries(conn, rank):
        cancel = threading.Event()
        try:
            turns_on(conn).wait(lambda: cancel.set() or 0.01, rank, cancel)
        except Cancelled:
            return seconds_booked(conn) > 50

    turns_on(db).postpone(40)
    assert not tries(db, URGENT)
    open_now(db)
    assert not tries(other_db, YIELDING)
    db.execute("UPDATE rate_limits SET awaited_until = now()")
    assert tries(other_db, YIELDING)
