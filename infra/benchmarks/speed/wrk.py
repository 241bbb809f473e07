"""Load from wrk, with a record of every request."""

import math
import resource
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple

from infra.benchmarks.scratch import LOOPBACK
from infra.benchmarks.workload import percentile
from resources.errors import OperatorError

TIMEOUT_SECONDS = 2
NO_REPLY = 0
AT_ONCE = 0.0


class Step(NamedTuple):
    due_seconds: float  # From the run's start. With AT_ONCE, it follows the reply before it.
    path: str


class Reply(NamedTuple):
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


def latency_ms(replies: Iterable[Reply], share: float = 0.95) -> float:
    """A miss counts as infinitely slow."""
    return percentile([each.ms for each in replies] or [math.inf], share)


def served_per_second(replies: Sequence[Reply]) -> float:
    seconds = max(each.ended_at for each in replies) - min(each.started_at for each in replies)
    return sum(not each.is_miss for each in replies) / seconds


def run_closed(
    port: int,
    paths: Sequence[str],
    seconds: float,
    *,
    connections: int = 1,
    gzip: bool = True,
    repeats: bool = True,
) -> list[Reply]:
    """Each connection asks again as soon as it has its reply."""
    lanes = [
        [Step(AT_ONCE, path) for path in paths[number % len(paths) :: connections]]
        for number in range(connections)
    ]
    return [reply for lane in run_lanes(port, lanes, seconds, gzip=gzip, repeats=repeats) for reply in lane]


def run_lanes(
    port: int, lanes: Sequence[Sequence[Step]], seconds: float, *, gzip: bool = True, repeats: bool = False
) -> list[list[Reply]]:
    """A connection for each lane. It ends with its steps, or with its first reply after `seconds`."""
    with tempfile.TemporaryDirectory(prefix="tazzz-wrk-") as name:
        folder = Path(name)
        is_scheduled = lanes[0][0].due_seconds != AT_ONCE
        # The threads need time to start, which must not count as a wait for the server.
        lead_seconds = 0.2 * is_scheduled + 0.002 * len(lanes)
        start = _now() + lead_seconds
        for number, lane in enumerate(lanes):
            lines = (f"{due and start + due:.6f} {path}\n" for due, path in lane)
            (folder / f"{number}.in").write_text("".join(lines))
        command = [
            require_wrk(),
            *(f"--{option}={len(lanes)}" for option in ("threads", "connections")),
            f"--duration={math.ceil(lead_seconds + seconds + TIMEOUT_SECONDS)}",
            f"--script={Path(__file__).with_suffix('.lua')}",
            *(["--header=Accept-Encoding: gzip"] if gzip else []),
            f"http://{LOOPBACK}:{port}",
            *("--", name, str(time.CLOCK_MONOTONIC), str(start + seconds), "repeat" if repeats else "once"),
        ]
        finished = _run(command, len(lanes))
        return [
            _read_replies(folder / f"{number}.out", lane, start, is_finished=number in finished)
            for number, lane in enumerate(lanes)
        ]


def _run(command: list[str], lanes: int) -> set[int]:
    """The lanes that finished. By itself wrk stops only at a whole second."""
    finished: set[int] = set()
    complaints = []
    # A lane holds three descriptors, and the usual limit is 1,024.
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= allowed < 4 * lanes:
        resource.setrlimit(resource.RLIMIT_NOFILE, (4 * lanes if most < 0 else min(4 * lanes, most), most))
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            for line in process.stderr or ():
                if line.startswith("finished "):
                    finished.add(int(line.split()[1]))
                else:
                    complaints.append(line.strip())
                if len(finished) == lanes:
                    return finished
            if process.wait():
                raise OperatorError(f"wrk failed: {' '.join(complaints[:3]) or process.returncode}")
        finally:
            process.kill()
    return finished


def _read_replies(log: Path, lane: Sequence[Step], start: float, *, is_finished: bool) -> list[Reply]:
    replies = []
    for line in log.read_text().splitlines():
        number, status, body_bytes, sent_at, ended_at = line.split()
        due_seconds, path = lane[int(number)]
        started_at = min(float(sent_at), start + due_seconds if due_seconds else math.inf)
        replies.append(Reply(path, int(status), int(body_bytes), started_at, float(ended_at)))
    if not is_finished:
        started_at = replies[-1].ended_at if replies else start
        replies.append(Reply(lane[len(replies) % len(lane)].path, NO_REPLY, 0, started_at, _now()))
    return replies


def _now() -> float:
    """By the script's clock."""
    return time.clock_gettime(time.CLOCK_MONOTONIC)
