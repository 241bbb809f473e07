"""`python -m infra.processes.monitor`: records the metrics and raises the alerts.

It is a process of its own and never imports Dagster, so that it outlives what it watches.
"""

import math
import time
from typing import Any

import psycopg
from psycopg.conninfo import make_conninfo

from infra.processes.connection_budget import connection_budget
from resources.db.connections import Connection, connect, database_url
from resources.errors import OperatorError
from resources.http.client import HttpClient
from resources.http.replies import HttpFailure
from resources.logs import get_logger
from resources.settings import Settings, load_settings
from tazzz_assets.operations.monitoring.faults import deliver_alerts, examine, settle_alerts
from tazzz_assets.operations.monitoring.metrics import CARD_COUNT_SECONDS, record_metrics

ROUND_SECONDS = 5
WEBHOOK_DEADLINE_SECONDS = 10


class Monitor:
    def __init__(self, settings: Settings, http: HttpClient) -> None:
        self._settings = settings
        self._http = http
        self._url = make_conninfo(database_url(settings), application_name="tazzz-monitor")
        self._budget = connection_budget(settings)
        self._recorded_at = -math.inf
        self._last_error: str | None = None

    def run_once(self) -> None:
        """Runs one round on a new connection, so that a restart of the database needs no handling."""
        try:
            with connect(self._url) as conn:
                conn.execute("SET statement_timeout = '20s'; SET lock_timeout = '2s'")
                self._alert(conn)
                self._record_if_due(conn)
        except (OperatorError, psycopg.OperationalError) as error:
            self._log_change(str(error).partition("\n")[0])
        else:
            self._log_change(None)

    def _alert(self, conn: Connection) -> None:
        has_webhook = self._settings.alert_webhook_url is not None
        settle_alerts(conn, examine(conn, self._settings, self._budget).faults, has_webhook=has_webhook)
        if has_webhook:
            deliver_alerts(conn, self._post)

    def _record_if_due(self, conn: Connection) -> None:
        if time.monotonic() - self._recorded_at >= CARD_COUNT_SECONDS:
            self._recorded_at = time.monotonic()
            get_logger().info("metrics", **record_metrics(conn, self._settings.keep_metrics_days))

    def _post(self, notice: dict[str, Any]) -> bool:
        url = str(self._settings.alert_webhook_url)
        try:
            self._http.request(
                "POST", url, json=notice, deadline_seconds=WEBHOOK_DEADLINE_SECONDS, attempts=1
            )
        except HttpFailure as failure:
            get_logger().warning("webhook_failed", alert=notice["name"], error=str(failure))
            return False
        return True

    def _log_change(self, error: str | None) -> None:
        if error and error != self._last_error:
            get_logger().error("database_failed", error=error)
        elif self._last_error and not error:
            get_logger().info("database_recovered")
        self._last_error = error


def main() -> None:
    with HttpClient() as http:
        monitor = Monitor(load_settings(), http)
        while True:
            monitor.run_once()
            time.sleep(ROUND_SECONDS)


if __name__ == "__main__":
    main()
