"""Changing the status of cars."""

from collections.abc import Sequence
from datetime import datetime

from resources.db.connections import Connection
from resources.db.queries import load_queries
from tazzz_assets.cards.store.projections import project_cars
from tazzz_assets.enrichment.queue import queue_enrichment
from tazzz_assets.listings.codes import Status
from tazzz_assets.listings.storage import decode_cars

QUERIES = load_queries(__file__)


def set_status(
    conn: Connection, car_ids: Sequence[int], status: Status, observed_at: datetime | None = None
) -> list[int]:
    """Writes a batch of cars and their cards in the caller's transaction, and returns those that changed.

    No record older than `observed_at`, by default now, undoes it.
    A status that an operator has corrected stays, and only moderation publishes a draft.
    """
    parameters = {"ids": list(car_ids), "status": status.value, "observed_at": observed_at}
    rows = conn.execute(QUERIES["set_status"], parameters)
    changed = sorted(car_id for (car_id,) in rows)
    project_cars(conn, decode_cars(conn, changed))
    queue_enrichment(conn, changed, is_saved=True)
    return changed
