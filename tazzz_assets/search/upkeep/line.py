"""Which cars to recheck next. One scan of a platform's cars lines up enough for an hour or more."""

from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.settings import Settings
from tazzz_assets.search.platforms.state import PlatformState, platform_states

QUERIES = load_queries(__file__)
SCAN = QUERIES["scan"].format(is_due=QUERIES["is_due"])
HEAD = QUERIES["head"].format(is_due=QUERIES["is_due"])
SCAN_MINUTES = 60
LINE_CARS = 30_000


def platforms_to_recheck(conn: Connection, settings: Settings) -> list[PlatformState]:
    """Those that are on and have a car that is due. `conn` is in autocommit mode."""
    states = [state for state in platform_states(conn) if state.status == "on"]
    for state in states:
        with conn.transaction():
            claim = {"platform": state.platform, "scan_minutes": SCAN_MINUTES}
            if conn.execute(QUERIES["claim_scan"], claim).rowcount:
                conn.execute(SCAN, {**_terms(state, settings), "limit": LINE_CARS}, prepare=False)
    return [state for state in states if next_cars(conn, settings, state, 1)]


def next_cars(conn: Connection, settings: Settings, state: PlatformState, limit: int) -> list[int]:
    """The longest unseen. A car leaves the line here, once it is no longer due."""
    car_ids: list[int] = []
    after_place = 0
    while len(car_ids) < limit:
        parameters = {**_terms(state, settings), "after_place": after_place, "limit": max(limit, 100)}
        if not (rows := conn.execute(HEAD, parameters, prepare=False).fetchall()):
            break
        if settled := [place for place, _, is_due in rows if not is_due]:
            conn.execute(QUERIES["drop"], {"platform": state.platform, "places": settled})
        car_ids += [car_id for _, car_id, is_due in rows if is_due]
        after_place = rows[-1][0]
    return car_ids[:limit]


def forget_line(conn: Connection) -> None:
    """So that the next look scans the cars again."""
    conn.execute(QUERIES["clear"])


def _terms(state: PlatformState, settings: Settings) -> dict[str, object]:
    # While details are fresh a failed check is not recorded, and so would not send its car to the back.
    after_seconds = max(settings.recheck_after_hours * 3600, settings.detail_fresh_minutes * 60)
    return {"platform": state.platform, "is_stand_in": state.is_stand_in, "after_seconds": after_seconds}
