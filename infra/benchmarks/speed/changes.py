"""From a commit to its stored card, at 500 changes a second under the whole product."""

import math
import random
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from queue import SimpleQueue
from typing import NamedTuple

from infra.benchmarks.scratch import wait_until
from infra.benchmarks.speed.site import Site
from infra.benchmarks.speed.start import wait_for_rest
from infra.benchmarks.workload import SEED, Figures, percentile
from resources.db.connections import Connection
from resources.db.queries import load_queries

QUERIES = load_queries(__file__)
CHANGES_PER_SECOND = 500
WRITERS = 8
# Looking for every change's card would take the drain's CPU.
WATCHED_ONE_IN, WATCHED_AT_ONCE, POLL_SECONDS = 5, 300, 0.025
GIVE_UP_SECONDS = 70


class Change(NamedTuple):
    car_id: int
    rev: int
    committed_at: float


def changes(site: Site) -> Figures:
    """Each change is a transaction of its own, on a random car."""
    site.warm()
    with site.connect() as conn, site.scratch.running("infra", "up"):
        stored_ids = [car_id for (car_id,) in conn.execute("SELECT id FROM parsed_cars ORDER BY id")]
        car_ids = random.Random(SEED).choices(stored_ids, k=round(CHANGES_PER_SECOND * site.seconds(30)))
        was_at_rest = wait_for_rest(site)
        first = _change(conn, car_ids[0])
        from_rest = wait_until(lambda: _stored(conn, [first]), "the first stored card", 180)
        watched = SimpleQueue[Change]()
        pending: dict[Change, None] = {}
        delays: list[float] = []
        started = last_heard = time.monotonic()
        with ThreadPoolExecutor(WRITERS) as threads:
            writers = [
                threads.submit(
                    change_cars,
                    site,
                    car_ids,
                    range(n, len(car_ids), WRITERS),
                    CHANGES_PER_SECOND,
                    started,
                    watched,
                )
                for n in range(WRITERS)
            ]
            while not (all(each.done() for each in writers) and watched.empty()) or (
                pending and time.monotonic() - last_heard < GIVE_UP_SECONDS
            ):
                time.sleep(POLL_SECONDS)
                while not watched.empty():
                    pending[watched.get()], last_heard = None, time.monotonic()
                for change in _stored(conn, list(islice(pending, WATCHED_AT_ONCE))):
                    delays.append(time.monotonic() - change.committed_at)
                    del pending[change]
        seconds = max(each.result() for each in writers) - started
    delays += [math.inf] * len(pending)
    return {
        "was_at_rest": was_at_rest,
        "from_rest_seconds": round(from_rest, 1),
        "changes_per_second": round(len(car_ids) / seconds),
        "watched_changes": len(delays),
        "p50_seconds": percentile(delays, 0.5),
        "p99_seconds": percentile(delays, 0.99),
        "worst_seconds": percentile([from_rest, *delays], 1),
    }


def change_cars(
    site: Site,
    car_ids: list[int],
    turns: range,
    per_second: int,
    started: float,
    watched: SimpleQueue[Change] | None = None,
) -> float:
    """Makes this writer's share of the changes, each when it is due. Returns when it ended."""
    with site.connect() as conn:
        for number in turns:
            time.sleep(max(0, started + number / per_second - time.monotonic()))
            change = _change(conn, car_ids[number])
            if watched and number % WATCHED_ONE_IN == 0:
                watched.put(change)
    return time.monotonic()


def _change(conn: Connection, car_id: int) -> Change:
    ((rev,),) = conn.execute(QUERIES["change"], {"car_id": car_id}).fetchall()
    return Change(car_id, rev, time.monotonic())


def _stored(conn: Connection, wanted: list[Change]) -> list[Change]:
    rows = conn.execute(QUERIES["stored_revs"], {"ids": [each.car_id for each in wanted]})
    revs: dict[int, int] = dict(rows.fetchall())
    return [each for each in wanted if revs.get(each.car_id, 0) >= each.rev]
