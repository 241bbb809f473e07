"""The log of changed cars, `catalog_changes`: asking what an index has not seen, and pruning the log.

An index reflects one Postgres snapshot. A check returns the cars that differ between that snapshot and the
check's own, as they are in the latter. So applying a check moves an index exactly to the check's snapshot.
"""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple, TypeAlias

import msgspec
from psycopg.rows import class_row

from resources.db.batches import delete_in_batches
from resources.db.connections import Connection
from resources.db.queries import load_queries
from tazzz_assets.cards.read.selection import Statement
from tazzz_assets.catalog.filters import IS_SUSPICIOUS, LISTS
from tazzz_assets.catalog.market import Estimate, Market
from tazzz_assets.catalog.sorts import NUMBERS
from tazzz_assets.catalog.words import WORDS_SQL

QUERIES = load_queries(__file__)
# The index takes these expressions from Postgres for each car, as one row of facts.
FACTS = {
    "id": "id",
    **NUMBERS,
    **{name: each.sql for name, each in LISTS.items() if name != IS_SUSPICIOUS},
    "words": f"array_to_string(tsvector_to_array({WORDS_SQL}), ' ')",
}
# A running API is less than a second behind, and a load takes seconds.
KEPT = timedelta(minutes=10)
PRUNED_ROWS = 10_000

ESTIMATES_SQL = QUERIES["estimates"].as_string()
FACTS_SQL = ", ".join(FACTS.values())

Facts: TypeAlias = Sequence[Any]
# Maps a car's id to its facts, or to None if it is no longer active.
Changed: TypeAlias = dict[int, Facts | None]


class IndexVersion(NamedTuple):
    """The state of the database that an index reflects."""

    epoch: str | None  # See the SQL function catalog_epoch.
    snapshot: str


class ChangeCheck(msgspec.Struct, array_like=True):
    """The result of a check: the database's state now, and the cars that changed since the index's."""

    epoch: str | None
    snapshot: str
    pruned_through: str | None
    # Holds one id a change, and one more than was allowed if there are too many. None is a new version of the
    # market prices.
    car_ids: list[int | None]
    cars: list[list[Any]] | None  # Holds the facts of the changed cars that are active.
    estimates: list[Estimate] | None = None  # Holds that version, if the check asked for it.

    @property
    def version(self) -> IndexVersion:
        return IndexVersion(self.epoch, self.snapshot)

    def changed(self) -> Changed:
        car_ids = (car_id for car_id in self.car_ids if car_id is not None)
        return dict.fromkeys(car_ids) | {car[0]: car for car in self.cars or ()}


read_check = msgspec.json.Decoder(ChangeCheck).decode


def facts_statement(conditions: Statement) -> Statement:
    sql = QUERIES["facts"].as_string().format(facts=FACTS_SQL, conditions=conditions.sql)
    return Statement(sql, conditions.parameters)


def read_version(conn: Connection) -> IndexVersion:
    return conn.cursor(row_factory=class_row(IndexVersion)).execute(QUERIES["version"]).fetchall()[0]


def market_of(estimates: Sequence[Sequence[Any]]) -> Market:
    """Returns the market prices, given the value of `ESTIMATES_SQL`."""
    return Market(msgspec.convert(estimates, list[Estimate]))


def is_older(snapshot: str, other: str) -> bool:
    """Returns whether a snapshot precedes another of its epoch, by xmax and then by running transactions."""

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
    return delete_in_batches(conn, QUERIES["prune"], {"limit": PRUNED_ROWS})
