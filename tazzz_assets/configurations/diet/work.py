"""What each step of the diet works with, for a command and for Dagster alike."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from msgspec import Struct
from psycopg.sql import SQL, Composed

from resources.db.batches import BatchRunner
from resources.db.connections import Connection
from resources.settings import Settings
from tazzz_assets.configurations.storage.forms import SheetKey

# A row in the old form holds most of a megabyte.
BATCH_ROWS = 50
MAX_LISTED_FAULTS = 1000

Outcome = TypeVar("Outcome")


class Fault(Struct):
    config_car_id: int
    source: str
    cause: str


def add_fault(faults: list[Fault], key: SheetKey, cause: str) -> None:
    if len(faults) < MAX_LISTED_FAULTS:
        faults.append(Fault(*key, cause))


@dataclass(frozen=True)
class Work:
    runner: BatchRunner
    settings: Settings
    tell: Callable[[str], None]  # What the operator should know at once.

    @property
    def conn(self) -> Connection:
        return self.runner.conn

    def batches(
        self,
        next_ids: SQL | Composed,
        parameters: Mapping[str, Any],
        process: Callable[[Sequence[int]], Outcome],
        prepare: Callable[[Sequence[int]], None] = lambda ids: None,
        after_id: int = -1,
    ) -> Iterator[Outcome]:
        """`next_ids` picks the rows that still need the work, so it resumes with no checkpoint."""

        def read_ids(after_id: int, limit: int) -> list[int]:
            rows = self.conn.execute(next_ids, {**parameters, "after_id": after_id, "limit": limit})
            return [row_id for (row_id,) in rows]

        throttle = self.runner.throttle
        runner = replace(
            self.runner, throttle=replace(throttle, batch_rows=min(throttle.batch_rows, BATCH_ROWS))
        )
        return runner.run(read_ids, process, prepare=prepare, after_id=after_id)
