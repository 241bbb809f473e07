import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from psycopg.sql import SQL

from resources.db.connections import connect
from resources.db.queue import LAPSE_ERROR, Queue, hold_claims
from tests.fixtures.database import scans

TABLE = """
CREATE TABLE items (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key text UNIQUE,
    priority integer NOT NULL DEFAULT 0,
    state text NOT NULL DEFAULT 'pending',
    due_at timestamptz,
    claim_token uuid,
    attempts smallint NOT NULL DEFAULT 0,
    is_suspect boolean NOT NULL DEFAULT false,
    last_error text
) WITH (autovacuum_enabled = false);
CREATE INDEX ON items (priority DESC, id) WHERE state = 'pending';
CREATE INDEX ON items (due_at) WHERE due_at IS NOT NULL;
"""
QUEUE = Queue("items", order=SQL("item.priority DESC, item.id"), columns=SQL("item.key"), max_attempts=3)


@pytest.fixture(autouse=True)
def table(db):
    db.execute(TABLE)


def add(db, count, state="pending", due_in=None):
    db.execute(
        "INSERT INTO items (state, due_at) SELECT %s, now() + %s::interval FROM generate_series(1, %s)",
        [state, due_in, count],
    )


def let_time_pass(db):
    db.execute("UPDATE items SET due_at = now() - interval '1 second' WHERE due_at IS NOT NULL")


def states(db):
    return db.execute("SELECT state, attempts FROM items ORDER BY id").fetchall()


def test_claims_follow_the_callers_order_and_condition(db):
    db.execute("INSERT INTO items (key, priority) VALUES ('a', 0), ('b', 5), ('c', 9), ('d', 7), ('e', 0)")
    claims = QUEUE.claim(db, 3, SQL("item.key <> ALL(%(paused)s)"), {"paused": ["d"]})
    assert [claim.row for claim in claims] == [("c",), ("b",), ("a",)]
    assert claims[0].row._asdict() == {"key": "c"}
    assert [claim.row for claim in QUEUE.claim(db, 9)] == [("d",), ("e",)]
    assert QUEUE.claim(db, 9) == []


def test_a_claim_does_not_wait_for_another(db, other_db):
    add(db, 4)
    other_db.execute("SET lock_timeout = '5s'")
    with db.transaction():
        assert [claim.id for claim in QUEUE.claim(db, 2)] == [1, 2]
        assert [claim.id for claim in QUEUE.claim(other_db, 9)] == [3, 4]


def test_racing_workers_never_share_an_item(db, database_url):
    add(db, 400)

    def drain(_):
        with connect(database_url) as conn:
            return [claim.id for claims in iter(lambda: QUEUE.claim(conn, 7), []) for claim in claims]

    with ThreadPoolExecutor(4) as pool:
        taken = [item_id for ids in pool.map(drain, range(4)) for item_id in ids]
    assert sorted(taken) == list(range(1, 401))


@pytest.mark.parametrize("deletes_finished", [False, True])
def test_a_late_attempt_changes_nothing(db, deletes_finished):
    queue = replace(QUEUE, deletes_finished=deletes_finished)
    add(db, 1)
    [late] = queue.claim(db, 1)
    let_time_pass(db)
    [current] = queue.claim(db, 1)
    before = db.execute("SELECT * FROM items").fetchall()

    assert queue.renew(db, [late]) == queue.release(db, [late]) == queue.finish(db, [late]) == set()
    assert queue.fail(db, late, "Late.") is None
    assert db.execute("SELECT * FROM items").fetchall() == before
    assert queue.finish(db, [current]) == {1}
    assert queue.finish(db, [current]) == set()
    assert states(db) == ([] if deletes_finished else [("done", 0)])


def test_an_item_wanted_again_in_mid_work_stays_one_entry_and_is_done_again(db):
    db.execute("INSERT INTO items (key) VALUES ('a')")
    [stale] = QUEUE.claim(db, 1)
    db.execute("INSERT INTO items (key) VALUES ('a') ON CONFLICT DO NOTHING")
    assert QUEUE.replay(db, SQL("item.key = %(key)s"), {"key": "a"}, states=["processing", "done"]) == 1
    assert QUEUE.finish(db, [stale]) == set()
    assert states(db) == [("pending", 0)]


