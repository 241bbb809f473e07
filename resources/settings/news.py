"""Collecting news."""

from pathlib import Path

from pydantic import Field, HttpUrl

from resources.settings.part import SettingsPart


class NewsSettings(SettingsPart):
    news_crawl_threads: int = Field(default=8, ge=1, le=64)
    news_host_connections: int = Field(default=2, ge=1, le=16)
    news_host_requests_per_second: float = Field(default=2, ge=0.1)
    news_source_max_mb: int = Field(default=10, ge=1, le=50)
    news_source_timeout_seconds: float = Field(default=20, gt=0, le=300)
    news_source_parse_seconds: float = Field(default=8, gt=0, le=600)
    news_backoff_seconds: float = Field(default=60, ge=0, le=3600)
    news_dead_after_failures: int = Field(default=10, ge=1, le=1000)
    # An address may hold a password.
    news_telegram_base_url: HttpUrl = Field(default=HttpUrl("https://t.me"), repr=False)
    # At least the newest page and one more, or a gap would never close.
    news_telegram_max_pages: int = Field(default=10, ge=2, le=1000)


class NewsWorkSettings(SettingsPart):
    news_rules_file: Path | None = None
    news_lease_seconds: float = Field(default=30, ge=1, le=3600)
    news_fetch_articles: bool = True
    news_articles_per_second: float = Field(default=2, ge=0.1)
    news_article_max_mb: int = Field(default=5, ge=1, le=20)
    news_article_timeout_seconds: float = Field(default=20, gt=0, le=300)
