import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from resources.call_cache import CallCache, CallOutcome, InputFault
from resources.errors import OperatorError


def test_concurrent_batches_make_one_call_for_one_input(db, other_db):
    calls = []

    def call(given):
        calls.append(given)
        time.sleep(0.1)
        return given.upper()

    with ThreadPoolExecutor(2) as pool:
        batches = pool.map(lambda conn: CallCache(conn, "test", "", 2).outcomes("abab", call), [db, other_db])
        assert list(batches) == [{"a": CallOutcome("A"), "b": CallOutcome("B")}] * 2
    assert sorted(calls) == ["a", "b"]


def test_a_transient_fault_is_retried_only_when_due_and_only_so_often(db):
    calls, outcomes = [], []

    def call(given):
        calls.append(given)
        raise InputFault("No.", is_transient=True)

    cache = CallCache(db, "test", "", threads=1, max_attempts=2)
    for _ in range(3):
        outcomes += [cache.outcomes("a", call)["a"].is_postponed for _ in range(2)]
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
        CallCache(db, "test", "", 2).outcomes("ab", call)
    assert db.execute("SELECT result, fault FROM call_results").fetchall() == [("B", None)]
