"""Rechecking long-unseen cars through the detail workers, in rounds, without trusting a broken site."""

import time
from collections.abc import Generator
from contextlib import ExitStack, closing

from msgspec import Struct

from resources.batches import commit_batch
from resources.database import Connection
from resources.queries import load_queries
from resources.settings import Settings
from tazzz_assets.ingest.status import set_status
from tazzz_assets.listings.codes import Status
from tazzz_assets.search.platforms.gateway import Gateway
from tazzz_assets.search.platforms.state import PlatformState, platform_state, suspend_platform
from tazzz_assets.search.upkeep.line import next_cars, platforms_to_recheck
from tazzz_assets.search.upkeep.probe import Doubt, probe_platform
from tazzz_assets.search.work.tasks import queue_rechecks

QUERIES = load_queries(__file__)
# The most answers in a row without a living advert, before the platform is tested again. Also the backlog.
ROUND_CARS = 20
POLL_SECONDS = 0.2
STALL_SECONDS = 90
# No round starts later than this, so that a run ends before the next is due.
RUN_SECONDS = 480


class Rechecked(Struct):
    fetched: int = 0
    sold: int = 0
    gone: int = 0
    failed: int = 0
    restored: int = 0  # Answered as gone, and not believed.
    stopped_because: str | None = None


def recheck_cars(conn: Connection, settings: Settings, gateway: Gateway) -> dict[str, Rechecked]:
    """The platforms go side by side. `conn` is in autocommit mode."""
    passes = [_Pass(conn, settings, gateway, state) for state in platforms_to_recheck(conn, settings)]
    with ExitStack() as stack:
        waiting = [stack.enter_context(closing(each.steps())) for each in passes]
        while waiting := [steps for steps in waiting if next(steps, False)]:
            time.sleep(POLL_SECONDS)
    return {each.state.platform: each.result for each in passes}


class _Pass:
    """One platform's rounds. Its generators yield while they wait for the workers."""

    def __init__(self, conn: Connection, settings: Settings, gateway: Gateway, state: PlatformState) -> None:
        self._conn, self._settings, self._gateway = conn, settings, gateway
        self.state, self.result = state, Rechecked()
        self._unproven: list[int] = []  # Answered since an advert last opened.

    def steps(self) -> Generator[bool, None, None]:
        ends_at, left_count = time.monotonic() + RUN_SECONDS, self._settings.recheck_cars_per_run
        self._test_platform()
        while left_count > 0 and time.monotonic() < ends_at and not self.result.stopped_because:
            limit = min(left_count, ROUND_CARS - len(self._unproven))
            if not (car_ids := next_cars(self._conn, self._settings, self.state, limit)):
                break
            left_count -= len(car_ids)
            yield from self._round(car_ids)
            if len(self._unproven) >= ROUND_CARS:
                self._test_platform()
        if self._unproven:
            self._test_platform()

    def _round(self, car_ids: list[int]) -> Generator[bool, None, None]:
        if platform_state(self._conn, self.state.platform) != self.state:
            self.result.stopped_because = "it was suspended, turned off or changed"
            return
        ((since,),) = self._conn.execute(QUERIES["now"]).fetchall()
        parameters = {"car_ids": car_ids, "since": since}
        commit_batch(self._conn, lambda: queue_rechecks(self._conn, car_ids))
        try:
            yield from self._wait(car_ids)
        finally:
            self._conn.execute(QUERIES["drop_unanswered"], parameters)
        for car_id, outcome in self._conn.execute(QUERIES["answers"], parameters).fetchall():
            setattr(self.result, outcome, getattr(self.result, outcome) + 1)
            self._unproven = [] if outcome in ("fetched", "sold") else [*self._unproven, car_id]

    def _wait(self, car_ids: list[int]) -> Generator[bool, None, None]:
        last_count, moved_at = 0, 0.0
        while count := self._conn.execute(QUERIES["count_unanswered"], {"car_ids": car_ids}).fetchall()[0][0]:
            if count != last_count:
                last_count, moved_at = count, time.monotonic()
            elif time.monotonic() - moved_at > STALL_SECONDS:
                self.result.stopped_because = f"no search worker answered for {STALL_SECONDS} s"
                return
            yield True

    def _test_platform(self) -> None:
        if doubt := probe_platform(self._gateway, self.state):
            restored_count = commit_batch(self._conn, lambda: self._distrust(doubt))
            self.result.restored += restored_count
            self.result.gone -= restored_count
            self.result.stopped_because = doubt.reason
        self._unproven = []

    def _distrust(self, doubt: Doubt) -> int:
        if doubt.is_broken:
            seconds = self._settings.platform_cool_down_minutes * 60 or None
            suspend_platform(self._conn, self.state.platform, doubt.reason, seconds)
        rows = self._conn.execute(QUERIES["distrust"], {"car_ids": self._unproven}).fetchall()
        return len(set_status(self._conn, [car_id for (car_id,) in rows], Status.ACTIVE)) if rows else 0
