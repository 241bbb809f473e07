"""The health checks of `tazzz serve --check`. None of them starts or writes anything."""

from http.client import HTTPException
from urllib.request import ProxyHandler, build_opener

import psycopg

from infra.dagster.instance import require_celery_extra
from infra.processes import programs
from infra.processes.children import Program
from resources.db.connections import connect
from resources.db.queries import fetch_value, load_queries
from resources.embedded.server import EmbeddedPostgres
from resources.errors import OperatorError
from resources.settings import Settings

QUERIES = load_queries(__file__)
TIMEOUT_SECONDS = 10
# Each program's query for the age of its heartbeat, and the most seconds that are healthy.
HEARTBEATS = {programs.DAEMON: ("daemon_age", 180), programs.MONITOR: ("monitor_age", 180)}
WORKER_HEARTBEAT = ("statement_age", 60)


def find_fault(settings: Settings, program: Program) -> str | None:
    for name, _, host, port in programs.listeners(settings):
        if name == program.name:
            path = "/ready" if name == programs.API else "/server_info"
            return _http_fault(programs.http_address(host, port) + path)
    if program.name == programs.CODE_SERVER:
        return None if program.is_serving() else "Nothing answers on the code server's socket."
    if program.name == programs.CELERY_WORKER:
        require_celery_extra(settings)
        from infra.dagster.celery.broker import ping_fault  # It needs the extra.

        return ping_fault(settings)
    return _heartbeat_fault(settings, program)


def _http_fault(url: str) -> str | None:
    try:
        build_opener(ProxyHandler({})).open(url, timeout=TIMEOUT_SECONDS).close()
    except (OSError, HTTPException) as error:
        return f"{url} failed: {error}."
    return None


def _heartbeat_fault(settings: Settings, program: Program) -> str | None:
    query, max_seconds = HEARTBEATS.get(program.name, WORKER_HEARTBEAT)
    embedded = EmbeddedPostgres(settings.home)
    if not (settings.database_url or embedded.is_running()):
        return "The embedded database is not running."
    try:
        with connect(settings.database_url or embedded.url) as conn:
            seconds = fetch_value(conn, QUERIES[query], {"name": programs.application_name(program)})
    except psycopg.errors.UndefinedTable:
        seconds = None
    except OperatorError as error:
        return str(error)
    if seconds is None:
        return "It has given no sign of life."
    return f"Its last sign of life was {seconds:,.0f} s ago." if seconds > max_seconds else None
