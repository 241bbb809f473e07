"""The platforms as the operator sees them. Nothing here holds a secret."""

from datetime import datetime

from msgspec import Struct

from resources.db.connections import Connection
from resources.http import host_of, parse_url
from resources.settings import Settings
from tazzz_assets.search.platforms.state import PlatformState, live_platforms, platform_states, protocol_of


class PlatformSummary(Struct):
    platform: str
    status: str  # off, on or suspended.
    hosts: list[str]  # Without the path, where a relay may keep its key.
    is_real_site: bool
    requests_per_second: float
    reason: str | None
    suspended_until: datetime | None


def summarise_platforms(conn: Connection, settings: Settings) -> list[PlatformSummary]:
    return [_summary(state, settings) for state in platform_states(conn)]


def _summary(state: PlatformState, settings: Settings) -> PlatformSummary:
    address = state.address(settings)
    urls = [address] if address else protocol_of(state.platform).base_urls.values()
    hosts = list(dict.fromkeys(host_of(parse_url(url)) for url in urls))
    rate = state.rate(settings)
    return PlatformSummary(
        state.platform, state.status, hosts, not address, rate, state.reason, state.suspended_until
    )


def stray_settings(settings: Settings) -> list[str]:
    """Such as TAZZZ_ENKAR_BASE_URL, whose misspelling would send requests to the real site."""
    strays = (each.platform for each in settings.platform_access if each.platform not in live_platforms())
    return [f"TAZZZ_{name.upper()}_…" for name in strays]
