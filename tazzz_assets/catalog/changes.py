"""The log of changed cars, `catalog_changes`: asking what an index has not seen, and pruning the log.

An index reflects one Postgres snapshot. A check returns the cars that differ between that snapshot and the
check's own, as they are in the latter. So applying a check moves an index exactly to the check's snapshot.
"""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple, TypeAlias

import msgspec

from resources.db.batches import commit_batch
from resources.db.connections import Connection
from resources.db.queries import load_queries
from tazzz_assets.cards.read.selection import Statement
from tazzz_assets.catalog.filters import LISTS
from tazzz_assets.catalog.sorts import NUMBERS
from tazzz_assets.catalog.words import WORDS_SQL

QUERIES = load_queries(__file__)
# A row of facts, as the index takes it from Postgres.
FACTS = {
    "id": "id",
    **NUMBERS,
    **{name: each.sql for name, each in LISTS.items()},
    "words": f"array_to_string(tsvector_to_array({WORDS_SQL}), ' ')",
}
# A running API is less than a second behind, and a load takes seconds.
KEPT = timedelta(minutes=10)
PRUNED_ROWS = 10_000

_FACTS_SQL = ", ".join(FACTS.values())
_CHECK = QUERIES["check"].as_string().format(facts=_FACTS_SQL)

Facts: TypeAlias = Sequence[Any]
# By a car's id: its facts, or None if it is no longer active.
Changed: TypeAlias = dict[int, Facts | None]


class Version(NamedTuple):
    epoch: str | None  # See the SQL function catalog_epoch.
    snapshot: str


class Check(msgspec.Struct, array_like=True):
    epoch: str | None
    snapshot: str
    pruned_through: str | None
    car_ids: list[int]  # One for each change, and one more than was allowed if there are too many.
    cars: list[list[Any]] | None  # The facts of those that are active.

    @property
    def version(self) -> Version:
        return Version(self.epoch, self.snapshot)

    def changed(self) -> Changed:
        return dict.fromkeys(self.car_ids) | {car[0]: car for car in self.cars or ()}


read_check = msgspec.json.Decoder(Check).decode


def check_statement(seen: Version, max_changes: int) -> Statement:
    """Returns a statement that gives one text, for `read_check`."""
    return Statement(_CHECK, {"seen": seen.snapshot, "max_changes": max_changes})


def facts_statement(conditions: Statement) -> Statement:
    sql = QUERIES["facts"].as_string().format(facts=_FACTS_SQL, conditions=conditions.sql)
    return Statement(sql, conditions.parameters)


def read_version(conn: Connection) -> Version:
    return Version(*conn.execute(QUERIES["version"]).fetchall()[0])


def is_older(snapshot: str, other: str) -> bool:
    """Compares two snapshots of one epoch. A later one has a higher xmax, or fewer transactions running."""

    def age(text: str) -> tuple[int, int]:
        _, xmax, running = text.split(":")
        return int(xmax), -(running.count(",") + 1) if running else 0

    return age(snapshot) < age(other)


def has_changes(conn: Connection) -> bool:
    return conn.execute(QUERIES["has_changes"]).fetchone() is not None


def prune_changes(conn: Connection) -> int:
    """Deletes what had committed by the last pruning, and returns how many. `conn` is in autocommit mode.

    The age of a row would not do: a transaction that commits late brings old rows that no index has seen.
    """
    conn.execute(QUERIES["advance_pruning"], {"kept": KEPT})
    total = 0
    while deleted := commit_batch(
        conn, lambda: conn.execute(QUERIES["prune"], {"limit": PRUNED_ROWS}, prepare=False).rowcount
    ):
        total += deleted
    return total
