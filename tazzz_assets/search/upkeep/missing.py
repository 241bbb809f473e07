"""Confirming that a missing advert is gone. A site that throttles answers 404 for cars that are on sale."""

import random
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.settings import Settings
from tazzz_assets.listings.storage import lock_rows
from tazzz_assets.platforms.fetching import Advert
from tazzz_assets.search.platforms.state import PlatformState
from tazzz_assets.search.upkeep.probe import THROTTLING, Doubt, Listed, Prober
from tazzz_assets.search.work.details import DetailAnswer, save_details
from tazzz_assets.search.work.tasks import BACKGROUND, DetailTask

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


def due_cars(conn: Connection, settings: Settings, state: PlatformState, limit: int) -> list[MissingCar]:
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


def retirement_cap(conn: Connection, settings: Settings, state: PlatformState) -> int:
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
