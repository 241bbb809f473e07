from types import SimpleNamespace

import pytest

from infra.benchmarks import news
from infra.benchmarks.scratch import Scratch
from infra.benchmarks.workload import Workload
from resources.errors import UsageError
from tests.fixtures.news import add_post, add_source


@pytest.mark.slow
def test_the_benchmark_runs_real_workers_and_finds_no_post_lost(database_url, tmp_path, monkeypatch):
    for name, value in {"WORKERS": 2, "FAULTS": ("kill",), "SMALL_TABLE_POSTS": 10}.items():
        monkeypatch.setattr(news, name, value)
    scratch = Scratch(tmp_path, Workload(cars=0, posts=600), conda_channel="conda-forge")
    scratch.database = SimpleNamespace(url=database_url)  # A server of its own would double the time.
    scratch.environment["TAZZZ_DATABASE_URL"] = database_url
    figures = news.news_queue(scratch)
    assert (figures["posts"], figures["lost_posts"], figures["posts_finished_twice"]) == (600, 0, 0)
    assert figures["posts_per_second"] > 0


def test_the_audit_notices_a_lost_post_and_one_finished_twice(db):
    source = add_source(db)
    once, twice, _lost = (add_post(db, source, "Linux") for _ in range(3))
    db.execute(news.QUERIES["record_finishes"])
    for post_id in (once, twice, twice):
        db.execute("UPDATE posts SET state = 'done', method = 'none', summary = 'x' WHERE id = %s", [post_id])
    assert db.execute(news.QUERIES["audit"]).fetchone() == (2, 1)


@pytest.mark.slow
def test_every_entry_of_the_labelled_feeds_is_judged(shared_data):
    figures = news.news_accuracy(shared_data / "news" / "feeds")
    for language, posts in (("russian", 30), ("english", 52), ("german", 100)):
        judged = sum(figures[f"{language}_{what}"] for what in ("right", "wrong", "undecided"))
        assert figures[f"{language}_posts"] == judged == posts


def test_a_folder_without_the_samples_is_refused(tmp_path):
    with pytest.raises(UsageError, match="lacks the sample feed"):
        news.news_accuracy(tmp_path)
