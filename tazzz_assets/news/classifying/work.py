"""`news work`: worker processes, and the turns that keep them within one limit.

Turns go by a pipe to each worker, not by shared memory, whose lock a killed worker would take with it.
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
    processed: int = 0  # Finished.
    classified: int = 0  # Of those, decided by a rule, a keyword or the model.
    llm_ok: int = 0
    llm_rejected: int = 0
    failed: int = 0
    parked: int = 0  # Of the failed.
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
    """Until `limit` posts have finished or failed, or none is due."""
    rules = load_rules(rules_file(settings))
    with connect(url) as conn:
        if not has_due_posts(conn, minds_outage=False):
            return WorkResult()
    with closing(_Crew(url, settings, rules, math.inf if limit is None else limit)) as crew:
        for _ in range(workers if limit is None else min(workers, limit)):
            crew.hire()
        while crew.hand_out_turns():
            crew.collect_reports()
            on_progress(crew.result)
    return crew.result


class _Crew:
    def __init__(self, url: str, settings: Settings, rules: Rules, limit: float) -> None:
        # Forking the caller itself is unsafe: under Dagster it has threads and connections.
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload([serve_assignments.__module__])
        self._arguments = (url, settings, rules)
        self._model_places = settings.max_concurrent_llm if is_llm_configured(settings) else math.inf
        self._posts_left = limit
        self._processes: dict[Pipe, multiprocessing.process.BaseProcess] = {}
        self._turns: dict[Pipe, Assignment] = {}
        self._found_nothing: set[Pipe] = set()  # Or are about to look; since the queue last changed.
        self._counts: Counter[str] = Counter()
        self._deaths_in_a_row = 0
        self._outage: str | None = None

    @property
    def result(self) -> WorkResult:
        return WorkResult(**self._counts, llm_outage=self._outage)

    def hire(self) -> None:
        pipe, far_end = self._context.Pipe()
        with far_end:
            process = self._context.Process(
                target=serve_assignments, args=(far_end, *self._arguments), daemon=True
            )
            process.start()
        self._processes[pipe] = process

    def hand_out_turns(self) -> bool:
        """Whether anyone is at work."""
        for pipe in self._processes.keys() - self._turns.keys() - self._found_nothing:
            if self._posts_left <= 0:
                break
            # More than the model serves at once would only wait for a slot, instead of for new posts.
            asking = sum(turn.may_ask_model for turn in self._turns.values())
            share = max(1, int(min(self._posts_left / len(self._processes), BATCH_POSTS)))
            self._turns[pipe] = Assignment(share, self._outage is None and asking < self._model_places)
            self._posts_left -= share
            self._found_nothing.add(pipe)
            with suppress(ConnectionError):  # Reading will tell that it died.
                pipe.send(self._turns[pipe])
        return bool(self._turns)

    def collect_reports(self) -> None:
        ready = wait(list(self._turns), IDLE_SECONDS)
        if not ready:
            self._found_nothing.intersection_update(self._turns)
        for pipe in [each for each in self._turns if each in ready]:
            turn = self._turns.pop(pipe)
            try:
                report: BatchReport | str = pipe.recv()
            except (EOFError, OSError):
                self._replace(pipe)  # Its share stays spent: it may have committed before it died.
                continue
            if isinstance(report, str):
                raise OperatorError(report)
            self._posts_left += turn.max_posts - report.counts["processed"] - report.counts["failed"]
            self._counts.update(report.counts)
            self._outage = self._outage or report.outage
            self._deaths_in_a_row = 0
            if report.claimed:
                self._found_nothing.clear()

    def close(self) -> None:
        for pipe, process in self._processes.items():
            pipe.close()
            if pipe in self._turns:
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
        self.hire()
