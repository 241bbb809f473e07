import asyncio
import random

from resources.db.pool import ReadPool
from tazzz_assets.catalog import follower
from tazzz_assets.catalog.changes import read_check, read_version
from tazzz_assets.catalog.follower import IndexFollower, LoadedIndex, load_index, request_check
from tazzz_assets.catalog.index import ColumnIndex
from tazzz_assets.catalog.picking import pick_page
from tazzz_assets.catalog.query import PageQuery
from tests.fixtures.cars import value
from tests.fixtures.catalog import insert, matching, random_car
from tests.fixtures.market import add_car

LOG_ENTRIES_READ = """
SELECT pg_stat_get_xact_tuples_returned('catalog_changes'::regclass)
     + pg_stat_get_xact_tuples_returned('catalog_changes_by_xid'::regclass)
"""


def check(conn, seen):
    return read_check(conn.execute(*request_check(seen)).fetchone()[0])


def following(conn, database_url):
    own = IndexFollower(database_url, ReadPool(database_url, 2))
    own.loaded = LoadedIndex(*load_index(conn))
    return own


def indexed_ids(own):
    return pick_page(own.loaded.index, PageQuery(limit=100)).car_ids


def test_a_check_reads_no_entry_of_a_transaction_that_stays_open(db, other_db):
    for _ in range(10):
        check(db, read_version(db)._replace(snapshot="1:1:"))  # Its plan is made for an empty log.
    with other_db.transaction():
        other_db.execute("INSERT INTO catalog_changes (car_id) SELECT generate_series(1, 5000)")
        add_car(db)
        seen, car_id = read_version(db), add_car(db)
        with db.transaction():
            before = value(db, LOG_ENTRIES_READ)
            later = check(db, seen)
            assert (later.car_ids, value(db, LOG_ENTRIES_READ) - before) == ([car_id], 1)
    assert len(check(db, later.version).car_ids) == follower.MAX_REQUEST_CHANGES + 1


def test_a_check_that_comes_back_late_undoes_nothing(db, database_url):
    own = following(db, database_url)
    seen = own.loaded.version
    deleted, kept = add_car(db), add_car(db)
    earlier = check(db, seen)
    db.execute("DELETE FROM parsed_cars WHERE id = %s", [deleted])
    later = check(db, seen)
    for each in (later, earlier):
        assert asyncio.run(own.absorb(seen, each)).version == later.version
        assert indexed_ids(own) == [kept]


def test_changes_made_during_a_fold_are_in_the_folded_index(db, database_url, monkeypatch):
    monkeypatch.setattr(follower, "FOLD_FROM_ROWS", 1)
    dice, own, prepare_fold = random.Random(1), following(db, database_url), ColumnIndex.prepare_fold

    def catch_up():
        asyncio.run(own.absorb(own.loaded.version, check(db, own.loaded.version)))

    def overtaken(index):
        def fold(prepared=prepare_fold(index)):  # noqa: B008
            insert(db, [random_car(dice, status="active")])
            db.execute("DELETE FROM parsed_cars WHERE id < 4")
            catch_up()
            return prepared()

        return fold

    insert(db, [random_car(dice) for _ in range(30)])
    catch_up()
    monkeypatch.setattr(ColumnIndex, "prepare_fold", overtaken)
    asyncio.run(own.fold_if_due())
    assert indexed_ids(own) == [car["id"] for car in matching(db, {})]
    assert own.loaded.index.size - own.loaded.index.sorted_size == 1
