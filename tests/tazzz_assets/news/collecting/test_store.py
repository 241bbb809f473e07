from datetime import UTC, datetime

from resources.db.batches import UNTHROTTLED, BatchRunner
from tazzz_assets.news.collecting.sources import remove_source
from tazzz_assets.news.collecting.store import count_old_posts, prune_posts
from tests.fixtures.news import Newsroom, channel, rss
from tests.fixtures.servers import Answer


def test_old_posts_are_pruned_and_not_collected_again(db, database_url, server, other_server):
    room, runner, post_ids = Newsroom(db, database_url), BatchRunner(db, UNTHROTTLED), [1, 2]
    old = {"guid": "old", "title": "old", "pubDate": "Mon, 01 Jun 2020 10:00:00 GMT"}
    server.answer_in_turn(Answer(rss("undated", old)), Answer(rss("next", "undated", old)))
    other_server.answer = channel(post_ids)
    room.add(f"{server.url}/feed"), room.add(f"{other_server.url}/s/name")
    assert room.crawl().new == 4

    new_year = datetime(2021, 1, 1, tzinfo=UTC)
    assert (count_old_posts(db, new_year), prune_posts(runner, new_year)) == (1, 1)
    assert sorted(room.titles()) == ["1", "2", "undated"]
    assert prune_posts(runner, datetime.now(UTC)) == 3
    post_ids.append(3)
    room.crawl()
    assert sorted(room.titles()) == ["3", "next"]

    remove_source(db, room.source("feed"))
    assert db.execute("SELECT identity FROM pruned_posts ORDER BY 1").fetchall() == [("1",), ("2",)]
