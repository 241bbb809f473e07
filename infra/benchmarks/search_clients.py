"""The benchmark's visitors: the followers of searches, and one who keeps reading GET /cars.

`python -m infra.benchmarks.search_clients PORT` is the reader, whose timings must not wait for the others.
"""

import http.client
import json
import select
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from tempfile import TemporaryFile
from threading import Barrier
from typing import Any

import msgspec

from infra.benchmarks.scratch import LOOPBACK
from resources.errors import OperatorError
from tazzz_assets.catalog.query import CarFilter

READS_PER_SECOND = 40
TIMEOUT_SECONDS = 120


@dataclass
class Followed:
    """What one visitor saw. Times are of `time.time()`, as in the stand-ins' log."""

    asked_at: float
    first_stored_at: float | None = None
    first_live_at: float | None = None
    done_at: float | None = None
    cards: Counter[tuple[int, str]] = field(default_factory=Counter)  # By car and stage.

    def note(self, kind: str, data: dict[str, Any], now: float) -> None:
        if kind == "done":
            self.done_at = now
        elif kind == "card":
            self.cards[data["id"], data["stage"]] += 1
            if data["stage"] == "stored":
                self.first_stored_at = self.first_stored_at or now
            elif data["stage"] != "withdrawn":
                self.first_live_at = self.first_live_at or now

    def lost_count(self, expected_count: int) -> int:
        return max(0, expected_count - self._full_count)

    def doubled_count(self, expected_count: int) -> int:
        return self.cards.total() - len(self.cards) + max(0, self._full_count - expected_count)

    @property
    def _full_count(self) -> int:
        return sum(stage == "full" for _, stage in self.cards)


def search_at_once(port: int, searches: Sequence[CarFilter]) -> list[Followed]:
    start = Barrier(len(searches))
    with ThreadPoolExecutor(len(searches)) as threads:
        return list(threads.map(lambda filters: _follow(port, filters, start), searches))


def _follow(port: int, filters: CarFilter, start: Barrier) -> Followed:
    given = {name: value for name, value in msgspec.structs.asdict(filters).items() if value}
    with closing(http.client.HTTPConnection(LOOPBACK, port, timeout=TIMEOUT_SECONDS)) as client:
        start.wait()
        followed = Followed(time.time())
        client.request("POST", "/searches", json.dumps(given), {"Content-Type": "application/json"})
        key = json.load(_accepted(client))["id"]
        client.request("GET", f"/searches/{key}/events", headers={"Accept": "text/event-stream"})
        for kind, data in _events(_accepted(client)):
            followed.note(kind, data, time.time())
    if followed.done_at is None:
        raise OperatorError("A search's stream ended before the search did, in the benchmark.")
    return followed


def _accepted(client: http.client.HTTPConnection) -> http.client.HTTPResponse:
    reply = client.getresponse()
    if reply.status not in (http.client.OK, http.client.ACCEPTED):
        raise OperatorError(f"The API answered {reply.status} in the benchmark: {reply.read(300)!r}")
    return reply


def _events(lines: Iterable[bytes]) -> Iterator[tuple[str, dict[str, Any]]]:
    fields: dict[bytes, bytes] = {}
    for line in lines:
        if line.strip():
            name, _, value = line.partition(b":")
            fields[name] = value.strip()
            continue
        if b"data" in fields:
            yield fields[b"event"].decode(), msgspec.json.decode(fields[b"data"])
        fields = {}


@contextmanager
def reading_pages(port: int) -> Iterator[list[tuple[float, float]]]:
    """Reads pages meanwhile. Afterwards the list holds when each was asked for, and its milliseconds."""
    timings: list[tuple[float, float]] = []
    command = [sys.executable, "-P", "-m", __name__, str(port)]
    with TemporaryFile() as output:
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output) as reader:
            yield timings
        if reader.returncode:
            raise OperatorError("GET /cars failed in the benchmark; see the traceback above.")
        output.seek(0)
        timings += map(tuple, json.load(output))


def _read_pages(port: int) -> None:
    """Reads pages until its input is closed, and prints their timings."""
    timings = []
    with closing(http.client.HTTPConnection(LOOPBACK, port, timeout=TIMEOUT_SECONDS)) as client:
        while not select.select([sys.stdin], [], [], 1 / READS_PER_SECOND)[0]:
            asked_at, started = time.time(), time.perf_counter()
            client.request("GET", "/cars", headers={"Accept-Encoding": "gzip"})
            _accepted(client).read()
            timings.append((asked_at, (time.perf_counter() - started) * 1000))
    print(json.dumps(timings))


if __name__ == "__main__":
    _read_pages(int(sys.argv[1]))
