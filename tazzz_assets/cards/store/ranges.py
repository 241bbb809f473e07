"""The id ranges that partition a backfill, and how many cards each has to rebuild."""

from typing import NamedTuple

from resources.db.connections import Connection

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


def occupied_ranges(conn: Connection) -> list[IdRange]:
    """Returns the ranges that hold a car. It costs one index probe a range."""
    ranges: list[IdRange] = []
    statement = "SELECT id FROM parsed_cars WHERE id > %s ORDER BY id LIMIT 1"
    while row := conn.execute(statement, [ranges[-1].last_id if ranges else -1]).fetchone():
        ranges.append(IdRange.numbered(row[0] // RANGE_IDS))
    return ranges
