import asyncio

import pytest

from resources.db.pool import DatabaseUnavailable
from resources.db.write_pool import WritePool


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
