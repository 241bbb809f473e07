import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace

import psycopg
import pytest

from resources.db import batches
from resources.db.batches import BatchRunner, Throttle, chunks, commit_batch
from resources.db.copying import copy_columns
from tests.fixtures.cars import unthrottled, value
from tests.fixtures.processes import eventually

# It freezes while it holds a lock: before it sends anything more, or with a large result on its way.
FREEZING_BATCH = """
import os, signal, sys
from resources.db import batches
from resources.db.connections import connect
batches.MAX_SILENCE_MS //= 3
with connect(sys.argv[1]) as conn, batches.short_transaction(conn):
    conn.execute("SELECT pg_advisory_xact_lock(1)")
    if sys.argv[2]:
        conn.lock.acquire()
        conn.pgconn.send_query(sys.argv[2].encode())
    print(flush=True)
    os.kill(os.getpid(), signal.SIGSTOP)
"""


def ids_up_to(last):
    return lambda after_id, limit: list(range(max(after_id, 0) + 1, last + 1))[:limit]


@pytest.fixture
def sleeps(monkeypatch):
    asked = []
    monkeypatch.setattr(batches.time, "sleep", asked.append)
    return asked


def test_no_batch_has_more_than_500_rows(db):
    assert list(unthrottled(db, batch_rows=9999).run(ids_up_to(1200), len)) == [500, 500, 200]


def test_interrupted_work_keeps_its_batches_and_resumes(db):
    db.execute("CREATE TABLE done (id integer PRIMARY KEY)")

    def process(ids, failing_at=None):
        db.execute("INSERT INTO done SELECT unnest(%s)", [ids])
        if failing_at in ids:
            raise KeyboardInterrupt
        return ids[0]

    runner = unthrottled(db, batch_rows=10)
    with pytest.raises(KeyboardInterrupt):
        list(runner.run(ids_up_to(40), lambda ids: process(ids, 25), checkpoint="work"))
    assert value(db, "SELECT count(*) FROM done") == 20
    assert list(runner.run(ids_up_to(40), process, checkpoint="work")) == [21, 31]
    assert len(list(runner.run(ids_up_to(40), len, checkpoint="work"))) == 4, "finished work starts afresh"


def test_a_pause_names_its_reason_and_ends_with_it(db, sleeps):
    reasons = iter(["the queue is long", "the queue is long"])
    seen = []
    runner = BatchRunner(
        db, Throttle(max_load_per_core=10**6, max_pause_seconds=600, batch_rows=1), seen.append
    )
    list(replace(runner, yield_to=lambda conn: next(reasons, None)).run(ids_up_to(2), len))
    assert seen == [(1, None), (1, "the queue is long"), (1, "the queue is long"), (2, None)]


def test_a_busy_machine_slows_the_work_but_never_stops_it(db):
    seen = []
    runner = BatchRunner(db, Throttle(max_load_per_core=-1, max_pause_seconds=0.2, batch_rows=1), seen.append)
    assert sum(runner.run(ids_up_to(2), len)) == 2
    assert "load" in seen[1].pause_reason


def test_the_rate_limit_spaces_the_batches(db, sleeps):
    list(BatchRunner(db, Throttle(rows_per_second=0.01)).run(ids_up_to(10), len))
    assert sum(sleeps) == pytest.approx(1000, rel=0.1)


def test_a_batch_has_timeouts_and_is_retried_after_losing_a_lock(db, other_db, sleeps):
    other_db.execute("SELECT pg_advisory_lock(1)")
    timeouts = []

    def work():
        timeouts.append((value(db, "SHOW lock_timeout"), value(db, "SHOW statement_timeout")))
        if len(timeouts) == 3:
            other_db.execute("SELECT pg_advisory_unlock(1)")
        db.execute("SET LOCAL lock_timeout = 1")
        db.execute("SELECT pg_advisory_xact_lock(1)")

    commit_batch(db, work)
    assert timeouts == [("5s", "1min")] * 3


@pytest.mark.parametrize("statement", ["", "SELECT repeat('x', 100000) FROM generate_series(1, 1000)"])
@pytest.mark.slow
def test_a_frozen_batch_loses_its_locks_before_a_writer_gives_up(db, database_url, statement):
    if statement and sys.platform != "linux":
        pytest.skip("only Linux has a timeout for unread data")
    command = [sys.executable, "-c", FREEZING_BATCH, database_url, statement]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as frozen:
        try:
            assert frozen.stdout.readline()
            with batches.short_transaction(db):
                assert db.execute("SELECT pg_advisory_xact_lock(1)").rowcount == 1
        finally:
            frozen.kill()


def test_a_batch_that_froze_inside_copy_is_ended_by_the_one_that_waits(db, other_db, monkeypatch):
    monkeypatch.setattr(batches, "MAX_COPY_SECONDS", 0)
    monkeypatch.setattr(batches, "PAUSE_STEP_SECONDS", 0.05)
    db.execute("CREATE TEMPORARY TABLE copied (word text)")
    locks = []

    def lock():
        other_db.execute("SET LOCAL lock_timeout = 50")
        return other_db.execute("SELECT pg_advisory_xact_lock(1)").rowcount

    class Freezing(list):
        def __iter__(self):
            yield "word"
            if db.info.transaction_status.name == "ACTIVE":
                locks.append(commit_batch(other_db, lock))

    with suppress(psycopg.Error), db.transaction():
        db.execute("SELECT pg_advisory_xact_lock(1)")
        copy_columns(db, "copied", {"word": Freezing(["word"])}, {})
    assert locks == [1]


def test_a_slow_batch_keeps_its_transaction_and_a_stuck_one_does_not(db, other_db, monkeypatch):
    monkeypatch.setattr(batches, "MAX_SILENCE_MS", 1000)
    monkeypatch.setattr(batches, "HEARTBEAT_SECONDS", 0.02)
    assert commit_batch(db, lambda: time.sleep(1.3) or value(db, "SELECT 1")) == 1
    monkeypatch.setattr(batches, "MAX_SILENCE_MS", 50)
    monkeypatch.setattr(batches, "MAX_HEARTBEATS", 2)
    session = f"SELECT FROM pg_stat_activity WHERE pid = {db.info.backend_pid}"
    with pytest.raises(psycopg.OperationalError):
        commit_batch(db, lambda: eventually(lambda: not other_db.execute(session).rowcount))


def test_a_batch_whose_connection_is_lost_after_its_last_statement_does_not_pass_for_committed(db, other_db):
    def work():
        other_db.execute("SELECT pg_terminate_backend(%s)", [db.info.backend_pid])
        eventually(lambda: db.closed)  # The heartbeat has noticed.

    with pytest.raises(psycopg.OperationalError):
        commit_batch(db, work)


def test_other_errors_are_not_retried(db, sleeps):
    with pytest.raises(psycopg.DataError):
        commit_batch(db, lambda: db.execute("SELECT 1 / 0"))
    assert sleeps == []


def test_chunks_are_cut_by_weight_too():
    assert [len(chunk) for chunk in chunks(range(5), lambda item: batches.MAX_BATCH_BYTES // 2)] == [2, 2, 1]
