import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from resources.errors import OperatorError
from resources.limiter.once import InputFault, Once, Outcome
from resources.limiter.rates import is_resting, reserve_turn, rest
from resources.limiter.slots import hold_slot
from tests.fixtures.cars import value

HOLDER = """
import sys, psycopg
from resources.limiter.slots import hold_slot
with hold_slot(psycopg.connect(sys.argv[1], autocommit=True), "work", 1):
    print("held", flush=True)
    sys.stdin.read()
"""
HELD_LOCKS = """
SELECT count(*) FROM pg_locks JOIN pg_database ON pg_database.oid = database
WHERE locktype = 'advisory' AND datname = current_database()
"""


def take(conn):
    with hold_slot(conn, "work", 1):
        return "taken"


def wait_for_locks(conn, count):
    for _ in range(3000):
        if value(conn, HELD_LOCKS) == count:
            return
        time.sleep(0.01)
    pytest.fail(f"there never were {count} locks")


def test_slots_hold_across_connections_and_across_threads_on_one(db, other_db):
    inside, counts, pair = [], [], threading.Barrier(2, timeout=30)

    def work(conn):
        with hold_slot(conn, "work", 2):
            inside.append(conn)
            counts.append(len(inside))
            time.sleep(0.15)
            if len(counts) <= 2:
                pair.wait()
            inside.pop()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, [db, other_db] * 3))
    assert max(counts) == 2
    assert value(db, HELD_LOCKS) == 0


def test_a_killed_holder_frees_its_slot(db, database_url, pytestconfig):
    command = [sys.executable, "-c", HOLDER, database_url]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        ThreadPoolExecutor(1) as pool,
        subprocess.Popen(command, cwd=pytestconfig.rootpath, **pipes) as holder,
    ):
        assert holder.stdout.readline() == b"held\n"
        waiter = pool.submit(take, db)
        wait_for_locks(db, 2)
        assert not waiter.done()
        holder.kill()
        assert waiter.result(30) == "taken"


def test_a_busy_holder_does_not_starve_one_who_waits(db, other_db):
    order = []

    def note(conn, name):
        with hold_slot(conn, "work", 1):
            order.append(name)

    with ThreadPoolExecutor(1) as pool:
        with hold_slot(db, "work", 1):
            pool.submit(note, other_db, "waiter")
            wait_for_locks(db, 2)
        note(db, "holder")
    assert order == ["waiter", "holder"]


def test_an_error_frees_the_slot(db):
    with pytest.raises(KeyError), hold_slot(db, "work", 1):
        raise KeyError
    assert value(db, HELD_LOCKS) == 0


def test_turns_are_spaced_across_connections_and_idle_time_is_not_saved_up(db, other_db):
    def turn(conn, name="host"):
        return round(reserve_turn(conn, name, per_second=1 / 3600) / 3600)

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(turn, [db, other_db] * 4)) == list(range(8))
    assert turn(db, "another host") == 0
    db.execute("UPDATE rate_limits SET next_turn_at = now() - interval '1 day'")
    assert [turn(db), turn(db)] == [0, 1]


def test_a_rest_is_seen_by_all_and_never_shortened(db, other_db):
    rest(db, "host", 3600)
    rest(db, "host", 0)
    rest(db, "rested", 0)
    assert [is_resting(other_db, name) for name in ("host", "rested", "unknown")] == [True, False, False]


def test_concurrent_batches_make_one_call_for_one_input(db, other_db):
    calls = []

    def call(given):
        calls.append(given)
        time.sleep(0.1)
        return given.upper()

    with ThreadPoolExecutor(2) as pool:
        batches = pool.map(lambda conn: Once(conn, "test", "", 2).outcomes("abab", call), [db, other_db])
        assert list(batches) == [{"a": Outcome("A"), "b": Outcome("B")}] * 2
    assert sorted(calls) == ["a", "b"]


def test_a_passing_fault_is_retried_only_when_due_and_only_so_often(db):
    calls, outcomes = [], []

    def call(given):
        calls.append(given)
        raise InputFault("No.", is_passing=True)

    once = Once(db, "test", "", threads=1, max_attempts=2)
    for _ in range(3):
        outcomes += [once.outcomes("a", call)["a"].is_postponed for _ in range(2)]
        db.execute("UPDATE call_results SET retry_at = retry_at - interval '1 hour'")
    assert (outcomes, len(calls)) == ([True, True, False, False, False, False], 2)


def test_an_outage_is_not_recorded_and_the_calls_under_way_are_kept(db):
    both = threading.Barrier(2, timeout=30)

    def call(given):
        both.wait()
        if given == "a":
            raise OperatorError("Down.")
        time.sleep(0.1)
        return "B"

    with pytest.raises(OperatorError):
        Once(db, "test", "", 2).outcomes("ab", call)
    assert db.execute("SELECT result, fault FROM call_results").fetchall() == [("B", None)]
