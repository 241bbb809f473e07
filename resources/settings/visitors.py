"""Visitors and developers."""

from pydantic import Field

from resources.settings.part import SettingsPart

# RFC 7518 wants an HS256 key to be as long as the hash.
MIN_JWT_KEY_CHARS = 32
MAX_REQUESTS_PER_MINUTE = 1_000_000


class VisitorSettings(SettingsPart):
    jwt_key: str | None = Field(default=None, min_length=MIN_JWT_KEY_CHARS, repr=False)
    """The HS256 key of visitors' tokens, 32 characters or more. Unset: it is generated in the home."""
    jwt_issuer: str = "tazzz"
    """The `iss` that a visitor's token must have."""
    jwt_audience: str | None = None
    """The `aud` that a visitor's token must have. Unset: a token that has one is refused."""
    jwt_user_claim: str = "sub"
    """The claim of a token that names the visitor."""
    max_own_listings: int = Field(default=50, ge=1)
    """The most listings of one visitor, in any state; one more gets a 409."""
    developer_requests_per_minute: int = Field(default=6000, ge=1, le=MAX_REQUESTS_PER_MINUTE)
    """The rate limit of each developer key that has none of its own."""
    keep_changes_days: int = Field(default=14, ge=1, le=36_500)
    """How long the log of changes is kept, and so how far behind a developer's cursor may fall."""
