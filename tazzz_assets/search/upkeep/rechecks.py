"""Rechecks long-unseen cars through the detail workers, and retires the cars that are confirmed gone."""

import time
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from typing import TypeVar

from msgspec import Struct

from resources.db.batches import commit_batch
from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_value, fetch_values, load_queries
from resources.settings import Settings
from tazzz_assets.search.fetching.gateway import Gateway
from tazzz_assets.search.fetching.state import (
    PlatformAvailability,
    platform_state,
    platform_states,
    suspend_platform,
)
from tazzz_assets.search.upkeep import missing
from tazzz_assets.search.upkeep.missing import MAX_MISSING_SHARE, FirstPage, Prober, UnreliablePlatform
from tazzz_assets.search.work.tasks import queue_rechecks

QUERIES = load_queries(__file__)
SCAN = QUERIES["scan"].format(is_due=QUERIES["is_due"])
HEAD = QUERIES["head"].format(is_due=QUERIES["is_due"])
# One scan of a platform's cars queues enough of them for an hour or more.
SCAN_MINUTES = 60
SCANNED_CARS = 30_000
ROUND_CARS = 20  # This also bounds the backlog.
CONFIRMED_TOGETHER = 10
POLL_SECONDS = 0.2
STALL_SECONDS = missing.REQUEST_SECONDS + 30
# No round starts later than this, so that a run ends before the next is due. Confirming takes half at most.
RUN_SECONDS = 480

Result = TypeVar("Result")


class RecheckCounts(Struct):
    fetched: int = 0
    sold: int = 0
    missing: int = 0  # These answered as gone, which a later run confirms or not.
    gone: int = 0  # These were confirmed gone, and retired.
    failed: int = 0
    restored: int = 0  # These answered as gone before, and opened now.
    stopped_because: str | None = None


def platforms_to_recheck(conn: Connection, settings: Settings) -> list[PlatformAvailability]:
    """Returns the platforms that are on and have a car that is due. `conn` is in autocommit mode."""
    states = [state for state in platform_states(conn) if state.status == "on"]
    for state in states:
        with conn.transaction():
            claim = {"platform": state.platform, "scan_minutes": SCAN_MINUTES}
            if conn.execute(QUERIES["claim_scan"], claim).rowcount:
                conn.execute(SCAN, {**_terms(state, settings), "limit": SCANNED_CARS}, prepare=False)
    return [state for state in states if next_cars(conn, settings, state, 1)]


def next_cars(conn: Connection, settings: Settings, state: PlatformAvailability, limit: int) -> list[int]:
    """Returns the longest unseen cars, and drops from the queue the cars that are no longer due."""
    car_ids: list[int] = []
    after_place = 0
    while len(car_ids) < limit:
        parameters = {**_terms(state, settings), "after_place": after_place, "limit": max(limit, 100)}
        rows = fetch_rows(conn, HEAD, parameters, prepare=False)
        if not rows:
            break
        if settled := [row.place for row in rows if not row.is_due]:
            conn.execute(QUERIES["drop"], {"platform": state.platform, "places": settled})
        car_ids += [row.car_id for row in rows if row.is_due]
        after_place = rows[-1].place
    return car_ids[:limit]


def forget_scans(conn: Connection) -> None:
    """Empties the queue of cars to recheck, so the next run scans the cars again."""
    conn.execute(QUERIES["clear"])


def _terms(state: PlatformAvailability, settings: Settings) -> dict[str, object]:
    # While details are fresh a failed check is not recorded, and so would not send its car to the back.
    after_seconds = max(settings.recheck_after_hours * 3600, settings.detail_fresh_minutes * 60)
    return {"platform": state.platform, "is_stand_in": state.is_stand_in, "after_seconds": after_seconds}


def platforms_with_work(conn: Connection, settings: Settings) -> list[PlatformAvailability]:
    """Returns the platforms that are on and have a car to recheck or confirm. `conn` autocommits."""
    unseen = platforms_to_recheck(conn, settings) if settings.recheck_cars_per_run else []
    return [
        state
        for state in platform_states(conn)
        if state in unseen or (state.status == "on" and missing.due_cars(conn, settings, state, 1))
    ]


