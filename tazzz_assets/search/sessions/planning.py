"""Which platforms a new search asks, and how."""

from collections.abc import Sequence

from resources.db.connections import Connection
from resources.settings import Settings
from tazzz_assets.catalog.query import CarFilter
from tazzz_assets.platforms.registry import REGISTRY
from tazzz_assets.search.platforms.state import searchable_platforms, suspended_platforms
from tazzz_assets.search.sessions.creation import NewSession, PlatformPlan, create_session
from tazzz_assets.search.sessions.model import Origin, PlatformState


def open_search(
    conn: Connection,
    settings: Settings,
    filters: CarFilter,
    *,
    origin: Origin = Origin.VISITOR,
    client: str | None = None,
    max_results: int | None = None,
    stored_ids: Sequence[int] | None = None,
) -> NewSession:
    """Asks `filters.platform`, or without it every platform that is on."""
    plans = plan_platforms(conn, settings, filters)
    return create_session(
        conn,
        settings,
        filters,
        plans,
        origin=origin,
        client=client,
        max_results=max_results,
        stored_ids=stored_ids,
    )


def plan_platforms(conn: Connection, settings: Settings, filters: CarFilter) -> list[PlatformPlan]:
    enabled = searchable_platforms(conn)
    suspensions = {each.platform: each.reason for each in suspended_platforms(conn)}

    def standing(platform: str) -> tuple[PlatformState, str | None]:
        if REGISTRY.get(platform).protocol is None:
            return PlatformState.OFF, "It has stored cars only."
        if platform not in enabled:
            return PlatformState.OFF, "Live search is turned off for it."
        if platform in suspensions:
            return PlatformState.SUSPENDED, suspensions[platform]
        return PlatformState.WAITING, None

    platforms = dict.fromkeys(filters.platform or enabled)
    return [PlatformPlan(each, settings.dispatch_mode(each), *standing(each)) for each in platforms]
