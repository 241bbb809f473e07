"""The batch runner as the product sets it up, for commands and for Dagster alike."""

from collections.abc import Callable

from resources.db.batches import BatchRunner, Progress, Throttle
from resources.db.connections import Connection
from resources.settings import Settings
from tazzz_assets.cards.store.outbox import drain_is_behind


def build_runner(
    conn: Connection, settings: Settings, on_progress: Callable[[Progress], None]
) -> BatchRunner:
    throttle = Throttle(settings.batch_rows_per_second, settings.batch_max_load_per_core)
    return BatchRunner(conn, throttle, on_progress, yield_to=drain_is_behind)
