"""Measures backfills, repricings and streams of single updates, and the pages that are served meanwhile."""

import math
import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from itertools import islice
from queue import SimpleQueue

import psutil

from infra.benchmarks.memory import peak_rss_mb, process_tree
from infra.benchmarks.scratch import UNTHROTTLED, Scratch, wait_until
from infra.benchmarks.traffic import CommittedChange
from infra.benchmarks.workload import SEED, Figures, percentile
from infra.benchmarks.wrk import TimedReply, latency_figures, run_closed, warm_api
from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_value, fetch_values, load_queries
from resources.system import is_alive

QUERIES = load_queries(__file__)
RATE_FACTOR = 1.03
# Looking for every change's card would take the drain's CPU.
WATCHED_ONE_IN, WATCHED_AT_ONCE, POLL_SECONDS = 5, 300, 0.025
GIVE_UP_SECONDS = 70


class ChangeStream:
    """Commits single-row updates of random cars from several threads, each when it is due."""

    def __init__(self, scratch: Scratch, *, per_second: int, seconds: float, writers: int) -> None:
        with scratch.connect() as conn:
            stored_ids = fetch_values(conn, "SELECT id FROM parsed_cars ORDER BY id")
        self._car_ids = random.Random(SEED).choices(stored_ids, k=round(per_second * seconds))
        self._scratch, self._per_second = scratch, per_second
        self.watched = SimpleQueue[CommittedChange]()
        self._started = time.monotonic()
        self._threads = ThreadPoolExecutor(writers)
        shares = (range(first, len(self._car_ids), writers) for first in range(writers))
        self._writers = [self._threads.submit(self._write, numbers) for numbers in shares]

    def close(self) -> None:
        self._threads.shutdown()

    @property
    def has_ended(self) -> bool:
        return all(each.done() for each in self._writers) and self.watched.empty()

    def achieved_per_second(self) -> int:
        """Waits for the writers, and returns the rate that they reached."""
        return round(len(self._car_ids) / (max(each.result() for each in self._writers) - self._started))

    def _write(self, numbers: range) -> float:
        with self._scratch.connect() as conn:
            for number in numbers:
                time.sleep(max(0, self._started + number / self._per_second - time.monotonic()))
                change = _change(conn, self._car_ids[number])
                if number % WATCHED_ONE_IN == 0:
                    self.watched.put(change)
        return time.monotonic()


def changes(scratch: Scratch) -> Figures:
    """Times a commit's way to its stored card, at 500 changes a second under the whole product."""
    scratch.warm_cache()
    with scratch.connect() as conn, scratch.up():
        was_idle = scratch.wait_until_idle()
        first = _change(conn, fetch_value(conn, "SELECT min(id) FROM parsed_cars"))
        from_idle = wait_until(lambda: _stored(conn, [first]), "the first stored card", 180)
        stream = ChangeStream(scratch, per_second=500, seconds=scratch.seconds(30), writers=8)
        pending: dict[CommittedChange, None] = {}
        delays: list[float] = []
        last_heard = time.monotonic()
        with closing(stream):
            while not stream.has_ended or (pending and time.monotonic() - last_heard < GIVE_UP_SECONDS):
                time.sleep(POLL_SECONDS)
                while not stream.watched.empty():
                    pending[stream.watched.get()], last_heard = None, time.monotonic()
                for change in _stored(conn, list(islice(pending, WATCHED_AT_ONCE))):
                    delays.append(time.monotonic() - change.committed_at)
                    del pending[change]
    delays += [math.inf] * len(pending)
    return {
        "was_idle": was_idle,
        "from_idle_seconds": round(from_idle, 1),
        "changes_per_second": stream.achieved_per_second(),
        "watched_changes": len(delays),
        "p50_seconds": percentile(delays, 0.5),
        "p99_seconds": percentile(delays, 0.99),
        "worst_seconds": percentile([from_idle, *delays], 1),
    }


def changing_pages(scratch: Scratch) -> Figures:
    """Times pages during 300 changes a second under the whole product."""
    paths, port = scratch.sample_requests().pages, scratch.api_port
    lead_seconds, seconds = scratch.seconds(15), scratch.seconds(20)  # The drain starts during the lead.
    scratch.warm_cache()
    with scratch.up():
        was_idle = scratch.wait_until_idle()
        stream = ChangeStream(scratch, per_second=300, seconds=lead_seconds + seconds, writers=4)
        with closing(stream):
            run_closed(port, paths[::-1], lead_seconds)
            replies = run_closed(port, paths, seconds)
        return _page_figures(scratch, port, replies, stream.achieved_per_second()) | {"was_idle": was_idle}


