"""Keeping `configuration_figures` in step with the sheets, whoever wrote them, and the cars with both."""

import math
from typing import Any

import msgspec
from psycopg.rows import TupleRow

from resources.compression import DamagedFrame
from resources.db.batches import BatchRunner
from resources.db.connections import Connection
from resources.db.queries import fetch_values, load_queries
from resources.settings import Settings
from tazzz_assets.cards.store.outbox import drain_outbox
from tazzz_assets.configurations.parsing.consumers import engine_figures
from tazzz_assets.configurations.parsing.schema import BadSheet
from tazzz_assets.configurations.storage.rows import SheetRead, store_derived
from tazzz_assets.enrichment.runner import run_enricher
from tazzz_assets.enrichment.sheet_figures import SHEET_FIGURES, EngineFigures

QUERIES = load_queries(__file__)


def has_unread_sheets(conn: Connection) -> bool:
    return bool(_next_unread_ids(conn, -1, 1))


def read_figures(runner: BatchRunner) -> int:
    """Reads the figures of every sheet that is new or has changed. Returns how many it read."""
    return store_derived(runner, _next_unread_ids, _figures, QUERIES["store"])


def give_figures_to_cars(runner: BatchRunner, settings: Settings) -> int:
    """Updates the cars' figures, landed prices and cards from the sheets. Returns how many changed."""
    read_figures(runner)
    changed = run_enricher(runner, SHEET_FIGURES, settings)["changed"]
    if changed:
        drain_outbox(runner.conn, max_seconds=math.inf)
    return changed


def _next_unread_ids(conn: Connection, after_id: int, limit: int) -> list[int]:
    return fetch_values(conn, QUERIES["next_unread_ids"], {"after_id": after_id, "limit": limit})


def _figures(read: SheetRead, row: TupleRow) -> dict[str, Any]:
    try:
        figures = engine_figures(read.finish([row], defers_copies=True)[0].values.config)
    except (BadSheet, DamagedFrame):
        figures = EngineFigures()
    return dict(msgspec.to_builtins(figures._asdict()))
