"""Alerts reading the log.

An entry is judged by the car's facts before and after it, never by the car as it is now, so what an
alert collects does not depend on when it reads.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec

from resources.db.batches import BatchRunner
from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.logs import get_logger
from tazzz_assets.audience.changes.log import number_backlog
from tazzz_assets.audience.changes.retention import forget_read_facts
from tazzz_assets.cards.read.selection import Statement
from tazzz_assets.catalog.conditions import filter_conditions
from tazzz_assets.catalog.query import CarFilter

QUERIES = {name: query.as_string() for name, query in load_queries(__file__).items()}
MAX_MATCHES = 500
# An alert writes at most MAX_MATCHES rows a step, so long steps make a bulk import cheap.
STEP_ENTRIES = 100_000
# Few, because a visitor who reads one of them waits for the batch.
BATCH_ALERTS = 10


def has_unread_changes(conn: Connection) -> bool:
    return conn.execute(QUERIES["has_unread"], prepare=False).fetchone() == (True,)


def collect_all(runner: BatchRunner) -> int:
    """Brings every alert up to what has committed so far. Returns the matches collected."""
    conn = runner.conn
    number_backlog(conn)
    target = _last_with_facts(conn)

    def next_ids(after_id: int, limit: int) -> list[int]:
        parameters = {"target": target, "after_id": after_id, "limit": limit}
        return [alert_id for (alert_id,) in conn.execute(QUERIES["next_behind"], parameters)]

    runner = replace(runner, throttle=replace(runner.throttle, batch_rows=BATCH_ALERTS))
    collected = 0
    while next_ids(-1, 1):
        collected += sum(runner.run(next_ids, lambda ids: _step(conn, ids, target)))
    forget_read_facts(conn)
    return collected


def advance_alert(conn: Connection, alert_id: int) -> bool:
    """Takes one step. Returns whether the alert is still behind."""
    target = _last_with_facts(conn)
    _step(conn, [alert_id], target)
    return conn.execute(QUERIES["is_behind"], {"alert_id": alert_id, "target": target}).fetchone() == (True,)


def _last_with_facts(conn: Connection) -> int:
    ((position,),) = conn.execute(QUERIES["last_with_facts"], prepare=False)
    return int(position)


def _step(conn: Connection, alert_ids: Sequence[int], target: int) -> int:
    scope = {"ids": list(alert_ids), "target": target, "step": STEP_ENTRIES}
    collected = 0
    for alert_id, filters, after, last in conn.execute(QUERIES["advance"], scope).fetchall():
        conditions, values = _conditions(alert_id, filters)
        parameters = values | {"alert_id": alert_id, "after": after, "last": last, "kept": MAX_MATCHES}
        # Most alerts are touched by no entry, and this statement is far cheaper to plan than the next.
        if not conn.execute(
            QUERIES["touches"].format(conditions=conditions), parameters, prepare=False
        ).rowcount:
            continue
        ((found,),) = conn.execute(
            QUERIES["collect"].format(conditions=conditions), parameters, prepare=False
        )
        if found:
            conn.execute(QUERIES["keep_newest"], parameters, prepare=False)
        collected += found
    return collected


def _conditions(alert_id: int, filters: Any) -> Statement:
    try:
        return filter_conditions(msgspec.convert(filters, CarFilter))
    except msgspec.ValidationError as error:  # Edited by hand. It must not hold up the others.
        get_logger().error("alert_unreadable", alert_id=alert_id, error=str(error))
        return Statement("false", {})
