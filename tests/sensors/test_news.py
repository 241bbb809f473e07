import dagster as dg
import pytest

from resources.errors import UsageError
from tazzz_assets.news.assets import news_posts
from tazzz_assets.news.collecting.requests import latest_crawls, request_crawl
from tests.fixtures.cars import value
from tests.fixtures.news import add_post, add_source, news_settings, read_posts, rss
from tests.fixtures.servers import Answer, refusing_host

pytestmark = pytest.mark.slow

Status = dg.DagsterRunStatus
ONE_WORKER = {"workers": 1}


def set_settings(dagster, **changes):
    dagster.settings = dagster.settings.model_copy(update=changes)


def failed_checks(result):
    return {each.check_name for each in result.get_asset_check_evaluations() if not each.passed}


def test_a_request_becomes_one_run_that_crawls_and_classifies(dagster, db, server, other_server):
    server.answer_in_turn(Answer(rss("Linux 7 is out", "Лучшие игры года")))
    other_server.answer_in_turn(Answer(status=404))
    add_source(db, url=f"{server.url}/feed")
    add_source(db, "gone", url=f"http://me:hush@{other_server.host}/feed")
    assert not dagster.tick("crawl_is_requested").run_requests
    request_crawl(db)
    (asked,) = dagster.tick("crawl_is_requested").run_requests
    assert dagster.tick("crawl_is_requested").run_requests[0].run_key == asked.run_key

    result = dagster.run("crawl_news", classified_posts=ONE_WORKER)
    assert sorted(read_posts(db, "direction, state")) == [("games", "done"), ("tech", "done")]
    (crawl,) = latest_crawls(db, 5)
    assert (crawl.state, crawl.run_id) == ("finished", result.run_id)
    assert (crawl.new_posts, crawl.fetched_sources, crawl.failed_sources, crawl.processed_posts) == (
        2,
        1,
        1,
        2,
    )
    rows = [
        each.materialization.metadata["dagster/row_count"].value
        for each in result.get_asset_materialization_events()
    ]
    assert rows == [2, 2, 2]
    assert failed_checks(result) == {"every_fetch_succeeded"}
    assert "hush" not in str(result.all_events)
    assert not dagster.tick("crawl_is_requested").run_requests
    assert not dagster.tick("posts_are_queued").run_requests


def test_a_request_waits_for_a_queued_run_and_ends_if_its_own_run_never_begins(dagster, db):
    scheduled = dagster.add_run("crawl_news", Status.NOT_STARTED)
    request_crawl(db)
    assert not dagster.tick("crawl_is_requested").run_requests
    dagster.instance.delete_run(scheduled)
    (asked,) = dagster.tick("crawl_is_requested").run_requests
    dagster.instance.add_run_tags(
        dagster.add_run("crawl_news", Status.FAILURE), {"dagster/run_key": asked.run_key}
    )
    (closing,) = dagster.tick("crawl_is_requested").run_requests
    assert latest_crawls(db, 1)[0].state == "requested", "the run closes it, not the tick"
    config = closing.run_config["ops"]["write_crawl_failure"]["config"]
    dagster.run(closing.job_name, write_crawl_failure={"request_id": config["request_id"] + 1})
    assert latest_crawls(db, 1)[0].state == "requested"
    dagster.run(closing.job_name, write_crawl_failure=config)
    assert not dagster.tick("crawl_is_requested").run_requests
    assert "before it began" in latest_crawls(db, 1)[0].error
    assert request_crawl(db)
    assert dagster.tick("crawl_is_requested").run_requests[0].run_key != asked.run_key


def test_a_run_that_fails_or_only_crawls_closes_its_row(dagster, db, tmp_path):
    job = dagster.definitions.resolve_job_def("crawl_news")
    job.execute_in_process(instance=dagster.instance, asset_selection=[news_posts.key])
    assert latest_crawls(db, 1)[0].state == "finished"
    (tmp_path / "rules.toml").write_text("not toml")
    set_settings(dagster, news_rules_file=tmp_path / "rules.toml")
    with pytest.raises(UsageError):
        dagster.run("crawl_news")
    assert "rules.toml" in latest_crawls(db, 1)[0].error
    assert request_crawl(db)


def test_the_schedule_crawls_only_when_there_is_something_to_fetch(dagster, db):
    assert not dagster.scheduled_runs("regular_news_crawl")
    add_source(db, "dead", status="dead")
    assert not dagster.scheduled_runs("regular_news_crawl")
    add_source(db)
    assert len(dagster.scheduled_runs("regular_news_crawl")) == 1
    db.execute("INSERT INTO news_crawls (started_at, finished_at) VALUES (now() - interval '10 min', now())")
    assert not dagster.scheduled_runs("regular_news_crawl")
    set_settings(dagster, news_crawl_minutes=0)
    assert not dagster.scheduled_runs("regular_news_crawl")
    set_settings(dagster, news_crawl_minutes=10)
    assert dagster.scheduled_runs("regular_news_crawl")
    dagster.add_run("crawl_news", Status.STARTED)
    assert not dagster.scheduled_runs("regular_news_crawl")


def test_the_queue_starts_one_run_and_an_outage_no_more(dagster, db):
    source = add_source(db)
    add_post(db, source, "Nothing that a keyword knows")
    for job_name in ("crawl_news", "classify_news"):
        run_id = dagster.add_run(job_name, Status.STARTED)
        assert not dagster.tick("posts_are_queued").run_requests
        dagster.instance.delete_run(run_id)
    assert len(dagster.tick("posts_are_queued").run_requests) == 1
    with refusing_host() as host:
        model = news_settings(f"http://{host}")
        set_settings(dagster, llm_base_url=model.llm_base_url, llm_model=model.llm_model)
        result = dagster.run("classify_news", classified_posts=ONE_WORKER)
    assert failed_checks(result) == {"no_model_outage"}
    assert read_posts(db, "state") == [("pending",)]
    db.execute("UPDATE rate_limits SET resting_until = resting_until - interval '5 minutes'")
    assert not dagster.tick("posts_are_queued").run_requests
    add_post(db, source, "Linux")
    assert dagster.tick("posts_are_queued").run_requests


def test_a_crawl_leaves_a_long_queue_to_the_sensor(dagster, db, monkeypatch):
    monkeypatch.setattr("tazzz_assets.news.assets.MAX_SECONDS_AFTER_CRAWL", 0)
    db.execute(
        "INSERT INTO posts (source_id, identity) SELECT %s, generate_series(1, 150)",
        [add_source(db, status="dead")],
    )
    assert failed_checks(dagster.run("crawl_news", classified_posts=ONE_WORKER)) == {"none_is_dead"}
    done = value(db, "SELECT count(*) FROM posts WHERE state = 'done'")
    assert (latest_crawls(db, 1)[0].state, latest_crawls(db, 1)[0].processed_posts) == ("finished", done)
    assert done < 150
    assert dagster.tick("posts_are_queued").run_requests
