"""The developer API, the log of changes and visitors' alerts."""

from pydantic import Field

from resources.settings.part import SettingsPart

MAX_REQUESTS_PER_MINUTE = 1_000_000


class DeveloperSettings(SettingsPart):
    developer_requests_per_minute: int = Field(default=6000, ge=1, le=MAX_REQUESTS_PER_MINUTE)
    keep_changes_days: int = Field(default=14, ge=1, le=36_500)
    max_alerts: int = Field(default=20, ge=1, le=1000)
