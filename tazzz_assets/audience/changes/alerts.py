"""A visitor's alerts. Every statement names the visitor, so another's alert is as one that is not there."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta, Struct
from psycopg.types.json import Jsonb

from resources.db.batches import BatchRunner
from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.logs import get_logger
from tazzz_assets.audience.changes.log import (
    forget_read_facts,
    lock_sequencer,
    number_backlog,
    number_changes,
)
from tazzz_assets.cards.read.selection import Statement
from tazzz_assets.catalog.conditions import filter_conditions
from tazzz_assets.catalog.query import CarFilter, given_filters

QUERIES = load_queries(__file__)

_WITH_CONDITIONS = {name: QUERIES[name].as_string() for name in ("touches", "collect")}
MAX_MATCHES = 500
# An alert writes at most MAX_MATCHES rows a step, so long steps make a bulk import cheap.
STEP_ENTRIES = 100_000
# Few, because a visitor who reads one of them waits for the batch.
BATCH_ALERTS = 10


class TooManyAlerts(Exception):
    pass


class Alert(Struct):
    id: int
    name: str | None
    filters: Annotated[dict[str, Any], Meta(description="The parameters of GET /cars that were given.")]
    created_at: datetime


def create_alert(
    conn: Connection, visitor_id: str, name: str | None, wanted: CarFilter, max_alerts: int
) -> Alert:
    """It starts at the log's head, so a backlog of several batches must be numbered first."""
    lock_sequencer(conn)
    number_changes(conn)
    filters = given_filters(wanted)
    parameters = {"visitor_id": visitor_id, "name": name, "filters": Jsonb(filters), "max_alerts": max_alerts}
    row = conn.execute(QUERIES["create"], parameters).fetchone()
    if row is None:
        raise TooManyAlerts(f"A visitor may have {max_alerts:,} alerts; delete one first.")
    return Alert(*row)


def read_alerts(conn: Connection, visitor_id: str) -> list[Alert]:
    return [Alert(*row) for row in conn.execute(QUERIES["list"], {"visitor_id": visitor_id})]


def read_alert(conn: Connection, visitor_id: str, alert_id: int) -> Alert | None:
    return next((alert for alert in read_alerts(conn, visitor_id) if alert.id == alert_id), None)


def delete_alert(conn: Connection, visitor_id: str, alert_id: int) -> None:
    conn.execute(QUERIES["delete"], {"visitor_id": visitor_id, "alert_id": alert_id})


class Reason(StrEnum):
    NEW = "new"
    PRICE_DROP = "price_drop"


class PriceDrop(Struct):
    from_amount: float
    to_amount: float
    currency: str


class Match(Struct):
    reason: Reason
    found_at: datetime
    price_drop: Annotated[
        PriceDrop | None, Meta(description="In the seller's currency. Null for a new match.")
    ]


class MatchedCar(NamedTuple):
    position: int
    car_id: int
    match: Match


def read_matches(
    conn: Connection, alert_id: int, before_position: int | None, limit: int
) -> list[MatchedCar]:
    """Newest first, of cars that are still on sale."""
    rows = conn.execute(QUERIES["page"], {"alert_id": alert_id, "before": before_position, "limit": limit})
    return [
        MatchedCar(position, car_id, Match(Reason(reason), found_at, PriceDrop(*drop) if drop[0] else None))
        for position, car_id, reason, found_at, *drop in rows
    ]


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
            _WITH_CONDITIONS["touches"].format(conditions=conditions), parameters, prepare=False
        ).rowcount:
            continue
        ((found,),) = conn.execute(
            _WITH_CONDITIONS["collect"].format(conditions=conditions), parameters, prepare=False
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
