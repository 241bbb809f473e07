"""Deleting old history, ours and Dagster's, and rows that nothing uses any more.

Dagster's goes by SQL too: its API cannot delete an event that has no run, and deletes a run's events even
where they are an asset's latest.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import NamedTuple

from psycopg.sql import SQL, Composable, Composed, Identifier

from resources.db.batches import MAX_BATCH_ROWS, BatchRunner, commit_batch, delete_in_batches
from resources.db.connections import Connection
from resources.db.queries import fetch_value, fetch_values, load_queries, table_exists
from resources.settings import Settings
from tazzz_assets.listings.storage import next_car_ids
from tazzz_assets.operations.desk import activity, empty_searches
from tazzz_assets.search.sessions.history import EventRetention
from tazzz_assets.search.sessions.store import expire_sessions

QUERIES = load_queries(__file__)
KEEP_CALL_RESULTS_DAYS = 90
KEEP_WAITING_ATTACHMENTS_DAYS = 90
# A limit that has been idle for a moment holds nothing back, but its row stays for each host ever called.
KEEP_RATE_LIMITS_DAYS = 30

DAGSTER_SCHEMA = "tazzz_dagster"
# This is a day more than `dagster.yaml` keeps any tick.
KEEP_TICKS_DAYS = 31
KEEP_DELIVERIES_DAYS = 7
# The records of imports and backups are kept this long.
KEEP_RECORDS_DAYS = 365


class _Expiry(NamedTuple):
    table: str
    time: SQL
    cutoff: datetime

    def has_old(self, conn: Connection) -> bool:
        return bool(fetch_value(conn, self._statement("has_expired"), {"cutoff": self.cutoff}, prepare=False))

    def delete_old(self, conn: Connection) -> int:
        parameters = {"cutoff": self.cutoff, "limit": MAX_BATCH_ROWS}
        return delete_in_batches(conn, self._statement("delete_expired"), parameters)

    def _statement(self, name: str) -> Composed:
        return QUERIES[name].format(table=Identifier(self.table), time=self.time)


def _expire_rows(runner: BatchRunner, settings: Settings) -> dict[str, int]:
    """Deletes the rows that expire by a time of their own, such as unused results of calls and enquiries."""
    calls, *others = _expiries(settings)
    if calls.has_old(runner.conn):
        _renew_used_calls(runner, calls.cutoff)
    return {each.table: each.delete_old(runner.conn) for each in (calls, *others)}


def _renew_used_calls(runner: BatchRunner, cutoff: datetime) -> None:
    def renew(car_ids: Sequence[int]) -> None:
        parameters = {"ids": list(car_ids), "cutoff": cutoff}
        runner.conn.execute(QUERIES["renew_used_calls"], parameters, prepare=False)

    for _ in runner.run(partial(next_car_ids, runner.conn), renew):
        pass


def _expiries(settings: Settings) -> list[_Expiry]:
    now = datetime.now(UTC)
    return [
        _Expiry(table, time, now - timedelta(days=keep_days))
        for table, time, keep_days in (
            ("call_results", SQL("used_at"), KEEP_CALL_RESULTS_DAYS),
            ("waiting_attachments", SQL("received_at"), KEEP_WAITING_ATTACHMENTS_DAYS),
            ("rate_limits", SQL("greatest(next_turn_at, resting_until)"), KEEP_RATE_LIMITS_DAYS),
            ("enquiries", SQL("created_at"), settings.keep_enquiries_days),
            ("webhook_deliveries", SQL("queued_at"), settings.keep_enquiries_days),
            ("empty_searches", SQL("last_at"), empty_searches.KEEP_DAYS),
        )
    ]


@dataclass(frozen=True)
class PruneRule:
    """A table's rows that are past a cutoff.

    The query named after the table is the condition on a row `old`.
    """

    table: tuple[str, ...]
    cutoff: datetime

    def count(self, conn: Connection) -> int:
        return int(fetch_value(conn, self._statement("count"), {"cutoff": self.cutoff}))

    def next_ids(self, conn: Connection, after_id: int, limit: int) -> list[int]:
        parameters = {"after_id": after_id, "limit": limit, "cutoff": self.cutoff}
        return fetch_values(conn, self._statement("next_ids"), parameters, prepare=False)

    def delete(self, conn: Connection, ids: Sequence[int]) -> int:
        parameters = {"ids": list(ids), "cutoff": self.cutoff}
        return conn.execute(self._statement("delete"), parameters, prepare=False).rowcount

    def _statement(self, name: str) -> str:
        schema = Identifier(DAGSTER_SCHEMA)
        latest: dict[str, Composable] = {
            each: QUERIES[each].format(schema=schema) for each in ("latest_asset_events", "latest_checks")
        }
        condition = QUERIES[self.table[-1]].format(schema=schema, **latest)
        return QUERIES[name].format(table=Identifier(*self.table), condition=condition).as_string()


def has_old_history(conn: Connection, settings: Settings) -> bool:
    return (
        activity.has_unfolded_counts(conn)
        or any(each.has_old(conn) for each in _expiries(settings))
        or any(rule.next_ids(conn, -1, 1) for rule in _rules(conn, settings))
    )


def prune_history(runner: BatchRunner, settings: Settings) -> dict[str, int]:
    """Deletes what is past its retention. Returns the rows deleted, by table."""
    conn = runner.conn
    commit_batch(conn, partial(expire_sessions, conn))
    deleted = {rule.table[-1]: delete_by_rule(runner, rule) for rule in _rules(conn, settings)}
    # A day of large imports may leave more counts than a short transaction has time to fold.
    return deleted | _expire_rows(runner, settings) | {"daily_car_counts": activity.fold_counts(conn)}


def delete_by_rule(runner: BatchRunner, rule: PruneRule | EventRetention) -> int:
    return sum(runner.run(partial(rule.next_ids, runner.conn), partial(rule.delete, runner.conn)))


def _rules(conn: Connection, settings: Settings) -> list[PruneRule | EventRetention]:
    """Returns the rules, in the order in which one table's deletions free the next one's rows."""

    def rule(*table: str, keep_days: int) -> PruneRule:
        return PruneRule(table, datetime.now(UTC) - timedelta(days=keep_days))

    rules: list[PruneRule | EventRetention] = []
    # A rejected row may be the only copy, so it goes only at an age that the operator has set.
    if settings.keep_imports_days:
        rules.append(rule("import_rejects", keep_days=settings.keep_imports_days))
    rules += [
        rule("imports", keep_days=settings.keep_imports_days or KEEP_RECORDS_DAYS),
        rule("backups", keep_days=KEEP_RECORDS_DAYS),
        rule("admin_alerts", keep_days=settings.keep_metrics_days),
        rule("alert_deliveries", keep_days=KEEP_DELIVERIES_DAYS),
        EventRetention(),
        rule("search_sessions", keep_days=settings.keep_searches_days),
    ]
    # Dagster's tables exist only once it has run.
    if table_exists(conn, f"{DAGSTER_SCHEMA}.runs"):
        of_runs = ("runs", "event_logs", "asset_event_tags", "asset_check_executions")
        rules += [rule(DAGSTER_SCHEMA, table, keep_days=settings.keep_runs_days) for table in of_runs]
        rules.append(rule(DAGSTER_SCHEMA, "job_ticks", keep_days=KEEP_TICKS_DAYS))
    return rules
