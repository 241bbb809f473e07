"""One process's threads that wait for the same thing. Only the first in line asks the database."""

from bisect import insort
from collections.abc import Callable
from itertools import count
from threading import Event, Lock
from typing import NamedTuple, TypeVar

from resources.cancelling import NOTICE_SECONDS, raise_if_cancelled

Prize = TypeVar("Prize")


class Later(NamedTuple):
    seconds: float


class _Waiter(NamedTuple):
    rank: int
    arrival: int
    wake: Event


class Line:
    def __init__(self) -> None:
        self._waiters: list[_Waiter] = []
        self._arrivals = count()
        self._changing = Lock()
        self._attempting = Lock()

    def wait_for(self, attempt: Callable[[], Prize | Later], rank: int, cancel: Event | None) -> Prize:
        """The lowest rank goes first, and then the earliest to come. Attempts never overlap."""
        with self._changing:
            insort(self._waiters, waiter := _Waiter(rank, next(self._arrivals), Event()))
        try:
            while True:
                waiter.wake.clear()
                raise_if_cancelled(cancel)
                seconds = NOTICE_SECONDS
                if self._waiters[0] is waiter:
                    with self._attempting:
                        outcome = attempt()
                    if not isinstance(outcome, Later):
                        return outcome
                    seconds = min(seconds, outcome.seconds)
                waiter.wake.wait(seconds)
        finally:
            with self._changing:
                self._waiters.remove(waiter)
            self.nudge()

    def nudge(self) -> None:
        """Lets the first in line try again at once."""
        for first in self._waiters[:1]:
            first.wake.set()

    def length(self, up_to_rank: int) -> int:
        with self._changing:
            return sum(each.rank <= up_to_rank for each in self._waiters)