def recheck_cars(conn: Connection, settings: Settings, gateway: Gateway) -> dict[str, RecheckCounts]:
    """Rechecks the platforms side by side. `conn` is in autocommit mode."""
    missing.forget_inactive(conn)
    passes = [_Pass(conn, settings, gateway, state) for state in platforms_with_work(conn, settings)]
    with ExitStack() as stack:
        waiting = [stack.enter_context(closing(each.steps())) for each in passes]
        while waiting := [steps for steps in waiting if next(steps, False)]:
            time.sleep(POLL_SECONDS)
    return {each.state.platform: each.result for each in passes}


class _Pass:
    """One platform's part of a run. Its generators yield while they wait for the platform or the workers."""

    def __init__(
        self, conn: Connection, settings: Settings, gateway: Gateway, state: PlatformAvailability
    ) -> None:
        self._conn, self._settings, self._prober = conn, settings, Prober(gateway, state)
        self._thread = ThreadPoolExecutor(1, f"recheck-{state.platform}")
        self._started_at = time.monotonic()
        self.state, self.result = state, RecheckCounts()

    def steps(self) -> Generator[bool, None, None]:
        try:
            listed = yield from self._in_thread(self._prober.test_platform)
            yield from self._confirm_missing(listed)
            yield from self._recheck_unseen()
        except UnreliablePlatform as error:
            self.result.stopped_because = str(error)
            if error.is_broken:
                seconds = self._settings.platform_cool_down_minutes * 60 or None
                suspend_platform(self._conn, self.state.platform, str(error), seconds)
        finally:
            self._prober.cancel()
            self._thread.shutdown()

    def _confirm_missing(self, listed: FirstPage) -> Generator[bool, None, None]:
        cap = missing.retirement_cap(self._conn, self._settings, self.state)
        due = missing.due_cars(self._conn, self._settings, self.state, cap)
        for start in range(0, len(due), CONFIRMED_TOGETHER):
            if time.monotonic() - self._started_at > RUN_SECONDS / 2:
                return
            cars = due[start : start + CONFIRMED_TOGETHER]
            answers = yield from self._in_thread(partial(missing.confirm, self._prober, listed, cars))
            self._require_same_state()
            save = partial(missing.save_confirmed, self._conn, self._settings, cars, answers)
            saved = commit_batch(self._conn, save)
            self.result.restored += sum(bool(each.listings) for each in saved)
            self.result.gone += sum(not each.listings for each in saved)

    def _recheck_unseen(self) -> Generator[bool, None, None]:
        left_count = self._settings.recheck_cars_per_run
        while left_count > 0 and time.monotonic() - self._started_at < RUN_SECONDS:
            car_ids = next_cars(self._conn, self._settings, self.state, min(left_count, ROUND_CARS))
            if not car_ids:
                return
            left_count -= len(car_ids)
            outcomes = yield from self._round(car_ids)
            if outcomes.count("missing") > len(outcomes) * MAX_MISSING_SHARE:
                yield from self._in_thread(self._prober.test_platform)

    def _round(self, car_ids: list[int]) -> Generator[bool, None, list[str]]:
        self._require_same_state()
        since = fetch_value(self._conn, "SELECT clock_timestamp()")
        parameters = {"car_ids": car_ids, "since": since}
        commit_batch(self._conn, lambda: queue_rechecks(self._conn, car_ids))
        try:
            has_stalled = yield from self._wait(car_ids)
        finally:
            self._conn.execute(QUERIES["drop_unanswered"], parameters)
        outcomes = fetch_values(self._conn, QUERIES["answers"], parameters)
        for outcome in outcomes:
            setattr(self.result, outcome, getattr(self.result, outcome) + 1)
        if has_stalled:
            raise UnreliablePlatform(
                f"no search worker answered for {STALL_SECONDS} s, or visitors used the whole rate"
            )
        return outcomes

    def _wait(self, car_ids: list[int]) -> Generator[bool, None, bool]:
        """Waits for the workers' answers, and returns whether they stopped coming."""
        last_count, moved_at = 0, 0.0
        while count := fetch_value(self._conn, QUERIES["count_unanswered"], {"car_ids": car_ids}):
            if count != last_count:
                last_count, moved_at = count, time.monotonic()
            elif time.monotonic() - moved_at > STALL_SECONDS:
                return True
            yield True
        return False

    def _in_thread(self, ask: Callable[[], Result]) -> Generator[bool, None, Result]:
        asking = self._thread.submit(ask)
        while not asking.done():
            yield True
        return asking.result()

    def _require_same_state(self) -> None:
        if platform_state(self._conn, self.state.platform) != self.state:
            raise UnreliablePlatform("it was suspended, turned off or changed")
