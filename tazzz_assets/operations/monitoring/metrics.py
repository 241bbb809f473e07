"""The metrics. All but the index's are read from the database, so every worker and the monitor agree."""

from collections.abc import Mapping
from typing import TypeAlias

from psycopg.sql import Literal

from resources.db.connections import Connection
from resources.db.queries import fetch_value, load_queries
from tazzz_assets.cards.store import outbox
from tazzz_assets.cards.verify import health

QUERIES = load_queries(__file__)
IMPORT_OUTCOMES = QUERIES["import_outcomes"]
LAST_GOOD_IMPORT = QUERIES["last_good_import"].format(outcomes=IMPORT_OUTCOMES)
COUNT_CARDS = QUERIES["count_cards"].format(counts=health.QUERIES["counts"])
# The alerts that have a gauge of their own; the others have their figures.
GAUGED_ALERTS = (
    *("backup_failed", "backup_overdue", "import_failed", "import_overdue"),
    *("inbox_waiting", "old_rates", "low_disk"),
)
READ_METRICS = QUERIES["read"].format(
    lag_seconds=outbox.QUERIES["lag_seconds"],
    last_good_import=LAST_GOOD_IMPORT,
    gauged_alerts=Literal(list(GAUGED_ALERTS)),
)
CARD_COUNT_SECONDS = 60

# A value is None until it is first known.
Metrics: TypeAlias = Mapping[str, float | None]

_RECORDED = {
    "outbox_lag_seconds": "How long the oldest due entry of the outbox has waited.",
    "outbox_pending": "Entries in the outbox.",
    "parked_cars": "Cars whose card could not be built.",
    "cars": "Cars, as of the last full count.",
    "card_coverage_ratio": "The share of cars whose stored card is current, as of the last full count.",
    "card_fallback_ratio": "Of the cards served in the last 5 minutes, the share built live.",
    "outbox_dead_rows": "Deleted entries that vacuum has not removed yet.",
    "oldest_snapshot_age_seconds": "The age of the oldest transaction that holds vacuum back.",
    "oldest_snapshot_age_transactions": "The same in transactions, replicas included.",
    "database_connections": "Connections to this database.",
    "open_alerts": "Alerts that have not recovered.",
    "searches_running": "Live searches that are running.",
    "searches_queued": "Live searches that wait for admission.",
    "search_details_per_second": "Cars whose details were fetched for searches, over the last minute.",
}
DESCRIPTIONS = _RECORDED | {
    "census_age_seconds": "Time since all cars and cards were counted.",
    "monitor_age_seconds": "Time since the monitor recorded its metrics.",
    "suspended_platforms": "Platforms that are on, and suspended.",
    "rates_age_days": "Days since the newest exchange rates came into force.",
    "backup_age_seconds": "Time since the last good backup began.",
    "import_age_seconds": "Time since the last good import of cars ended.",
    **{f"alert_{name}": f"1 while the alert {name} is open." for name in GAUGED_ALERTS},
}
# These describe the API worker that answers the scrape.
INDEX_DESCRIPTIONS = {
    "catalog_index_loaded": "1 while the column index is loaded, and 0 while it loads.",
    "catalog_index_cars": "Cars in the column index.",
    "catalog_index_bytes": "The size of the column index's arrays.",
    "catalog_index_backlog": "Changes that the index's latest check found unapplied.",
    "catalog_index_load_seconds": "How long the latest load of the index took.",
    "catalog_index_reloads": "Loads of the index after the first, since the worker started.",
    "catalog_index_fallbacks": "Pages picked by a scan of the table, since the worker started.",
}


def read_metrics(conn: Connection) -> Metrics:
    return dict(fetch_value(conn, READ_METRICS, prepare=False))


def record_metrics(conn: Connection, keep_days: int) -> Metrics:
    """Counts the cars and cards, stores a point of each metric, and deletes expired points."""
    conn.execute(COUNT_CARDS, {"max_age_seconds": 0}, prepare=False)
    points = {name: float(value or 0) for name, value in read_metrics(conn).items() if name in _RECORDED}
    parameters = {"names": list(points), "values": list(points.values()), "keep_days": keep_days}
    conn.execute(QUERIES["record"], parameters)
    return points


def prometheus_text(metrics: Metrics) -> str:
    return "".join(
        f"# HELP tazzz_{name} {description}\n# TYPE tazzz_{name} gauge\ntazzz_{name} {metrics[name]}\n"
        for name, description in (DESCRIPTIONS | INDEX_DESCRIPTIONS).items()
        if metrics[name] is not None
    )
