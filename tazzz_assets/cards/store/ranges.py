"""The id ranges that partition a backfill, and how many cards each has to rebuild."""

from typing import NamedTuple

from resources.db.connections import Connection
from resources.db.queries import fetch_value, load_queries

QUERIES = load_queries(__file__)
RANGE_IDS = 20_000


class IdRange(NamedTuple):
    first_id: int
    last_id: int

    @classmethod
    def numbered(cls, number: int) -> "IdRange":
        return cls(number * RANGE_IDS, (number + 1) * RANGE_IDS - 1)

    @classmethod
    def from_key(cls, key: str) -> "IdRange":
        first, last = key.split("-")
        return cls(int(first), int(last))

    @property
    def key(self) -> str:
        return f"{self.first_id:07}-{self.last_id:07}"


ALL_IDS = IdRange(0, 2**63 - 1)


def count_outdated(conn: Connection, id_range: IdRange | None = None) -> int:
    """Counts the cars whose card is missing or stale."""
    return int(fetch_value(conn, QUERIES["count_outdated"], (id_range or ALL_IDS)._asdict(), prepare=False))


def occupied_ranges(conn: Connection) -> list[IdRange]:
    """Returns the ranges that hold a car. It costs one index probe a range."""
    ranges: list[IdRange] = []
    statement = "SELECT id FROM parsed_cars WHERE id > %s ORDER BY id LIMIT 1"
    while (car_id := fetch_value(conn, statement, [ranges[-1].last_id if ranges else -1])) is not None:
        ranges.append(IdRange.numbered(car_id // RANGE_IDS))
    return ranges
