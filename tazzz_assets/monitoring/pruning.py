"""Deletes old history, ours and Dagster's.

Dagster's goes by SQL too: its API cannot delete an event that has no run, and deletes a run's events
even where they are an asset's latest.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial

from psycopg.sql import Composable, Identifier

from resources.batches import BatchRunner, commit_batch
from resources.catalog import table_exists
from resources.database import Connection
from resources.queries import load_queries
from resources.settings import Settings
from tazzz_assets.search.sessions.lifecycle import expire_sessions
from tazzz_assets.search.sessions.retention import EventRetention

QUERIES = load_queries(__file__)
DAGSTER_SCHEMA = "tazzz_dagster"
# A day more than `dagster.yaml` keeps any tick.
KEEP_TICKS_DAYS = 31
KEEP_DELIVERIES_DAYS = 7


@dataclass(frozen=True)
class Rule:
    """The query named after the table is the condition on a row `old` that may go."""

    table: tuple[str, ...]
    keep_days: int

    def next_ids(self, conn: Connection, after_id: int, limit: int) -> list[int]:
        parameters = {"after_id": after_id, "limit": limit, "cutoff": self._cutoff()}
        return [row_id for (row_id,) in conn.execute(self._statement("next_ids"), parameters, prepare=False)]

    def delete(self, conn: Connection, ids: Sequence[int]) -> int:
        parameters = {"ids": list(ids), "cutoff": self._cutoff()}
        return conn.execute(self._statement("delete"), parameters, prepare=False).rowcount

    def _cutoff(self) -> datetime:
        return datetime.now(UTC) - timedelta(days=self.keep_days)

    def _statement(self, name: str) -> str:
        schema = Identifier(DAGSTER_SCHEMA)
        latest: dict[str, Composable] = {
            each: QUERIES[each].format(schema=schema) for each in ("latest_asset_events", "latest_checks")
        }
        condition = QUERIES[self.table[-1]].format(schema=schema, **latest)
        return QUERIES[name].format(table=Identifier(*self.table), condition=condition).as_string()


def has_old_history(conn: Connection, settings: Settings) -> bool:
    return any(rule.next_ids(conn, -1, 1) for rule in _rules(conn, settings))


def prune_history(runner: BatchRunner, settings: Settings) -> dict[str, int]:
    """Returns the rows deleted, by table."""
    conn = runner.conn
    commit_batch(conn, partial(expire_sessions, conn))
    return {
        rule.table[-1]: sum(runner.run(partial(rule.next_ids, conn), partial(rule.delete, conn)))
        for rule in _rules(conn, settings)
    }


def _rules(conn: Connection, settings: Settings) -> list[Rule | EventRetention]:
    """In the order in which one table's deletions free the next one's rows."""
    rules: list[Rule | EventRetention] = [
        Rule(("import_rejects",), settings.keep_imports_days),
        Rule(("imports",), settings.keep_imports_days),
        Rule(("admin_alerts",), settings.keep_metrics_days),
        Rule(("alert_deliveries",), KEEP_DELIVERIES_DAYS),
        EventRetention(settings.keep_search_events_days),
        Rule(("search_sessions",), settings.keep_searches_days),
    ]
    # `dagster dev` keeps its history elsewhere.
    if table_exists(conn, f"{DAGSTER_SCHEMA}.runs"):
        of_runs = ("runs", "event_logs", "asset_event_tags", "asset_check_executions")
        rules += [Rule((DAGSTER_SCHEMA, table), settings.keep_runs_days) for table in of_runs]
        rules.append(Rule((DAGSTER_SCHEMA, "job_ticks"), KEEP_TICKS_DAYS))
    return rules
