"""The operator's alerts: each incident is announced once, and so is its recovery.

The state is in the database, so a restart repeats neither.
"""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from resources.db.connections import Connection
from resources.db.queries import fetch_rows, load_queries
from resources.logs import get_logger

QUERIES = load_queries(__file__)
DELIVERY_RETRY_SECONDS = 30


class OperatorAlert(Struct):
    id: int
    name: str
    message: str
    raised_at: datetime
    recovered_at: datetime | None


def open_alerts(conn: Connection) -> list[OperatorAlert]:
    return [OperatorAlert(**row._asdict()) for row in fetch_rows(conn, QUERIES["list_open"])]


def settle_alerts(conn: Connection, faults: Mapping[str, str | None], *, has_webhook: bool) -> None:
    """Raises each alert that has a message and recovers each that has None. `conn` is in autocommit mode."""
    open_names = {alert.name for alert in open_alerts(conn)}
    for name, message in faults.items():
        if bool(message) != (name in open_names):
            _change(conn, name, message, has_webhook)


def deliver_alerts(conn: Connection, send: Callable[[dict[str, Any]], bool]) -> None:
    """Sends the queued notices in order, until `send` fails. One sent just before a crash is sent again."""
    claim = {"retry_seconds": DELIVERY_RETRY_SECONDS}
    while (claimed := fetch_rows(conn, QUERIES["claim_delivery"], claim)) and send(claimed[0].body):
        conn.execute(QUERIES["delete_delivery"], {"id": claimed[0].id})


def _change(conn: Connection, name: str, message: str | None, has_webhook: bool) -> None:
    with conn.transaction():
        statement = QUERIES["raise" if message else "recover"]
        changed = fetch_rows(conn, statement, {"name": name, "message": message})
        if not changed:
            return
        notice = msgspec.to_builtins(changed[0]._asdict()) | {
            "event": "alert_raised" if message else "alert_recovered",
            # Chat services show this field.
            "text": f"tazzz: {message}" if message else f"tazzz: {name} has recovered.",
        }
        if has_webhook:
            conn.execute(QUERIES["queue_delivery"], {"body": msgspec.json.encode(notice).decode()})
    (get_logger().error if message else get_logger().info)(**notice)
