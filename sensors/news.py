"""What starts the crawling and the classifying of news."""

import dagster as dg

from sensors.factory import Decision, LaunchPolicy, Tick, run_if, work_schedule, work_sensor
from tazzz_assets.news.assets import CrawlRequest, classify_news, crawl_news, fail_crawl_request
from tazzz_assets.news.classifying.posts import has_due_posts
from tazzz_assets.news.collecting.requests import has_crawled_within, waiting_request
from tazzz_assets.news.collecting.sources import list_sources

# Dagster copies a request's run key to this tag.
RUN_KEY_TAG = "dagster/run_key"
TICK_MINUTES = 5


@work_schedule(crawl_news, f"*/{TICK_MINUTES} * * * *")
def regular_news_crawl(tick: Tick) -> Decision:
    """Crawls at the tick nearest to TAZZZ_NEWS_CRAWL_MINUTES after the last crawl began."""
    minutes = tick.settings.news_crawl_minutes
    if not minutes:
        return "TAZZZ_NEWS_CRAWL_MINUTES is 0."
    if not any(source.is_due for source in list_sources(tick.conn)):
        return "There is no source to fetch."
    is_recent = has_crawled_within(tick.conn, (minutes - TICK_MINUTES / 2) * 60)
    return run_if(not is_recent, "The last crawl is recent.")


# The runs come first: one that ended before the row is read has answered the request, or never will.
@work_sensor(
    crawl_news,
    fail_crawl_request,
    every_seconds=5,
    policy=LaunchPolicy(max_backoff_seconds=30),
    checks_runs_first=True,
)
def crawl_is_requested(tick: Tick) -> Decision:
    """Starts the crawl that the operator's page has asked for."""
    request = waiting_request(tick.conn)
    if request is None:
        return "No crawl is requested."
    key = request.requested_at.strftime(f"{request.id}-%f")  # Ids repeat after a restore.
    if tick.instance.get_runs(dg.RunsFilter(tags={RUN_KEY_TAG: key}), limit=1):
        # The crawl is not tried again, since it was cancelled or might die in the same way.
        config = dg.RunConfig(ops={"write_crawl_failure": CrawlRequest(request_id=request.id)})
        return dg.RunRequest(job_name=fail_crawl_request.name, run_config=config)
    return dg.RunRequest(job_name=crawl_news.name, run_key=key)


@work_sensor(
    classify_news,
    every_seconds=15,
    policy=LaunchPolicy(max_backoff_seconds=900, pauses_after_cancel=True, waits_for=[crawl_news.name]),
)
def posts_are_queued(tick: Tick) -> Decision:
    """Classifies what a command has queued, a crawl has left, or a dead worker has dropped."""
    return run_if(
        has_due_posts(tick.conn), "No post is due, or those that are wait for a model that is down."
    )
