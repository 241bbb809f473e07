"""Checks whether the proxy pool, the memory and the connections can carry so many searches at once."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from infra.processes.connection_budget import connection_budget
from resources.capacity import Capacity, measure_capacity
from resources.db.connections import Connection
from resources.db.queries import fetch_value
from resources.settings import Settings
from resources.settings.platforms import DispatchMode
from resources.settings.search import LEGACY_SLOTS
from tazzz_assets.operations.monitoring import faults
from tazzz_assets.search.fetching.proxies import check_proxies
from tazzz_assets.search.fetching.state import PlatformAvailability, live_platforms, platform_states

MAX_SEARCHES = 100_000


class PreflightCheck(Struct):
    name: str
    is_ok: bool
    needed: int
    available: int | None  # None means no limit.
    detail: str


class Preflight(Struct):
    searches: int
    is_ok: bool
    checks: list[PreflightCheck]
    notes: list[str]  # These would slow or queue the searches, but not fail them.


def check_this_machine(conn: Connection, settings: Settings, searches: int) -> Preflight:
    """Checks the worst case, in which each search asks every enabled platform."""
    capacity = measure_capacity(settings)
    connections_needed = sum(connection_budget(settings).values())
    connections_allowed = fetch_value(conn, faults.QUERIES["connection_limit"])
    enabled = [each for each in platform_states(conn) if each.is_enabled]
    platforms = [each.platform for each in enabled] or live_platforms()
    connections = PreflightCheck(
        "connections",
        connections_needed <= connections_allowed,
        connections_needed,
        connections_allowed,
        f"tazzz may open {connections_needed}, however many searches run; the database allows "
        f"{connections_allowed}",
    )
    checks = [
        _check_pool(conn, settings, searches, len(platforms)),
        _check_memory(capacity, searches, settings.search_weight_mb(platforms)),
        connections,
    ]
    notes = list(_notes(settings, searches, enabled))
    return Preflight(searches, all(each.is_ok for each in checks), checks, notes)


def _check_pool(conn: Connection, settings: Settings, searches: int, platforms: int) -> PreflightCheck:
    needed = searches * platforms
    if not settings.proxies:
        return PreflightCheck("pool", True, needed, None, "no proxy is set, so requests go direct")
    health = check_proxies(conn, settings)
    healthy = sum(each.is_healthy for each in health)
    slots = healthy * settings.proxy_max_concurrent
    detail = (
        f"{needed:,} requests at once, one for each search and platform; {healthy} of {len(health)} proxies "
        f"are healthy and carry {slots:,}"
    )
    return PreflightCheck("pool", needed <= slots, needed, slots, detail)


def _check_memory(capacity: Capacity, searches: int, weight_mb: int) -> PreflightCheck:
    needed_mb = searches * weight_mb
    detail = (
        f"{needed_mb:,} MB at {weight_mb} MB a search; the budget is {capacity.budget_mb:,} MB, and "
        f"{capacity.headroom_mb:,} MB can be taken now, so {capacity.room_mb() // weight_mb:,} fit"
    )
    return PreflightCheck("memory", needed_mb <= capacity.room_mb(), needed_mb, capacity.room_mb(), detail)


def _notes(settings: Settings, searches: int, enabled: Sequence[PlatformAvailability]) -> Iterator[str]:
    if not enabled:
        yield "No platform is enabled, so this is for all of them."
    if 0 < settings.max_concurrent_searches < searches:
        yield f"MAX_CONCURRENT_SEARCHES lets {settings.max_concurrent_searches} run; the rest would queue."
    legacy = [
        each.platform for each in enabled if settings.dispatch_mode(each.platform) is DispatchMode.LEGACY
    ]
    if legacy and searches > LEGACY_SLOTS:
        yield f"In legacy mode ({', '.join(legacy)}), {LEGACY_SLOTS} searches run at once."
    for state in enabled:
        if state.reason:
            yield state.suspension
        elif (seconds := (searches - 1) / state.rate(settings)) > 1:
            yield f"At {state.platform}'s rate, the last search would start after {seconds:.1f} s."
