"""A visitor's alerts. Every statement names the visitor, so another's alert is as one that is not there."""

from datetime import datetime
from typing import Annotated, Any

from msgspec import Meta, Struct
from psycopg.types.json import Jsonb

from resources.db.connections import Connection
from resources.db.queries import load_queries
from tazzz_assets.audience.changes.log import hold_sequencer, number_changes
from tazzz_assets.catalog.query import CarFilter, given_filters

QUERIES = load_queries(__file__)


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
    hold_sequencer(conn)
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