def repricing_pages(scratch: Scratch) -> Figures:
    """Times pages beside `rates reprice`, throttled as it is by default."""
    seconds = scratch.seconds(30)
    with scratch.connect() as conn, warm_api(scratch, 2) as (api, requests):
        conn.execute(QUERIES["move_rates"], {"factor": RATE_FACTOR})
        before = fetch_value(conn, QUERIES["last_rev"])
        try:
            with _running_command(scratch, "rates", "reprice"):
                wait_until(lambda: fetch_value(conn, QUERIES["last_rev"]) > before, "a repriced car", 60)
                before = fetch_value(conn, QUERIES["last_rev"])
                replies = run_closed(api.port, requests.pages, seconds)
                per_second = round((fetch_value(conn, QUERIES["last_rev"]) - before) / seconds)
            return _page_figures(scratch, api.port, replies, per_second) | {
                "api_peak_mb": peak_rss_mb(api.pid)
            }
        finally:
            # Otherwise the next `up` would reprice the other cars in the middle of a measurement.
            conn.execute(QUERIES["move_rates"], {"factor": 1 / RATE_FACTOR})
            scratch.command("rates", "reprice", settings=UNTHROTTLED)


def backfill_pages(scratch: Scratch) -> Figures:
    """Times pages while the throttled backfill rewrites cards that can still be served."""
    with warm_api(scratch, 1) as (api, requests), backfilling(scratch) as progress:
        replies = run_closed(api.port, requests.pages, scratch.seconds(12))
    return latency_figures("page", replies) | progress


def backfill(scratch: Scratch) -> Figures:
    workers = scratch.workload.workers
    scratch.execute(QUERIES["forget_progress"])
    run = scratch.timed_command("cards", "rebuild", "--all", "--unthrottled", "--workers", workers)
    return run.rate("cards", "rebuilt") | {"workers": workers, "database_gb": scratch.database_gb()}


def repricing(scratch: Scratch) -> Figures:
    """Raises every rate by 3% and reprices the cars. Only autovacuum runs between the backfill and this."""
    scratch.execute(QUERIES["move_rates"], {"factor": RATE_FACTOR})
    run = scratch.timed_command("rates", "reprice", settings=UNTHROTTLED)
    return run.rate("cars", "repriced") | {"database_gb": scratch.database_gb()}


@contextmanager
def backfilling(scratch: Scratch) -> Iterator[Figures]:
    """Runs the throttled `cards rebuild --all`, and fills the yielded figures when the block ends."""
    figures: Figures = {}
    with scratch.connect() as conn:
        conn.execute(QUERIES["forget_progress"])
        launch = {"since": fetch_value(conn, "SELECT now()")}
        with _running_command(scratch, "cards", "rebuild", "--all") as command:
            wait_until(lambda: fetch_value(conn, QUERIES["has_begun"], launch), "a rebuilt card", 60)
            since = fetch_value(conn, "SELECT now()")
            yield figures
            figures["backfill_lasted"], until = is_alive(command), fetch_value(conn, "SELECT now()")
        cards = fetch_value(conn, QUERIES["count_rewritten"], {"since": since, "until": until})
        figures["backfill_cards_per_second"] = round(cards / (until - since).total_seconds())
    scratch.vacuum("card_projections")


@contextmanager
def _running_command(scratch: Scratch, *arguments: str) -> Iterator[psutil.Process]:
    """Runs `tazzz ARGUMENTS` until the block ends, and then ends its workers too."""
    with scratch.running("infra", *arguments) as pid:
        try:
            yield psutil.Process(pid)
        finally:
            for process in process_tree(pid):
                with suppress(psutil.NoSuchProcess):
                    process.terminate()


def _page_figures(scratch: Scratch, port: int, replies: list[TimedReply], changes_per_second: int) -> Figures:
    metrics = scratch.index_metrics(port)
    return {
        "pages": len(replies),
        **latency_figures("page", replies, (50, 95, 99)),
        "reloads": metrics["reloads"],
        "fallbacks": metrics["fallbacks"],
        "changes_per_second": changes_per_second,
    }


def _change(conn: Connection, car_id: int) -> CommittedChange:
    return CommittedChange(car_id, fetch_value(conn, QUERIES["change"], {"car_id": car_id}), time.monotonic())


def _stored(conn: Connection, wanted: list[CommittedChange]) -> list[CommittedChange]:
    rows = fetch_rows(conn, QUERIES["stored_revs"], {"ids": [each.car_id for each in wanted]})
    revs = {row.car_id: row.rev for row in rows}
    return [each for each in wanted if revs.get(each.car_id, 0) >= each.rev]
