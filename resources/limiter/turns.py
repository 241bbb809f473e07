"""A rate for work that has priorities and may be cancelled.

`rates.reserve_turn` books a turn however far ahead. Here one is taken only when it is nearly due, so those
who give up waiting have used none, and urgent work never queues behind a backlog.
"""

import random
import time
from collections import deque
from collections.abc import Callable
from threading import Event

from resources.cancelling import pause
from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.limiter.line import Later, Line

QUERIES = load_queries(__file__)
# At a high rate, one statement takes all the turns that fall within this.
HORIZON_SECONDS = 0.05
# How long a waiter's claim to precedence outlives its last attempt. Longer than any pause between two.
AWAITED_SECONDS = 0.5


class Turns:
    """One a process for each name. Work of `yielding_rank` waits while any process has more urgent work."""

    def __init__(self, name: str, connection: Callable[[], Connection], yielding_rank: int) -> None:
        self._name = name
        self._connection = connection
        self._yielding_rank = yielding_rank
        self._line = Line()
        self._taken: deque[float] = deque()

    def wait(self, per_second: Callable[[], float], rank: int, cancel: Event | None = None) -> None:
        """`per_second` is asked anew during the wait, and may raise to end it."""
        due = self._line.wait_for(lambda: self._take(per_second(), rank), rank, cancel)
        pause(due - time.monotonic(), cancel)

    def postpone(self, seconds: float) -> None:
        """No process gets a turn before then."""
        self._connection().execute(QUERIES["postpone"], {"name": self._name, "seconds": seconds})

    def _take(self, per_second: float, rank: int) -> float | Later:
        while self._taken:
            if (due := self._taken.popleft()) > time.monotonic() - HORIZON_SECONDS:
                return due
        yields = rank >= self._yielding_rank
        parameters = {
            "name": self._name,
            "gap_seconds": 1 / per_second,
            "wanted": self._line.length(rank if yields else self._yielding_rank - 1),
            "yields": yields,
            "horizon_seconds": HORIZON_SECONDS,
            "awaited_seconds": AWAITED_SECONDS,
        }
        while not (row := self._connection().execute(QUERIES["take"], parameters).fetchone()):
            self.postpone(0)  # Creates the row.
        granted: int = row[0]
        wait_seconds: float = row[1]
        if not granted:  # The jitter gives each process the same chance.
            early_seconds = wait_seconds - HORIZON_SECONDS * random.uniform(0.2, 1)
            return Later(early_seconds if wait_seconds > HORIZON_SECONDS else HORIZON_SECONDS)
        first = time.monotonic() + wait_seconds
        self._taken.extend(first + number / per_second for number in range(1, granted))
        return first
