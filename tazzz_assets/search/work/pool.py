"""A detail worker. One thread claims tasks, many wait on the platforms, and one saves for them all."""

import math
import socket
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from multiprocessing.connection import wait
from threading import Event, Thread

from psycopg.sql import SQL

from resources.cancelling import Cancelled
from resources.db.connections import Connection, connect
from resources.db.queue import RENEWALS_PER_LEASE, Claim, Queue
from resources.logs import get_logger
from resources.settings import Settings
from tazzz_assets.platforms.registry import REGISTRY
from tazzz_assets.search.fetching.gateway import Gateway
from tazzz_assets.search.work import tasks
from tazzz_assets.search.work.answers import Answers
from tazzz_assets.search.work.details import DetailAnswer, fetch_car
from tazzz_assets.search.work.failures import OUTAGE
from tazzz_assets.search.work.paging import PageAnswer, fetch_next_page
from tazzz_assets.search.work.saving import RECONNECT_SECONDS, Saver
from tazzz_assets.search.work.tasks import BACKGROUND, DETAILS, PAGES, DetailTask, PageTask

PAGE_THREADS = 50  # For each platform.
CLAIM_LIMIT = 10  # So that a burst spreads over the workers.
BACKGROUND_SHARE = 0.25  # Of a platform's threads, so that a visitor finds some free.
BUSY_POLL_SECONDS = 0.25
IDLE_POLL_SECONDS = 1.0
# A process keeps the memory of its busiest moment, so after a rest this long it makes way for a new one.
RETIRE_SECONDS = 600
IN_LANE = SQL("item.platform = %(platform)s AND item.priority = %(priority)s")


@dataclass(frozen=True)
class _Held:
    queue: Queue
    platform: str
    cancel: Event = field(default_factory=Event)


_Answering = Callable[[Claim, _Held], PageAnswer | DetailAnswer]


class DetailWorker:
    """Each platform has threads of its own, so a slow one cannot take another's."""

    def __init__(self, url: str, settings: Settings, stopping: Event) -> None:
        self._url, self._settings, self._stopping = url, settings, stopping
        self._held: dict[Claim, _Held] = {}  # From the claim until the answer is saved.
        self._answers = Answers()
        self._bell, self._rope = socket.socketpair()
        self._checked_at = self._renewed_at = 0.0
        self._retire_at = math.inf

    def run(self) -> None:
        """Until `stopping` is set, or it retires. What it holds then goes back into the queues."""
        saving = Thread(target=self._keep_saving, name="saver", daemon=True)
        saving.start()
        max_threads = len(REGISTRY.codes) * (PAGE_THREADS + self._settings.detail_threads)
        with Gateway(self._url, self._settings) as gateway, ThreadPoolExecutor(max_threads) as threads:
            answer = partial(_answer, gateway)
            try:
                while not self._stopping.is_set():
                    with suppress(*OUTAGE), connect(self._url) as conn:
                        self._dispatch(conn, answer, threads)
                    self._stopping.wait(RECONNECT_SECONDS)
            finally:
                self._stopping.set()
                self._answers.close()
                for held in self._held.copy().values():
                    held.cancel.set()
        saving.join()
        self._bell.close()
        self._rope.close()

    def _dispatch(self, conn: Connection, answer: _Answering, threads: ThreadPoolExecutor) -> None:
        tasks.listen_for_work(conn)
        while not self._stopping.is_set():
            self._tend_claims(conn)
            tasks.woken_for(conn)
            has_claimed = False
            for claim, held in chain(self._claim(conn, PAGES), self._claim(conn, DETAILS)):
                self._held[claim], has_claimed = held, True
                threads.submit(self._fetch, answer, claim, held)
            if self._held:
                self._retire_at = time.monotonic() + RETIRE_SECONDS
            elif time.monotonic() >= self._retire_at:
                self._stopping.set()
            if not (has_claimed or tasks.woken_for(conn)):
                seconds = BUSY_POLL_SECONDS if self._held else IDLE_POLL_SECONDS
                if self._bell in wait([conn.fileno(), self._bell], seconds):
                    self._bell.recv(4096)
        for queue in (PAGES, DETAILS):
            queue.release(conn, self._claims_of(queue))

    def _claim(self, conn: Connection, queue: Queue) -> Iterator[tuple[Claim, _Held]]:
        threads = PAGE_THREADS if queue is PAGES else self._settings.detail_threads
        busy = Counter(each.platform for each in self._held.copy().values() if each.queue is queue)
        for platform, priority in tasks.lanes_with_work(conn, queue).items():
            allowed = max(1, int(threads * BACKGROUND_SHARE)) if priority >= BACKGROUND else threads
            if (limit := min(allowed - busy[platform], CLAIM_LIMIT)) > 0:
                lane = {"platform": platform, "priority": priority}
                for claim in queue.claim(conn, limit, IN_LANE, lane):
                    yield claim, _Held(queue, platform)

    def _tend_claims(self, conn: Connection) -> None:
        now, held = time.monotonic(), self._held.copy()
        if held and now - self._checked_at >= BUSY_POLL_SECONDS:
            self._checked_at = now
            for claim in tasks.lost_claims(conn, held):
                held[claim].cancel.set()
        if now - self._renewed_at >= tasks.LEASE_SECONDS / RENEWALS_PER_LEASE:
            self._renewed_at = now
            for queue in (PAGES, DETAILS):
                queue.renew(conn, self._claims_of(queue))

    def _claims_of(self, queue: Queue) -> list[Claim]:
        return [claim for claim, held in self._held.copy().items() if held.queue is queue]

    def _fetch(self, answer: _Answering, claim: Claim, held: _Held) -> None:
        try:
            self._answers.put(answer(claim, held))
        except (Cancelled, *OUTAGE):  # If the task is still there, its lease lapses and it returns.
            self._let_go([claim])
        except Exception:
            get_logger().exception("search_task_unreadable")
            self._let_go([claim])

    def _keep_saving(self) -> None:
        saver = Saver(self._url, self._settings, self._stopping)
        while not self._stopping.is_set():
            pages, details = self._answers.take()
            try:
                if pages:
                    saver.save_pages(pages)
                if details:
                    saver.save_details(details)
            except Exception:
                if not self._stopping.is_set():
                    get_logger().exception("search_save_failed")
            claims = [each.claim for each in pages if not each.is_preview]
            self._let_go(claims + [each.claim for each in details if each.claim])
        saver.close()

    def _let_go(self, claims: list[Claim]) -> None:
        for claim in claims:
            self._held.pop(claim, None)
        if claims:
            with suppress(BlockingIOError):
                self._rope.send(b".", socket.MSG_DONTWAIT)


def _answer(gateway: Gateway, claim: Claim, held: _Held) -> PageAnswer | DetailAnswer:
    if held.queue is PAGES:
        task = PageTask.of(claim)
        return PageAnswer(claim, task, fetch_next_page(gateway, task, held.cancel))
    return fetch_car(gateway, DetailTask.of(claim), held.cancel)._replace(claim=claim)
