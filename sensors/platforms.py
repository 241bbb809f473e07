"""The proxies' periodic check."""

import dagster as dg

from resources.dagster import Database, ProductSettings
from tazzz_assets.search.platforms.jobs import switch_platform
from tazzz_assets.search.platforms.proxy_health import check_proxies
from tazzz_assets.search.platforms.state import searchable_platforms

# Definitions are not looked for in a capability's subpackages.
JOBS = [switch_platform]


@dg.sensor(minimum_interval_seconds=60, default_status=dg.DefaultSensorStatus.RUNNING)
def proxies_are_healthy(database: Database, settings: ProductSettings) -> dg.SkipReason:
    """Checks the proxies in the tick itself: a run would cost more than the check."""
    if not settings.proxies or not searchable_platforms(database):
        return dg.SkipReason("No proxy is set, or no platform is enabled.")
    health = check_proxies(database, settings)
    return dg.SkipReason(f"Healthy proxies: {sum(each.is_healthy for each in health)} of {len(health)}.")
