"""Whether a platform's "gone" can be believed: the adverts on its own search page must open."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Timer
from typing import NamedTuple

from tazzz_assets.platforms.fetching import Advert, SearchTerms
from tazzz_assets.search.platforms.errors import Cancelled, Gone, PlatformFailure, Unavailable
from tazzz_assets.search.platforms.fetching import ABSENT_STATUSES, fetch_details, fetch_page
from tazzz_assets.search.platforms.gateway import Gateway, Priority
from tazzz_assets.search.platforms.state import PlatformState
from tazzz_assets.search.work.details import DetailAnswer, fetch_car
from tazzz_assets.search.work.tasks import DetailTask

PROBED_ADVERTS = 12
# A search page lags behind its adverts, so some of them may really be gone.
MAX_MISSING_SHARE = 1 / 3
REQUEST_SECONDS = 60
THROTTLING = "it answers as gone for adverts that are on sale"


class Doubt(Exception):
    """The platform's word that an advert is gone cannot be taken now."""

    def __init__(self, reason: str, *, is_broken: bool = False) -> None:
        super().__init__(reason)
        self.is_broken = is_broken  # Nothing that it lists is there.


class Listed(NamedTuple):
    """What a platform's first search page holds."""

    source_ids: frozenset[str]
    opened: list[Advert]  # Never empty.


class Prober:
    """Asks one platform, after every visitor and a request at a time. Each method may raise Doubt."""

    def __init__(self, gateway: Gateway, state: PlatformState) -> None:
        self._gateway, self._state, self._cancel = gateway, state, Event()

    def cancel(self) -> None:
        self._cancel.set()

    def test_platform(self) -> Listed:
        """Fetches the first search page, of whose first adverts two thirds must open."""
        listed = self._first_page()
        probed, opened, missing_count, failure = listed[:PROBED_ADVERTS], [], 0, None
        for advert in probed:
            try:
                if self.opens(advert):
                    opened.append(advert)
                else:
                    missing_count += 1
            except PlatformFailure as error:
                failure = error
            if len(probed) - len(opened) <= len(probed) * MAX_MISSING_SHARE:
                return Listed(frozenset(each.source_id for each in listed), opened)
        if missing_count == len(probed):
            raise Doubt("the adverts on its own search page answer as gone", is_broken=True)
        raise Doubt(str(failure) if failure else THROTTLING)

    def require_open(self, advert: Advert) -> None:
        """Checks that an advert which opened a moment ago still does."""
        try:
            if not self.opens(advert):
                raise Doubt(THROTTLING)
        except PlatformFailure as failure:
            raise Doubt(str(failure)) from None

    def opens(self, advert: Advert) -> bool:
        """Whether the advert is there. Raises PlatformFailure if the answer does not say."""
        try:
            with self._in_time():
                details = fetch_details(
                    self._gateway,
                    self._state.platform,
                    advert,
                    cancel=self._cancel,
                    priority=Priority.BACKGROUND,
                    with_reports=False,
                )
        except Gone:
            return False
        if not details.listings:
            raise PlatformFailure("its adverts cannot be read")
        return True

    def fetch_car(self, task: DetailTask) -> DetailAnswer:
        with self._in_time():
            return fetch_car(self._gateway, task, self._cancel)

    def _first_page(self) -> list[Advert]:
        platform, is_stand_in = self._state.platform, self._state.is_stand_in
        try:
            with self._in_time():
                listed = fetch_page(
                    self._gateway,
                    platform,
                    SearchTerms(),
                    1,
                    cancel=self._cancel,
                    priority=Priority.BACKGROUND,
                ).listings
        except PlatformFailure as failure:
            if failure.status in ABSENT_STATUSES:
                raise Doubt(f"its search page answers {failure.status}", is_broken=True) from None
            raise Doubt(str(failure)) from None
        if not listed:
            raise Doubt("its search page lists no cars")
        if any(each.is_synthetic != is_stand_in for each in listed):
            raise Doubt(f"its address lists {'real' if is_stand_in else 'generated'} cars")
        return [Advert.of(each) for each in listed]

    @contextmanager
    def _in_time(self) -> Iterator[None]:
        timer = Timer(REQUEST_SECONDS, self.cancel)
        timer.start()
        try:
            yield
        except Unavailable as error:
            raise Doubt(str(error)) from None
        except Cancelled:
            raise Doubt(f"it was too slow or too busy to answer in {REQUEST_SECONDS} s") from None
        finally:
            timer.cancel()
