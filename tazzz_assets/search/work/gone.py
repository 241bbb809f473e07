"""A search believes that a car is gone only while the platform's other adverts open.

Rechecks meet long runs of cars that are really gone, so they test the platform once a round instead.
"""

import time
from threading import Event, Lock

from resources.cancelling import NOTICE_SECONDS, pause, raise_if_cancelled
from tazzz_assets.listings.platforms.registry import REGISTRY
from tazzz_assets.search.platforms.errors import PlatformFailure
from tazzz_assets.search.platforms.gateway import Gateway
from tazzz_assets.search.platforms.probe import Doubt, find_doubt
from tazzz_assets.search.work.details import DetailAnswer, fetch_car
from tazzz_assets.search.work.failures import Failure
from tazzz_assets.search.work.tasks import DetailTask

# So many right after an advert that opened need no proof, or a search's last cars would often cost a test.
TRUSTED_ANSWERS = 3
TRUST_SECONDS = 10
# How long any other waits for an advert to open, before the platform is tested.
WAIT_SECONDS = 3.0
POLL_SECONDS = 0.05


class GoneGuard:
    """One a process, shared by its threads."""

    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._trust = {code: _Trust(gateway, code) for code in REGISTRY.codes}

    def fetch_car(self, task: DetailTask, cancel: Event) -> DetailAnswer:
        """A "gone" that is not believed comes back as a failure, which leaves the car as it is."""
        answer = fetch_car(self._gateway, task, cancel)
        if answer.listings:
            self._trust[task.platform].renew()
        elif task.advert and not answer.failure and not task.is_recheck:
            try:
                self._trust[task.platform].require(task, cancel)
            except Exception as error:
                return answer._replace(failure=Failure.of(error))
        return answer


class _Trust:
    """In one platform's word that an advert is gone."""

    def __init__(self, gateway: Gateway, platform: str) -> None:
        self._gateway, self._platform = gateway, platform
        self._counting, self._testing = Lock(), Lock()
        self._opened_at = self._tested_at = -float("inf")
        self._gone_count = 0  # Since an advert last opened.
        self._doubt: Doubt | None = None

    def renew(self) -> None:
        with self._counting:
            self._opened_at, self._gone_count = time.monotonic(), 0

    def require(self, task: DetailTask, cancel: Event) -> None:
        with self._counting:
            answered_at = time.monotonic()
            self._gone_count += 1
            if self._gone_count <= TRUSTED_ANSWERS and answered_at - self._opened_at < TRUST_SECONDS:
                return
        while self._opened_at < answered_at:
            if time.monotonic() - answered_at < WAIT_SECONDS:
                pause(POLL_SECONDS, cancel)
            elif self._testing.acquire(timeout=NOTICE_SECONDS):
                try:
                    self._test(task, answered_at, cancel)
                finally:
                    self._testing.release()
            else:
                raise_if_cancelled(cancel)

    def _test(self, task: DetailTask, answered_at: float, cancel: Event) -> None:
        """One test serves every answer that came before its end."""
        self._gateway.open_state(self._platform)
        if max(self._tested_at, self._opened_at) < answered_at:
            self._doubt = find_doubt(self._gateway, self._platform, cancel, task.request_priority)
            self._tested_at = time.monotonic()
            if self._doubt is None:
                self.renew()
        if self._doubt and self._opened_at < answered_at:
            if self._doubt.is_broken:
                self._gateway.suspend(self._platform, self._doubt.reason)
            raise PlatformFailure(f"{self._platform} says that the advert is gone, which was not confirmed.")
