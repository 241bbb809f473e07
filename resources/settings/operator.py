"""The operator's login, and the runs that the operator's page shows."""

from pydantic import Field

from resources.settings.part import SettingsPart


class OperatorSettings(SettingsPart):
    operator_password: str | None = Field(default=None, min_length=1, repr=False)
    news_crawl_minutes: int = Field(default=15, ge=0, le=10_080)  # 0 turns the schedule off.
