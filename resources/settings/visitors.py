"""Visitors' tokens and limits."""

from pydantic import Field

from resources.settings.part import SettingsPart

# RFC 7518 wants an HS256 key to be as long as the hash.
MIN_JWT_KEY_CHARS = 32


class VisitorSettings(SettingsPart):
    jwt_key: str | None = Field(default=None, min_length=MIN_JWT_KEY_CHARS, repr=False)
    jwt_issuer: str = "tazzz"
    jwt_audience: str | None = None
    jwt_user_claim: str = "sub"
    max_favorites: int = Field(default=1000, ge=1)
    max_viewed_cars: int = Field(default=200, ge=1)
    max_own_listings: int = Field(default=50, ge=1)


MAX_REQUESTS_PER_MINUTE = 1_000_000


class DeveloperSettings(SettingsPart):
    developer_requests_per_minute: int = Field(default=6000, ge=1, le=MAX_REQUESTS_PER_MINUTE)
    keep_changes_days: int = Field(default=14, ge=1, le=36_500)
    max_alerts: int = Field(default=20, ge=1, le=1000)
