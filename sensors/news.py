"""What starts the crawling and the classifying of news."""

import dagster as dg

from resources.dagster import Database, ProductSettings
from sensors.runs import rest_after_cancelling, rest_after_failures, unfinished_runs
from tazzz_assets.news.collecting.sources import list_sources
from tazzz_assets.news.jobs import classify_news, crawl_news
from tazzz_assets.news.processing.posts import has_due_posts
from tazzz_assets.news.requests import give_up_request, has_crawled_within, waiting_request

REQUEST_TAG = "tazzz/crawl_request"
TICK_MINUTES = 5
MAX_REST_SECONDS = 900
CRAWLING = dg.SkipReason("A crawl is under way.")


@dg.schedule(
    job=crawl_news, cron_schedule=f"*/{TICK_MINUTES} * * * *", default_status=dg.DefaultScheduleStatus.RUNNING
)
def regular_news_crawl(
    context: dg.ScheduleEvaluationContext, database: Database, settings: ProductSettings
) -> dg.RunRequest | dg.SkipReason:
    """Crawls at the tick nearest to TAZZZ_NEWS_CRAWL_MINUTES after the last crawl began."""
    if not settings.news_crawl_minutes:
        return dg.SkipReason("TAZZZ_NEWS_CRAWL_MINUTES is 0.")
    if not any(source.is_due for source in list_sources(database)):
        return dg.SkipReason("There is no source to fetch.")
    if has_crawled_within(database, (settings.news_crawl_minutes - TICK_MINUTES / 2) * 60):
        return dg.SkipReason("The last crawl is recent.")
    return CRAWLING if unfinished_runs(context.instance, crawl_news.name) else dg.RunRequest()


@dg.sensor(job=crawl_news, minimum_interval_seconds=5, default_status=dg.DefaultSensorStatus.RUNNING)
def crawl_is_requested(
    context: dg.SensorEvaluationContext, database: Database
) -> dg.RunRequest | dg.SkipReason:
    """Starts the crawl that the operator's page has asked for."""
    # In this order: a run that ended before the row is read has answered the request, or never will.
    if unfinished_runs(context.instance, crawl_news.name):
        return CRAWLING
    request = waiting_request(database)
    if request is None:
        return dg.SkipReason("No crawl is requested.")
    key = request.requested_at.strftime(f"{request.id}-%f")  # Ids repeat after a restore.
    if context.instance.get_runs(dg.RunsFilter(tags={REQUEST_TAG: key}), limit=1):
        give_up_request(database, request, "The run failed or was cancelled before it began to crawl.")
        return dg.SkipReason("The requested run ended before it began to crawl.")
    return dg.RunRequest(run_key=key, tags={REQUEST_TAG: key})


@dg.sensor(job=classify_news, minimum_interval_seconds=15, default_status=dg.DefaultSensorStatus.RUNNING)
def posts_are_queued(
    context: dg.SensorEvaluationContext, database: Database
) -> dg.RunRequest | dg.SkipReason:
    """Classifies what a command has queued, a crawl has left, or a dead worker has dropped."""
    if not has_due_posts(database):
        return dg.SkipReason("No post is due, or those that are wait for a model that is down.")
    if any(unfinished_runs(context.instance, job.name) for job in (crawl_news, classify_news)):
        return dg.SkipReason("A run that classifies is under way.")
    return (
        rest_after_cancelling(context.instance, classify_news.name, MAX_REST_SECONDS)
        or rest_after_failures(context.instance, classify_news.name, MAX_REST_SECONDS)
        or dg.RunRequest()
    )
