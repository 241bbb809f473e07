"""Live search, rechecks and memory."""

from ipaddress import ip_network

from pydantic import Field, field_validator

from resources.settings.part import SettingsPart

# So many searches run at once in `legacy` mode.
LEGACY_SLOTS = 5


class SearchSettings(SettingsPart):
    global_detail_pool: bool = Field(default=True, alias="GLOBAL_DETAIL_POOL")
    """Whether a search may use more of the detail workers than its own share."""
    max_concurrent_searches: int = Field(default=0, ge=0, alias="MAX_CONCURRENT_SEARCHES")
    """How many searches run at once; with 0, only memory limits them."""
    detail_workers: int = Field(default=2, ge=1, le=16)
    """How many processes fetch details in each search worker; each can use one core."""
    detail_threads: int = Field(default=20, ge=1, le=100)
    """How many cars of each platform a detail worker fetches at once."""
    detail_fresh_minutes: float = Field(default=360, ge=0, le=43_200)
    """How long a car's details, or the news that it is gone, are trusted."""
    search_max_pages: int = Field(default=5, ge=1, le=50)
    """How many pages of each platform a search reads; each make or model gets its first page regardless."""
    searches_per_client: int = Field(default=3, ge=0)
    """How many searches a client may have queued or running; 0 is no limit."""
    search_stored_results: int = Field(default=30, ge=0, le=100)
    """How many stored cars a search starts with."""
    search_max_results: int = Field(default=120, ge=1, le=1000)
    """How many live cars a search takes, split equally between its platforms."""
    search_max_seconds: float = Field(default=180, gt=0, le=3600)
    """How long a search runs before it ends with what it has."""
    search_max_queued: int = Field(default=200, ge=1, le=10_000)
    """How many visitors' searches may wait before the API answers 503."""
    search_max_streams: int = Field(default=500, ge=1, le=100_000)
    """How many event streams and Socket.IO subscriptions one API worker serves."""
    keep_searches_days: int = Field(default=90, ge=1, le=36_500)
    """How long a search's row and timings are kept."""
    recheck_after_hours: float = Field(default=72, ge=1, le=87_600)
    """How long a car goes unseen before it is rechecked; in effect at least TAZZZ_DETAIL_FRESH_MINUTES."""
    recheck_cars_per_run: int = Field(default=300, ge=0, le=5000)
    """How many cars of each platform a run rechecks; with 0, it only confirms missing adverts."""
    recheck_confirm_after_minutes: float = Field(default=30, ge=0, le=43_200)
    """How long after an advert's first 404 a run may confirm that it is gone."""
    recheck_max_retired_per_run: int = Field(default=100, ge=1, le=5000)
    """How many cars of each platform a run may retire."""
    memory_reserve_mb: int | None = Field(default=None, ge=0)
    """The memory kept for everything but searches; unset, it is 2,048, or half the total if that is less."""
    min_available_memory_mb: int = Field(default=256, ge=0)
    """No search is admitted that would leave less memory available."""
    wanted_searches: int = Field(default=12, ge=0)
    """The capacity check warns when fewer searches fit in memory."""
    own_compose_projects: str = "tazzz"
    """The Compose projects, separated by commas, that `host evict` never moves away."""
    trusted_proxies: str = ""
    """The addresses or networks, separated by commas, whose X-Forwarded-For is believed."""

    @field_validator("trusted_proxies")
    @classmethod
    def _require_networks(cls, text: str) -> str:
        """Refuses a mistyped network, which Uvicorn would silently take for a name that no peer has."""
        return ",".join(str(ip_network(each)) for each in text.replace(",", " ").split())
