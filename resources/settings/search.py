"""What a visitor may ask of live search, and what it rechecks by itself."""

from ipaddress import ip_network

from pydantic import Field, field_validator

from resources.settings.part import SettingsPart


class SearchSettings(SettingsPart):
    searches_per_client: int = Field(default=3, ge=0)  # 0: no limit.
    search_stored_results: int = Field(default=30, ge=0, le=100)
    # Live ones, shared equally between the platforms of a search.
    search_max_results: int = Field(default=120, ge=1, le=1000)
    search_max_seconds: float = Field(default=180, gt=0, le=3600)
    search_max_wait_seconds: float = Field(default=300, gt=0, le=86_400)
    search_max_queued: int = Field(default=200, ge=1, le=10_000)
    # Of one API worker, over both transports.
    search_max_streams: int = Field(default=500, ge=1, le=100_000)
    keep_search_events_days: int = Field(default=1, ge=1, le=36_500)
    keep_searches_days: int = Field(default=90, ge=1, le=36_500)
    recheck_after_hours: float = Field(default=72, ge=1, le=87_600)
    # Of each platform. 0: only missing adverts are asked for again.
    recheck_cars_per_run: int = Field(default=300, ge=0, le=5000)
    # From an advert's 404 to the recheck that may confirm it.
    recheck_confirm_after_minutes: float = Field(default=30, ge=0, le=43_200)
    recheck_max_retired_per_run: int = Field(default=100, ge=1, le=5000)  # Of each platform.
    # Addresses or networks, separated by commas, whose X-Forwarded-For is believed.
    trusted_proxies: str = ""

    @field_validator("trusted_proxies")
    @classmethod
    def _require_networks(cls, text: str) -> str:
        """Uvicorn would take a mistyped network for a literal that no peer has, without a word."""
        return ",".join(str(ip_network(each)) for each in text.replace(",", " ").split())
