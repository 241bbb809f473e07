"""The seeded random choices of a generated car, and the fixed date that it is made on."""

from base64 import urlsafe_b64encode
from collections.abc import Sequence
from datetime import date, timedelta
from random import Random
from typing import TypeVar

# The generated world's date. It is fixed, so that a seed gives the same cars on any day.
TODAY = date(2026, 6, 1)

Item = TypeVar("Item")


class CarRandom(Random):
    """A `Random` whose choices use `random()` and `randbytes()`, several times quicker than `choice`."""

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def between(self, low: int, high: int) -> int:
        return low + int(self.random() * (high - low + 1))

    def pick(self, items: Sequence[Item]) -> Item:
        return items[int(self.random() * len(items))]

    def pick_skewed(self, items: Sequence[Item]) -> Item:
        """Picks an item, an earlier one more often."""
        return items[int(self.random() ** 2.3 * len(items))]

    def digits(self, length: int) -> int:
        return self.between(10 ** (length - 1), 10**length - 1)

    def hexadecimal(self, length: int) -> str:
        return self.randbytes(length // 2 + 1).hex()[:length]

    def token(self, length: int) -> str:
        return urlsafe_b64encode(self.randbytes(length)).decode()[:length]

    def day_since(self, first: date) -> date:
        return first + timedelta(self.between(0, (TODAY - first).days))

    def recent_day(self) -> date:
        return TODAY - timedelta(self.between(0, 45))

    def recent_moment(self) -> str:
        return f"{self.recent_day()}T{self.between(10, 21)}:{self.between(10, 59)}:{self.between(10, 59)}"
