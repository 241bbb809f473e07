"""Expiring what nothing uses: results of calls, records whose car never came, and idle rate limits."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import NamedTuple

from psycopg.sql import SQL, Composed, Identifier

from resources.db.batches import MAX_BATCH_ROWS, BatchRunner, commit_batch
from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.settings import Settings
from tazzz_assets.listings.storage import next_car_ids

QUERIES = load_queries(__file__)
# A limit that has been idle for a moment holds nothing back, but its row stays for each host ever called.
KEEP_RATE_LIMITS_DAYS = 30


class _Expiry(NamedTuple):
    table: str
    time: SQL
    cutoff: datetime

    def has_old(self, conn: Connection) -> bool:
        return conn.execute(
            self._statement("has_old"), {"cutoff": self.cutoff}, prepare=False
        ).fetchone() == (True,)

    def delete_old(self, conn: Connection) -> int:
        statement, parameters = self._statement("delete"), {"cutoff": self.cutoff, "limit": MAX_BATCH_ROWS}
        total = 0
        while count := commit_batch(
            conn, lambda: conn.execute(statement, parameters, prepare=False).rowcount
        ):
            total += count
        return total

    def _statement(self, name: str) -> Composed:
        return QUERIES[name].format(table=Identifier(self.table), time=self.time)


def has_expired_rows(conn: Connection, settings: Settings) -> bool:
    return any(each.has_old(conn) for each in _expiries(settings))


def expire_rows(runner: BatchRunner, settings: Settings) -> dict[str, int]:
    """Returns the rows deleted, by table."""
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
            ("call_results", SQL("used_at"), settings.keep_call_results_days),
            ("waiting_attachments", SQL("received_at"), settings.keep_waiting_attachments_days),
            ("rate_limits", SQL("greatest(next_turn_at, resting_until)"), KEEP_RATE_LIMITS_DAYS),
        )
    ]
