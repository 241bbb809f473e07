"""`news work`: a pool of worker processes, and the assignments that keep them within one limit of posts.

Assignments go by a pipe to each worker, not by shared memory, whose lock a killed worker would never release.
"""

import math
import multiprocessing
from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from multiprocessing.connection import Connection as Pipe
from multiprocessing.connection import wait

import msgspec

from resources.db.connections import connect
from resources.errors import OperatorError
from resources.llm import is_llm_configured
from resources.settings import Settings
from tazzz_assets.news.classifying.posts import has_due_posts
from tazzz_assets.news.classifying.rules import Rules, load_rules, rules_file
from tazzz_assets.news.classifying.worker import Assignment, BatchReport, serve_assignments

BATCH_POSTS = 100
# While some workers wait for a site or the model, the idle ones look for new posts this often.
IDLE_SECONDS = 5
STOP_SECONDS = 5
MAX_DEATHS_IN_A_ROW_PER_WORKER = 3


class WorkResult(msgspec.Struct):
    processed: int = 0  # The posts that are finished.
    classified: int = 0  # The finished posts that were decided by a rule, a keyword or the model.
    llm_ok: int = 0
    llm_rejected: int = 0
    failed: int = 0
    parked: int = 0  # These count as failed too.
    workers_lost: int = 0
    llm_outage: str | None = None


def work_on_posts(
    url: str,
    settings: Settings,
    *,
    workers: int = 8,
    limit: int | None = 200,
    on_progress: Callable[[WorkResult], None] = lambda _: None,
) -> WorkResult:
    """Classifies posts until `limit` of them have finished or failed, or none is due."""
    rules = load_rules(rules_file(settings))
    with connect(url) as conn:
        if not has_due_posts(conn, minds_outage=False):
            return WorkResult()
    with closing(_PostWorkerPool(url, settings, rules, math.inf if limit is None else limit)) as pool:
        for _ in range(workers if limit is None else min(workers, limit)):
            pool.start_worker()
        while pool.assign():
            pool.collect_reports()
            on_progress(pool.result)
    return pool.result


class _PostWorkerPool:
    def __init__(self, url: str, settings: Settings, rules: Rules, limit: float) -> None:
        # Forking the caller itself is unsafe: under Dagster it has threads and connections.
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload([serve_assignments.__module__])
        self._arguments = (url, settings, rules)
        self._model_slots = settings.max_concurrent_llm if is_llm_configured(settings) else math.inf
        self._posts_left = limit
        self._processes: dict[Pipe, multiprocessing.process.BaseProcess] = {}
        self._assignments: dict[Pipe, Assignment] = {}
        # These workers have looked for posts, or are about to, since the queue last changed.
        self._found_nothing: set[Pipe] = set()
        self._counts: Counter[str] = Counter()
        self._deaths_in_a_row = 0
        self._outage: str | None = None

    @property
    def result(self) -> WorkResult:
        return WorkResult(**self._counts, llm_outage=self._outage)

    def start_worker(self) -> None:
        pipe, far_end = self._context.Pipe()
        with far_end:
            process = self._context.Process(
                target=serve_assignments, args=(far_end, *self._arguments), daemon=True
            )
            process.start()
        self._processes[pipe] = process

    def assign(self) -> bool:
        """Gives each idle worker an assignment. Returns whether any worker is busy."""
        for pipe in self._processes.keys() - self._assignments.keys() - self._found_nothing:
            if self._posts_left <= 0:
                break
            # More than the model serves at once would only wait for a slot, instead of for new posts.
            asking = sum(assignment.may_ask_model for assignment in self._assignments.values())
            share = max(1, int(min(self._posts_left / len(self._processes), BATCH_POSTS)))
            self._assignments[pipe] = Assignment(share, self._outage is None and asking < self._model_slots)
            self._posts_left -= share
            self._found_nothing.add(pipe)
            with suppress(ConnectionError):  # Reading will tell that it died.
                pipe.send(self._assignments[pipe])
        return bool(self._assignments)

    def collect_reports(self) -> None:
        ready = wait(list(self._assignments), IDLE_SECONDS)
        if not ready:
            self._found_nothing.intersection_update(self._assignments)
        for pipe in [each for each in self._assignments if each in ready]:
            assignment = self._assignments.pop(pipe)
            try:
                report: BatchReport | str = pipe.recv()
            except (EOFError, OSError):
                self._replace(pipe)  # Its share stays spent: it may have committed before it died.
                continue
            if isinstance(report, str):
                raise OperatorError(report)
            self._posts_left += assignment.max_posts - report.counts["processed"] - report.counts["failed"]
            self._counts.update(report.counts)
            self._outage = self._outage or report.outage
            self._deaths_in_a_row = 0
            if report.claimed:
                self._found_nothing.clear()

    def close(self) -> None:
        for pipe, process in self._processes.items():
            pipe.close()
            if pipe in self._assignments:
                process.terminate()
        for process in self._processes.values():
            process.join(STOP_SECONDS)
            process.kill()

    def _replace(self, pipe: Pipe) -> None:
        pipe.close()
        self._processes.pop(pipe).join(STOP_SECONDS)
        self._counts["workers_lost"] += 1
        self._deaths_in_a_row += 1
        if self._deaths_in_a_row > MAX_DEATHS_IN_A_ROW_PER_WORKER * (len(self._processes) + 1):
            raise OperatorError("The news workers keep dying; their posts will return to the queue.")
        self.start_worker()
