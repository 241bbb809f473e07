"""Classifying news."""

from pathlib import Path

from pydantic import Field

from resources.settings.part import SettingsPart


class NewsWorkSettings(SettingsPart):
    news_rules_file: Path | None = None
    news_lease_seconds: float = Field(default=30, ge=1, le=3600)
    news_fetch_articles: bool = True
    news_articles_per_second: float = Field(default=2, ge=0.1)
    news_article_max_mb: int = Field(default=5, ge=1, le=20)
    news_article_timeout_seconds: float = Field(default=20, gt=0, le=300)
