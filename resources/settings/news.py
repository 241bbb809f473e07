"""Settings of the news crawler."""

from pathlib import Path

from pydantic import Field, HttpUrl

from resources.settings.part import SettingsPart


class NewsSettings(SettingsPart):
    """Collecting news."""

    news_host_requests_per_second: float = Field(default=2, ge=0.1)
    """The most requests a second for feeds and channels at one host, across all processes."""
    news_telegram_base_url: HttpUrl = Field(default=HttpUrl("https://t.me"), repr=False)
    """Where `t.me` sources are fetched from. The address may hold a password."""


class NewsWorkSettings(SettingsPart):
    """Classifying news."""

    news_rules_file: Path | None = None
    """The file of directions, source rules and keywords. Unset: the home's `news-rules.toml`, or defaults."""
    news_lease_seconds: float = Field(default=30, ge=1, le=3600)
    """How long the posts of a worker that died stay claimed."""
    news_fetch_articles: bool = True
    """Whether the article behind a feed's summary is fetched. If not, the summary is classified."""
    news_articles_per_second: float = Field(default=2, ge=0.1)
    """The most requests a second for articles at one host, across all processes."""
