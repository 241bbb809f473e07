"""Finding the cars of rows that have no id, among rows and cars that differ only in price."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from tazzz_assets.listings.values import stable_id


class Row(NamedTuple):
    row_id: str
    price: float


@dataclass(eq=False)
class Candidate:
    source_id: str  # The id of its first row, unless that was taken.
    row_id: str  # The id of its latest row.
    price: float
    priced_at: float  # In Unix seconds.
    is_active: bool = True
    is_own: bool = True  # False for a car without a source, which the rows' source may adopt.


def match_rows(
    deliveries: Iterable[tuple[float, Sequence[Row]]], stored: Sequence[Candidate]
) -> Iterator[dict[str, str]]:
    """Yields for each delivery, oldest first, the `source_id` of each row's car, by `row_id`.

    A delivery is a time in Unix seconds, and distinct rows. Those are separate cars.
    """
    own_ids = {car.source_id for car in stored if car.is_own}
    cars = [car for car in stored if car.is_own or car.source_id not in own_ids]
    for observed_at, rows in deliveries:
        found = _match_equal(rows, cars)
        taken = set(found.values())
        left_rows = [row for row in rows if row not in found]
        found |= _match_repriced(left_rows, [car for car in cars if car not in taken])
        # An older price changes no car, so here a guess is harmless, and a new car would be a double.
        taken = set(found.values())
        later = [car for car in cars if car not in taken and car.is_own and car.priced_at > observed_at]
        found |= _match_nearest([row for row in rows if row not in found], later)
        used_ids = {car.source_id for car in cars}
        for row in rows:
            if row not in found:
                found[row] = Candidate(_free_id(row.row_id, used_ids), *row, observed_at)
                cars.append(found[row])
            if (car := found[row]).priced_at <= observed_at:
                car.row_id, car.price, car.priced_at = *row, observed_at
        yield {row.row_id: car.source_id for row, car in found.items()}


def _match_equal(rows: Sequence[Row], cars: Sequence[Candidate]) -> dict[Row, Candidate]:
    """Pairs each row with the car whose latest row it equals, or else whose first row."""
    found: dict[Row, Candidate] = {}
    for field in ("row_id", "source_id"):
        taken = set(found.values())
        best_last = sorted(
            (car for car in cars if car not in taken), key=lambda car: (car.is_own, car.is_active)
        )
        by_id = {getattr(car, field): car for car in best_last}
        found |= {row: by_id[row.row_id] for row in rows if row not in found and row.row_id in by_id}
    return found


def _match_repriced(rows: Sequence[Row], cars: Sequence[Candidate]) -> dict[Row, Candidate]:
    """Pairs rows and cars by price, unless cars outnumber rows: a guess could show a false price drop."""
    best = max(((car.is_own, car.is_active) for car in cars), default=None)
    cars = sorted((car for car in cars if (car.is_own, car.is_active) == best), key=lambda car: car.price)
    left = sorted(rows, key=lambda row: row.price)
    if len(cars) >= len(left):
        return dict(zip(left, cars, strict=True)) if len(cars) == len(left) else {}
    return _match_nearest(left, cars)


def _match_nearest(rows: Sequence[Row], cars: Sequence[Candidate]) -> dict[Row, Candidate]:
    """Gives each car, the cheapest first, the row nearest to it in price, while rows last."""
    left, found = sorted(rows, key=lambda row: row.price), {}
    for car in sorted(cars, key=lambda car: car.price)[: len(left)]:
        above = bisect_left(left, car.price, key=lambda row: row.price)
        neighbours = range(max(above - 1, 0), min(above + 1, len(left)))
        found[left.pop(min((abs(left[place].price - car.price), place) for place in neighbours)[1])] = car
    return found


def _free_id(row_id: str, used_ids: set[str]) -> str:
    """Returns the row's own id, or a derived one if a car that was repriced since holds it."""
    others = (stable_id(row_id, number) for number in count())
    return next(each for each in others if each not in used_ids) if row_id in used_ids else row_id
