from datetime import UTC, datetime

import httpx
import pytest

from infra.demo.home import add_demo_sources, point_at_stand_ins
from infra.demo.standins.news import FEED_LENGTH, STORY_INTERVAL, news_sites
from infra.demo.standins.server import in_thread
from infra.demo.standins.sites import Stock
from resources.settings import Settings
from tests.fixtures.news import Newsroom


@pytest.mark.slow
def test_the_demos_sources_grow_and_survive_a_restart(db, database_url):
    room, now = Newsroom(db, database_url), datetime(2026, 5, 1, tzinfo=UTC)
    sites = news_sites(lambda: now)
    with in_thread(Stock(count=1), sites) as first, in_thread(Stock(count=1), sites) as second:
        point_at_stand_ins(db, Settings(), first.url)
        assert room.crawl().new == 3 * FEED_LENGTH + 17
        assert room.crawl().new == 0
        assert [each.status for each in first.requests("news")][3:] == [304] * 3

        now += 35 * STORY_INTERVAL
        assert room.crawl().new == 3 * FEED_LENGTH + 30
        for url, title in db.execute("SELECT DISTINCT ON (source_id) url, title FROM posts").fetchall():
            assert title in httpx.get(url, trust_env=False).text

        add_demo_sources(db, second.url)
        result = room.crawl()
        assert (result.new, result.fetched, len(second.requests())) == (0, 4, 4)
