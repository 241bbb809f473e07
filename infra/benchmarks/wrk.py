"""Sends load with wrk, records every request, and sums the records up."""

import math
import resource
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple

from infra.benchmarks.scratch import LOOPBACK, RunningApi, Scratch
from infra.benchmarks.workload import Figures, RequestSample, page_kind, percentile
from resources.errors import OperatorError

TIMEOUT_SECONDS = 2
NO_REPLY = 0
AT_ONCE = 0.0
SATURATING_CONNECTIONS = 16


class ScheduledRequest(NamedTuple):
    due_seconds: float  # From the run's start. With AT_ONCE, it follows the reply before it.
    path: str


class TimedReply(NamedTuple):
    path: str
    status: int
    body_bytes: int
    started_at: float  # When it was sent, or when it was due if that is earlier.
    ended_at: float

    @property
    def elapsed_ms(self) -> float:
        return (self.ended_at - self.started_at) * 1000

    @property
    def is_miss(self) -> bool:
        return self.status != HTTPStatus.OK or self.elapsed_ms > TIMEOUT_SECONDS * 1000

    @property
    def ms(self) -> float:
        return math.inf if self.is_miss else self.elapsed_ms


def require_wrk() -> str:
    if program := shutil.which("wrk"):
        return program
    raise OperatorError("This benchmark needs the load generator wrk; on Debian, `apt install wrk`.")


def latency_ms(replies: Iterable[TimedReply], share: float = 0.95) -> float:
    """Returns a percentile of the replies' times, in which a miss is infinitely slow."""
    return percentile([each.ms for each in replies] or [math.inf], share)


def latency_figures(name: str, replies: Sequence[TimedReply], percents: Iterable[int] = (50, 95)) -> Figures:
    return {f"{name}_p{percent}_ms": latency_ms(replies, percent / 100) for percent in percents}


def p95_by_kind(replies: Sequence[TimedReply]) -> Figures:
    by_kind = defaultdict(list)
    for reply in replies:
        by_kind[page_kind(reply.path)].append(reply)
    return {f"{kind}_page_p95_ms": latency_ms(own) for kind, own in sorted(by_kind.items())}


def served_per_second(replies: Sequence[TimedReply]) -> float:
    seconds = max(each.ended_at for each in replies) - min(each.started_at for each in replies)
    return sum(not each.is_miss for each in replies) / seconds


@contextmanager
def warm_api(
    scratch: Scratch, seconds: float, connections: int = 1
) -> Iterator[tuple[RunningApi, RequestSample]]:
    """Yields a new API and requests for it, after warming the page cache and sending `seconds` of pages."""
    requests = scratch.sample_requests()
    scratch.warm_cache()
    with scratch.serving() as api:
        if seconds:
            run_closed(api.port, requests.pages[::-1], scratch.seconds(seconds), connections=connections)
        yield api, requests


def run_closed(
    port: int,
    paths: Sequence[str],
    seconds: float,
    *,
    connections: int = 1,
    gzip: bool = True,
    repeats: bool = True,
) -> list[TimedReply]:
    """Sends closed-loop load: each connection asks again as soon as it has its reply."""
    schedules = [
        [ScheduledRequest(AT_ONCE, path) for path in paths[number % len(paths) :: connections]]
        for number in range(connections)
    ]
    by_connection = run_schedules(port, schedules, seconds, gzip=gzip, repeats=repeats)
    return [reply for replies in by_connection for reply in replies]


def run_schedules(
    port: int,
    schedules: Sequence[Sequence[ScheduledRequest]],
    seconds: float,
    *,
    gzip: bool = True,
    repeats: bool = False,
) -> list[list[TimedReply]]:
    """Runs each schedule on its own connection, to its end or to its first reply after `seconds`."""
    with tempfile.TemporaryDirectory(prefix="tazzz-wrk-") as name:
        folder = Path(name)
        is_scheduled = schedules[0][0].due_seconds != AT_ONCE
        # The threads need time to start, which must not count as a wait for the server.
        lead_seconds = 0.2 * is_scheduled + 0.002 * len(schedules)
        start = _now() + lead_seconds
        for number, schedule in enumerate(schedules):
            lines = (f"{due and start + due:.6f} {path}\n" for due, path in schedule)
            (folder / f"{number}.in").write_text("".join(lines))
        command = [
            require_wrk(),
            *(f"--{option}={len(schedules)}" for option in ("threads", "connections")),
            f"--duration={math.ceil(lead_seconds + seconds + TIMEOUT_SECONDS)}",
            f"--script={Path(__file__).with_suffix('.lua')}",
            *(["--header=Accept-Encoding: gzip"] if gzip else []),
            f"http://{LOOPBACK}:{port}",
            *("--", name, str(time.CLOCK_MONOTONIC), str(start + seconds), "repeat" if repeats else "once"),
        ]
        finished = _run(command, len(schedules))
        return [
            _read_replies(folder / f"{number}.out", schedule, start, is_finished=number in finished)
            for number, schedule in enumerate(schedules)
        ]


def _run(command: list[str], connections: int) -> set[int]:
    """Runs wrk and returns the connections that finished. By itself it would stop only at a whole second."""
    finished: set[int] = set()
    complaints = []
    # A connection holds three descriptors, and the usual limit is 1,024.
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= allowed < 4 * connections:
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (4 * connections if most < 0 else min(4 * connections, most), most)
        )
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            for line in process.stderr or ():
                if line.startswith("finished "):
                    finished.add(int(line.split()[1]))
                else:
                    complaints.append(line.strip())
                if len(finished) == connections:
                    return finished
            if process.wait():
                raise OperatorError(f"wrk failed: {' '.join(complaints[:3]) or process.returncode}")
        finally:
            process.kill()
    return finished


def _read_replies(
    log: Path, schedule: Sequence[ScheduledRequest], start: float, *, is_finished: bool
) -> list[TimedReply]:
    replies = []
    for line in log.read_text().splitlines():
        number, status, body_bytes, sent_at, ended_at = line.split()
        due_seconds, path = schedule[int(number)]
        started_at = min(float(sent_at), start + due_seconds if due_seconds else math.inf)
        replies.append(TimedReply(path, int(status), int(body_bytes), started_at, float(ended_at)))
    if not is_finished:
        started_at = replies[-1].ended_at if replies else start
        replies.append(
            TimedReply(schedule[len(replies) % len(schedule)].path, NO_REPLY, 0, started_at, _now())
        )
    return replies


def _now() -> float:
    """Returns the time by the clock that the Lua script reads."""
    return time.clock_gettime(time.CLOCK_MONOTONIC)
