"""Crawling the news, and working off their queue."""

import dagster as dg

from resources.dagster import KIND_TAG
from tazzz_assets.news.assets import classified_posts, news_posts, news_sources

crawl_news = dg.define_asset_job(
    "crawl_news",
    [news_sources, news_posts, classified_posts],
    description="Fetches the news sources, then classifies what is new. The operator's page starts this.",
    run_tags={KIND_TAG: "news_crawl"},
)

classify_news = dg.define_asset_job(
    "classify_news",
    [classified_posts],
    description="Works off the queue of posts, as `tazzz news work` does.",
    run_tags={KIND_TAG: "news_work"},
)
