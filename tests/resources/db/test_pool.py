import asyncio

import pytest

from resources.db.pool import DatabaseUnavailable, ReadPool, WritePool
from tests.fixtures.cars import value

END_POOL = """SELECT count(pg_terminate_backend(pid, 5000)) FROM pg_stat_activity
WHERE datname = current_database() AND application_name = 'tazzz-api'"""


def test_a_statement_that_loses_its_connection_is_retried_on_a_new_one(db, database_url):
    async def survive():
        pool = ReadPool(database_url, 2)
        await pool.open()
        db.execute("SELECT pg_advisory_lock(1)")
        blocked = asyncio.create_task(pool.fetch("SELECT 1 FROM pg_advisory_xact_lock(1)", {}))
        while not value(db, "SELECT count(*) FROM pg_locks WHERE NOT granted AND locktype = 'advisory'"):
            await asyncio.sleep(0.01)
        await pool.fetch("SELECT 1", {})  # Its connection is kept at hand.
        assert value(db, END_POOL) == 2
        db.execute("SELECT pg_advisory_unlock(1)")
        try:
            return await blocked
        finally:
            await pool.close()

    assert asyncio.run(survive()) == [(1,)]


def test_a_write_to_a_read_only_database_is_an_outage(db, database_url):
    db.execute(f'ALTER DATABASE "{db.info.dbname}" SET default_transaction_read_only = on')

    async def write():
        pool = WritePool(database_url)
        pool.open()
        try:
            await pool.run(lambda conn: conn.execute("DELETE FROM rate_limits"))
        finally:
            pool.close()

    with pytest.raises(DatabaseUnavailable):
        asyncio.run(write())
