"""Confirming that a missing advert is gone. A site that throttles answers 404 for cars that are on sale."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from threading import Event, Timer
from typing import NamedTuple

from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.settings import Settings
from tazzz_assets.listings.storage import lock_rows
from tazzz_assets.platforms.adapter import Advert, SearchTerms
from tazzz_assets.search.fetching.errors import Cancelled, Gone, PlatformFailure, Unavailable
from tazzz_assets.search.fetching.gateway import Gateway, Priority
from tazzz_assets.search.fetching.listings import ABSENT_STATUSES, fetch_details, fetch_page
from tazzz_assets.search.fetching.state import PlatformAvailability
from tazzz_assets.search.work.details import DetailAnswer, fetch_car, save_details
from tazzz_assets.search.work.tasks import BACKGROUND, DetailTask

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

    def __init__(self, gateway: Gateway, state: PlatformAvailability) -> None:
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


QUERIES = load_queries(__file__)
# Each car must answer as gone this often, between adverts that all open.
CONFIRMATIONS = 4
CONTROLS_PER_CONFIRMATION = 3
# A list lags behind its adverts, but not by this much: until then, a car that is listed is not asked for.
LONGEST_LISTING = timedelta(days=1)
# So that the last cars of a platform can go too.
MIN_RETIRED_PER_RUN = 5


class MissingCar(NamedTuple):
    task: DetailTask
    is_long_missing: bool


def due_cars(
    conn: Connection, settings: Settings, state: PlatformAvailability, limit: int
) -> list[MissingCar]:
    """The cars that have been missing long enough to be asked for again, the longest waiting first."""
    parameters = {
        "platform": state.platform,
        "is_stand_in": state.is_stand_in,
        "wait": timedelta(minutes=settings.recheck_confirm_after_minutes),
        "longest_listing": LONGEST_LISTING,
        "limit": limit,
    }
    return [
        MissingCar(DetailTask(car_id, state.platform, BACKGROUND, Advert(*advert)), is_long_missing)
        for car_id, is_long_missing, *advert in conn.execute(QUERIES["due"], parameters)
    ]


def retirement_cap(conn: Connection, settings: Settings, state: PlatformAvailability) -> int:
    """How many of the platform's cars one run may retire."""
    most, share = settings.recheck_max_retired_per_run, settings.max_retired_share
    parameters = {"platform": state.platform, "is_stand_in": state.is_stand_in}
    limit = int(most / share) + 1 if share else 0  # More cars would not raise the cap.
    ((active_count,),) = conn.execute(QUERIES["count_active"], parameters | {"limit": limit})
    return min(most, max(MIN_RETIRED_PER_RUN, int(active_count * share)))


def forget_inactive(conn: Connection) -> None:
    conn.execute(QUERIES["forget_inactive"])


def confirm(prober: Prober, listed: Listed, cars: Sequence[MissingCar]) -> list[DetailAnswer]:
    """Returns the cars that opened and those that are gone; the others stay undecided. May raise Doubt."""
    tasks = [
        task
        for task, is_long_missing in cars
        if task.advert and (is_long_missing or task.advert.source_id not in listed.source_ids)
    ]
    opened: list[DetailAnswer] = []
    for number in range(CONFIRMATIONS):
        answers = _ask_between_controls(prober, listed, tasks)
        if number and any(each.listings for each in answers):  # It answered as gone a moment ago.
            raise Doubt(THROTTLING)
        opened += [each for each in answers if each.listings]
        tasks = [each.task for each in answers if each.is_missing]
    return [*opened, *map(DetailAnswer, tasks)]


def save_confirmed(
    conn: Connection, settings: Settings, cars: Sequence[MissingCar], answers: Sequence[DetailAnswer]
) -> list[DetailAnswer]:
    """Saves the answers in the caller's transaction, and returns those that stood. Other cars wait again."""
    lock_rows(conn, [(task.platform, task.advert.source_id) for task, _ in cars if task.advert])
    rows = conn.execute(QUERIES["postpone"], {"car_ids": [each.task.car_id for each in cars]})
    # A search may have opened an advert meanwhile.
    still_missing = {car_id for (car_id,) in rows}
    standing = [each for each in answers if each.task.car_id in still_missing]
    if standing:
        save_details(conn, settings, standing)
    return standing


def _ask_between_controls(prober: Prober, listed: Listed, tasks: Sequence[DetailTask]) -> list[DetailAnswer]:
    """Asks in a random order, so that no rhythm of the site's refusals can spare just the controls."""
    if not tasks:
        return []
    last, *controls = random.choices(listed.opened, k=CONTROLS_PER_CONFIRMATION)
    line: list[DetailTask | Advert] = [*tasks, *controls]
    random.shuffle(line)
    answers = []
    for each in (*line, last):
        if isinstance(each, Advert):
            prober.require_open(each)
        else:
            answers.append(prober.fetch_car(each))
    return answers
