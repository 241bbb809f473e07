"""The drain: turns outbox entries into stored cards."""

import time
from collections import Counter

from resources.db.batches import commit_batch
from resources.db.connections import Connection
from resources.logs import get_logger
from tazzz_assets.cards.store import outbox
from tazzz_assets.cards.store.projections import (
    build_cards,
    delete_entries,
    is_builder_active,
    outdated_among,
    store_cards,
)
from tazzz_assets.cards.store.repricing import reprice_among
from tazzz_assets.enrichment.queue import queue_enrichment
from tazzz_assets.listings.storage import read_rows

# Small, because a writer of one of these cars waits for the batch.
BATCH_ENTRIES = 200
POLL_SECONDS = 0.1


def drain_batch(conn: Connection, limit: int = BATCH_ENTRIES) -> Counter[str]:
    """Builds the cards of some entries and deletes exactly those. Counts `entries`, `built` and `parked`."""
    entries = outbox.claim_entries(conn, limit) if is_builder_active(conn) else []
    if not entries:
        return Counter()
    car_ids = sorted({entry.car_id for entry in entries})
    repriced = reprice_among(conn, car_ids)
    builds = build_cards(read_rows(conn, outdated_among(conn, car_ids)))
    stored = store_cards(conn, builds.cards)
    queue_enrichment(conn, car_ids)
    delete_entries(conn, [entry.id for entry in entries])
    parked = outbox.retry_or_park(conn, entries, builds.errors)
    for car_id in parked:
        get_logger().error("car_parked", car_id=car_id, error=builds.errors[car_id])
    return Counter(entries=len(entries), built=repriced + len(stored), parked=len(parked))


def drain_outbox(conn: Connection, linger_seconds: float = 0, max_seconds: float = 3600) -> Counter[str]:
    """Drains until no entry has come for `linger_seconds`. `conn` is in autocommit mode."""
    totals = Counter[str]()
    started = last_work = time.monotonic()
    while time.monotonic() - started < max_seconds:
        counts = commit_batch(conn, lambda: drain_batch(conn))
        totals.update(counts)
        if counts["entries"]:
            last_work = time.monotonic()
        elif time.monotonic() - last_work >= linger_seconds:
            break
        if counts["entries"] < BATCH_ENTRIES and linger_seconds:
            time.sleep(POLL_SECONDS)
    return totals
