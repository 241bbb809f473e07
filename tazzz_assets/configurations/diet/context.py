"""The context of a step of the diet, for a command and for Dagster alike: batches, ranges, faults."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from msgspec import Struct
from psycopg.sql import SQL, Composed

from resources.db.batches import BatchRunner
from resources.db.connections import Connection
from resources.db.queries import fetch_values
from resources.settings import Settings
from tazzz_assets.cards.store.planning import IdRange
from tazzz_assets.configurations.storage.forms import SheetKey

# A row in the old form holds most of a megabyte.
BATCH_ROWS = 50
MAX_LISTED_FAULTS = 1000

BatchResult = TypeVar("BatchResult")

RANGE_IDS = 2000


class SheetFault(Struct):
    config_car_id: int
    source: str
    cause: str


def add_fault(faults: list[SheetFault], key: SheetKey, cause: str) -> None:
    if len(faults) < MAX_LISTED_FAULTS:
        faults.append(SheetFault(key.config_car_id, key.source, cause))


@dataclass(frozen=True)
class DietContext:
    runner: BatchRunner
    settings: Settings
    notify: Callable[[str], None]  # Shows the operator a sentence at once.

    @property
    def tell(self) -> Callable[[str], None]:
        return self.notify

    @property
    def conn(self) -> Connection:
        return self.runner.conn

    def batches(
        self,
        next_ids: SQL | Composed,
        parameters: Mapping[str, Any],
        process: Callable[[Sequence[int]], BatchResult],
        prepare: Callable[[Sequence[int]], None] = lambda ids: None,
        after_id: int = -1,
    ) -> Iterator[BatchResult]:
        """Processes ids in batches. `next_ids` picks the rows still to do, so no checkpoint is kept."""

        def read_ids(after_id: int, limit: int) -> list[int]:
            return fetch_values(self.conn, next_ids, {**parameters, "after_id": after_id, "limit": limit})

        throttle = self.runner.throttle
        runner = replace(
            self.runner, throttle=replace(throttle, batch_rows=min(throttle.batch_rows, BATCH_ROWS))
        )
        return runner.run(read_ids, process, prepare=prepare, after_id=after_id)


def occupied_ranges(conn: Connection) -> list[IdRange]:
    numbers = fetch_values(conn, "SELECT DISTINCT id / %s FROM car_configurations ORDER BY 1", [RANGE_IDS])
    return [IdRange(number * RANGE_IDS, (number + 1) * RANGE_IDS - 1) for number in numbers]
