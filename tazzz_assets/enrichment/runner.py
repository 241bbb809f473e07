"""The one runner of enrichers: it sweeps for cars that need one, then works off its queue."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from copy import copy

import psycopg
from psycopg.sql import SQL

from resources.db.batches import BatchRunner, commit_batch
from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_values, load_queries
from resources.errors import OperatorError
from resources.logs import get_logger
from resources.settings import Settings
from tazzz_assets.enrichment import queue
from tazzz_assets.enrichment.enricher import Enrich, Enricher
from tazzz_assets.listings.derived import apply_corrections
from tazzz_assets.listings.model import Car
from tazzz_assets.listings.storage import decode_cars, lock_revs, update_cars
from tazzz_assets.listings.upkeep import tidy_after

QUERIES = load_queries(__file__)
# The wait after a failed run, so that an outage does not start a run at every tick.
BACKOFF_SECONDS = 60


def why_off(enricher: Enricher) -> str:
    return f"It is turned off until {enricher.enabled_by} is set."


def run_enricher(runner: BatchRunner, enricher: Enricher, settings: Settings) -> dict[str, int]:
    """Runs an enricher over the cars that wait for it. Counts them: `checked`, `changed`, `postponed`."""
    if not enricher.is_enabled(settings):
        raise OperatorError(f"The enricher {enricher.name} cannot run. {why_off(enricher)}")
    conn = runner.conn
    try:
        with queue.kept_enabled(conn, enricher):
            _sweep_if_due(runner, enricher, settings)
            counts = _work_off_queue(runner, enricher, settings)
    except Exception:
        with suppress(psycopg.Error):
            conn.execute(QUERIES["back_off"], {"name": enricher.name, "seconds": BACKOFF_SECONDS})
        raise
    conn.execute(QUERIES["finish"], {"name": enricher.name})
    queue.shrink_if_empty(conn)
    return {name: counts[name] for name in ("checked", "changed", "postponed")}


def _sweep_if_due(runner: BatchRunner, enricher: Enricher, settings: Settings) -> None:
    conn = runner.conn
    inputs = enricher.inputs(conn, settings)
    if queue.swept_inputs(conn, enricher) == inputs:
        return
    statement = QUERIES["next_matching_ids"].format(condition=queue.condition_of(enricher))
    queue.turn_on(conn, enricher)
    commit_batch(conn, lambda: conn.execute(QUERIES["wait_for_writers"]))

    def next_ids(after_id: int, limit: int) -> list[int]:
        return fetch_values(conn, statement, {"after_id": after_id, "limit": limit}, prepare=False)

    for _ in runner.run(next_ids, lambda ids: queue.queue_where(conn, ids, {enricher.name: SQL("true")})):
        pass
    conn.execute(QUERIES["note_sweep"], {"name": enricher.name, "inputs": inputs})


def _work_off_queue(runner: BatchRunner, enricher: Enricher, settings: Settings) -> Counter[str]:
    conn = runner.conn
    if not queue.next_due_ids(conn, enricher, -1, 1):
        return Counter()
    batch = _EnricherBatch(conn, enricher, enricher.start(conn, settings))

    def next_ids(after_id: int, limit: int) -> list[int]:
        return queue.next_due_ids(conn, enricher, after_id, min(limit, enricher.batch_rows))

    counts = Counter[str]()
    for batch_counts in runner.run(next_ids, batch.write, prepare=batch.compute):
        counts += batch_counts
        changed = batch_counts["changed"]
        tidy_after(conn, changed, queued_rows=batch_counts["checked"] - changed)
    return counts


class _EnricherBatch:
    """A batch that is computed without locks. It writes only the cars that have not changed meanwhile."""

    def __init__(self, conn: Connection, enricher: Enricher, enrich: Enrich) -> None:
        self._conn = conn
        self._enricher = enricher
        self._enrich = enrich
        self._revs: dict[int, int] = {}
        self._changed: list[Car] = []
        self._postponed: set[int] = set()

    def compute(self, car_ids: Sequence[int]) -> None:
        statement = QUERIES["read_revs"].format(condition=queue.condition_of(self._enricher))
        rows = fetch_rows(self._conn, statement, {"ids": list(car_ids)})
        self._revs = {row.id: row.rev for row in rows}
        self._changed, self._postponed = [], set()
        cars = decode_cars(self._conn, [row.id for row in rows if row.is_needed])
        # A car that changed between the two reads may no longer meet the condition: it may be a draft.
        self._compute([car for car in cars if car.rev == self._revs[car.id]])

    def write(self, car_ids: Sequence[int]) -> Counter[str]:
        standing = {car_id for car_id, _ in lock_revs(self._conn, car_ids).items() & self._revs.items()}
        changed = [copy(car) for car in self._changed if car.id in standing]
        written = update_cars(self._conn, changed, self._enricher.columns)
        postponed = standing & self._postponed
        postpone = QUERIES["postpone"].format(digest=queue.digest_of(self._enricher))
        for query, ids in ((QUERIES["delete_entries"], standing - postponed), (postpone, postponed)):
            self._conn.execute(query, {"name": self._enricher.name, "ids": list(ids)})
        return Counter(checked=len(standing), changed=len(written), postponed=len(postponed))

    def _compute(self, stored: Sequence[Car]) -> None:
        cars = [copy(car) for car in stored]
        try:
            self._postponed.update(self._enrich(cars) or ())
        except (OperatorError, psycopg.Error):
            raise  # An outage is no car's fault.
        except Exception:
            if len(stored) == 1:
                get_logger().exception("enrichment_failed", enricher=self._enricher.name, car_id=stored[0].id)
                self._postponed.add(stored[0].id)
                return
            for car in stored:
                self._compute([car])
            return
        for before, after in zip(stored, cars, strict=True):
            apply_corrections(after)
            if any(getattr(before, column) != getattr(after, column) for column in self._enricher.columns):
                self._changed.append(after)
