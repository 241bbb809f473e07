import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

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


@pytest.mark.slow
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