def test_a_failing_item_waits_longer_each_time_then_is_parked_and_can_be_replayed(db):
    add(db, 1)
    waits = []
    for expected in ("waiting", "waiting", "parked"):
        let_time_pass(db)
        [claim] = QUEUE.claim(db, 1)
        assert QUEUE.fail(db, claim, "No\0 good \ud800") == expected
        assert QUEUE.claim(db, 1) == []
        waits += db.execute("SELECT extract(epoch FROM due_at - now()) FROM items").fetchone()
    assert waits[0] <= 10 < waits[1] <= 20
    assert db.execute("SELECT due_at, last_error FROM items").fetchone() == (None, "No good \\ud800")
    assert QUEUE.replay(db) == 1
    assert QUEUE.claim(db, 1)[0].attempts == 0


def test_an_outage_parks_nothing(db):
    add(db, 1)
    for _ in range(QUEUE.max_attempts + 1):
        let_time_pass(db)
        assert QUEUE.release(db, QUEUE.claim(db, 1), seconds=60, reason="Down.") == {1}
        assert QUEUE.claim(db, 1) == []
    assert states(db) == [("waiting", 0)]


def test_an_item_that_kills_its_workers_is_parked_and_its_batch_mates_are_not(db):
    add(db, 12)
    while claims := QUEUE.claim(db, 5):
        if 3 not in [claim.id for claim in claims]:
            QUEUE.finish(db, claims)
        let_time_pass(db)
    assert states(db) == [("done", 0)] * 2 + [("parked", 3)] + [("done", 0)] * 9
    assert db.execute("SELECT last_error FROM items WHERE id = 3").fetchone() == (LAPSE_ERROR,)


def test_a_process_holds_one_suspect_at_a_time(db, database_url):
    add(db, 3)
    QUEUE.claim(db, 2)
    let_time_pass(db)
    with hold_claims(database_url, QUEUE) as holder:
        with holder.claim(db, 9) as first, holder.claim(db, 9) as second:
            assert ([claim.id for claim in first], [claim.id for claim in second]) == ([1], [3])
        with holder.claim(db, 9) as third:
            assert [claim.id for claim in third] == [2]


def test_slow_work_keeps_its_lease(db, database_url):
    add(db, 1)
    with hold_claims(database_url, replace(QUEUE, lease_seconds=0.2)) as holder, holder.claim(db, 1):
        first_end = db.execute("SELECT due_at FROM items").fetchone()
        deadline = time.monotonic() + 30
        while db.execute("SELECT due_at FROM items").fetchone() == first_end:
            assert time.monotonic() < deadline
            time.sleep(0.02)
    assert not any(thread.name == "claims" for thread in threading.enumerate())


@pytest.mark.parametrize("analysed", ["never", "before the burst", "while all was pending", "now"])
def test_a_claim_reads_its_batch_whatever_the_table_holds(db, analysed):
    add(db, 10_000)
    if analysed == "while all was pending":
        db.execute("ANALYZE items")
    db.execute("UPDATE items SET state = 'done'")
    if analysed == "before the burst":
        db.execute("VACUUM ANALYZE items")
    add(db, 10_000, "waiting", "1 hour")
    add(db, 10_000)
    if analysed == "now":
        db.execute("ANALYZE items")
    values = {"queue_limit": 50, "queue_lease_seconds": 1, "queue_takes_suspects": True}
    values |= {"max_attempts": 3, "lapse_error": ""}
    for name in ("return_due", "claim"):
        found = scans(db, (QUEUE.statement(name).as_string(db), values))
        assert max(rows for _, _, rows in found) <= 50, found


def test_claims_get_cheap_again_when_an_old_snapshot_ends(db, other_db):
    def pages_read_by_a_claim():
        with db.transaction():
            count = "SELECT pg_stat_get_xact_blocks_fetched('items'::regclass)"
            (before,) = db.execute(count).fetchone()
            assert QUEUE.claim(db, 1)
            return db.execute(count).fetchone()[0] - before

    add(db, 20_010)
    db.execute("ANALYZE items")
    with other_db.transaction():
        other_db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        other_db.execute("SELECT count(*) FROM items")
        db.execute("UPDATE items SET state = 'done' WHERE id <= 20000")
        pages_read_by_a_claim()
        assert pages_read_by_a_claim() > 100
    pages_read_by_a_claim()  # No vacuum: the first to pass dead entries marks them.
    assert pages_read_by_a_claim() < 30
