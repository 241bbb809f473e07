"""Creates a search: its platforms, its limits, its secret id, and the stored cars that it starts with."""

import secrets
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

import msgspec

from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_value, fetch_values, load_queries
from resources.settings import Settings
from tazzz_assets.catalog.pages import scan_ids_statement
from tazzz_assets.catalog.query import CarFilter, PageQuery, given_filters, page_of
from tazzz_assets.platforms.registry import REGISTRY
from tazzz_assets.search.fetching.state import searchable_platforms, suspended_platforms
from tazzz_assets.search.sessions.model import (
    PRIORITIES,
    CardEvent,
    ManifestEvent,
    Origin,
    PlatformState,
    Stage,
)
from tazzz_assets.search.sessions.store import SessionChange, read_session, stored_reason
from tazzz_assets.vehicles.store import follow_table

QUERIES = load_queries(__file__)
# A search that has waited this long in the queue fails.
MAX_WAIT_SECONDS = 300


class TooManySearches(Exception):
    pass


class QueueFull(Exception):
    pass


class PlatformPlan(NamedTuple):
    platform: str
    dispatch_mode: str = "fanout"
    state: PlatformState = PlatformState.WAITING  # OFF and SUSPENDED come with a reason.
    reason: str | None = None


class NewSession(NamedTuple):
    id: int
    key: str  # The API takes this id. Only its hash is stored.


def key_hash(key: str) -> bytes:
    return sha256(key.encode(errors="replace")).digest()


def create_session(
    conn: Connection,
    settings: Settings,
    filters: CarFilter,
    plans: Sequence[PlatformPlan],
    *,
    origin: Origin = Origin.VISITOR,
    client: str | None = None,
    max_results: int | None = None,
    stored_ids: Sequence[int] | None = None,
) -> NewSession:
    """Queues a search. If no platform can be asked, it is done at once, with its stored cars.

    A caller that has a column index gives `stored_ids`; otherwise a scan of the table finds them.
    """
    filters = msgspec.convert(filters, CarFilter, from_attributes=True)
    plans = sorted(plans, key=lambda plan: REGISTRY.codes.index(plan.platform))
    asked_count = sum(plan.state is PlatformState.WAITING for plan in plans)
    if stored_ids is None:
        follow_table(conn)
        query = None if origin is Origin.BACKGROUND else stored_cars_query(settings, filters)
        stored_ids = fetch_values(conn, *scan_ids_statement(query)) if query else []
    stored = {
        car.id: car.platform for car in fetch_rows(conn, QUERIES["stored"], {"car_ids": list(stored_ids)})
    }
    if origin is Origin.VISITOR and asked_count:
        _require_room(conn, settings, client)
    share = max(1, (max_results or settings.search_max_results) // max(1, asked_count))
    key = secrets.token_urlsafe(24)
    parameters = {
        "origin": origin.value,
        "priority": PRIORITIES[origin],
        "filters": msgspec.json.encode(given_filters(filters)).decode(),
        "platforms": [plan.platform for plan in plans],
        "modes": [str(plan.dispatch_mode) for plan in plans],
        "max_wait_seconds": MAX_WAIT_SECONDS,
        "max_seconds": settings.search_max_seconds,
        "shares": [share if plan.state is PlatformState.WAITING else 0 for plan in plans],
        "key_sha256": key_hash(key),
        "client": client,
        "car_ids": list(stored),
        "car_platforms": list(stored.values()),
    }
    session_id = fetch_value(conn, QUERIES["create"], parameters)

    change = SessionChange(conn, read_session(conn, session_id))
    change.events += [CardEvent(car_id, position, Stage.STORED) for position, car_id in enumerate(stored)]
    change.events.append(ManifestEvent(list(stored)))
    change.session.first_card_ms = change.session.age_ms if stored else None
    for plan in plans:
        progress = change.session.progress[plan.platform]
        progress.state, progress.reason = plan.state, stored_reason(plan.reason)
    change.save()
    return NewSession(session_id, key)


def stored_cars_query(settings: Settings, filters: CarFilter) -> PageQuery | None:
    """Returns the page of GET /cars that a search starts with, unless stored cars are turned off."""
    return page_of(filters, limit=settings.search_stored_results) if settings.search_stored_results else None


def _require_room(conn: Connection, settings: Settings, client: str | None) -> None:
    conn.execute(QUERIES["lock"])
    (counts,) = fetch_rows(conn, QUERIES["counts"], {"client": client})
    if 0 < settings.searches_per_client <= counts.own:
        raise TooManySearches(
            f"A client may have {settings.searches_per_client} searches at once. Wait for one, or cancel it."
        )
    if counts.queued >= settings.search_max_queued:
        raise QueueFull(f"{counts.queued} searches are waiting already. Try again shortly.")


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
    """Queues a search of `filters.platform`, or without it of every platform that is on."""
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
