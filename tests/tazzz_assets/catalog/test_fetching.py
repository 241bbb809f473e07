import asyncio

from resources.db.pool import ReadPool
from resources.settings.rollout import ProjectionMode
from tazzz_assets.cards.read.overlays import Reader
from tazzz_assets.catalog.changes import read_version
from tazzz_assets.catalog.serving import PageFetcher
from tests.fixtures.cars import save_many
from tests.fixtures.market import add_visitor_rows

IS_FAVORITE = 7


def test_pages_picked_together_share_a_statement_but_never_another_visitors_overlays(db, database_url):
    save_many(db, 4)
    add_visitor_rows(db, "visitor_favorites", 2, visitors=1)
    seen = read_version(db)

    async def fetch_together():
        pool = ReadPool(database_url, 2)
        await pool.open()
        fetcher = PageFetcher(pool, ProjectionMode.ON)
        asked = [([4], Reader()), ([3, 2, 9], Reader()), ([2, 1], Reader()), ([2], Reader("1"))]
        cancelled, *tasks = [asyncio.create_task(fetcher.fetch(*each, seen)) for each in asked]
        await asyncio.sleep(0)
        assert pool.waiting_count == 4
        cancelled.cancel()
        fetched = await asyncio.gather(*tasks)
        assert pool.waiting_count == 0
        await pool.close()
        return fetched

    fetched = asyncio.run(fetch_together())
    assert [[(row[0], row[IS_FAVORITE]) for row in rows] for rows, _ in fetched] == [
        [(3, False), (2, False)],
        [(2, False), (1, False)],
        [(2, True)],
    ]
    first, second, visitors = (check for _, check in fetched)
    assert first is second is not visitors
