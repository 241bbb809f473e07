from tazzz_assets.news.collecting.requests import KEPT_CRAWLS, begin_crawl, latest_crawls
from tazzz_assets.news.reading import QUERIES, Count, count_queue
from tests.fixtures.database import scans
from tests.fixtures.news import add_source

FILL = """
INSERT INTO posts (source_id, identity, state, due_at)
SELECT %(source)s, %(state)s || n, %(state)s, CASE WHEN %(state)s IN ('waiting', 'processing') THEN now() END
FROM generate_series(1, %(count)s) AS n
"""


def test_counts_are_exact_up_to_a_cap_and_read_no_further(db):
    source = add_source(db)
    for state, count in {"pending": 6000, "waiting": 4, "processing": 3, "done": 9000, "parked": 2}.items():
        db.execute(FILL, {"source": source, "state": state, "count": count})
    assert count_queue(db) == (Count(6004), Count(3), Count(9000), Count(2))
    db.execute("ANALYZE posts")
    assert count_queue(db, cap=100) == (Count(6004, True), Count(3), Count(9000, True), Count(2))
    read = scans(db, (QUERIES["count_posts"].as_string(), {"cap": 100}))
    assert max(rows for _, _, rows in read) == 100, read


def test_only_the_latest_crawls_are_kept(db):
    db.execute("INSERT INTO news_crawls (finished_at) SELECT now() FROM generate_series(1, 150)")
    begin_crawl(db, "newest")
    crawls = latest_crawls(db, 1000)
    assert (len(crawls), crawls[0].run_id) == (KEPT_CRAWLS, "newest")
