"""Legacy mode: a search fetches its own details in its own run, past the queue and the detail workers."""

from collections import Counter
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from threading import Event

import msgspec

from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.settings import Settings
from tazzz_assets.platforms.adapter import Advert
from tazzz_assets.platforms.registry import REGISTRY
from tazzz_assets.search.fetching.gateway import Gateway
from tazzz_assets.search.work.details import DetailAnswer, fetch_car
from tazzz_assets.search.work.saving import Saver
from tazzz_assets.search.work.tasks import DETAILS, DetailTask

QUERIES = load_queries(__file__)
POLL_SECONDS = 0.1


def fetch_own_details(url: str, settings: Settings, session_id: int) -> int:
    """Until no legacy platform of the session has work left. Returns how many cars it asked for."""
    ending = Event()
    fetching: dict[int, Future[DetailAnswer]] = {}
    attempts: Counter[int] = Counter()
    with (
        closing(Saver(url, settings, ending)) as saver,
        Gateway(url, settings) as gateway,
        ThreadPoolExecutor(len(REGISTRY.codes) * settings.details_per_search) as threads,
    ):
        try:
            while (tasks := saver.commit(lambda conn: _awaited(conn, settings, session_id))) is not None:
                for task in (each for each in tasks if each.car_id not in fetching):
                    fetching[task.car_id] = threads.submit(fetch_car, gateway, task, ending)
                    attempts[task.car_id] += 1
                if not fetching:
                    ending.wait(POLL_SECONDS)
                wait(fetching.values(), POLL_SECONDS, FIRST_COMPLETED)
                done = [fetching.pop(car_id) for car_id, each in list(fetching.items()) if each.done()]
                # One that an outage of the database has stopped is still awaited, and so is asked for again.
                answers = [each.result() for each in done if not each.exception()]
                if answers := [each for each in answers if _is_last_word(each, attempts[each.task.car_id])]:
                    saver.save_details(answers)
        finally:
            ending.set()
    return len(attempts)


def _is_last_word(answer: DetailAnswer, attempts: int) -> bool:
    return answer.failure is None or answer.failure.is_final or attempts >= DETAILS.max_attempts


def _awaited(conn: Connection, settings: Settings, session_id: int) -> list[DetailTask] | None:
    """None once there are none, and no page can bring more."""
    parameters = {"id": session_id, "share": settings.details_per_search}
    is_paging = conn.execute(QUERIES["has_work"], parameters).fetchone() is not None
    tasks = [
        DetailTask(car_id, platform, priority, advert and Advert(*msgspec.json.decode(advert)))
        for platform, priority, car_id, advert in conn.execute(QUERIES["awaited"], parameters)
    ]
    return tasks if tasks or is_paging else None
