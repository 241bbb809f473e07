"""The health checks of `tazzz serve --check`. None of them starts or writes anything."""

from http.client import HTTPException
from urllib.request import ProxyHandler, build_opener

import psycopg

from infra.processes import programs
from infra.processes.children import Program
from infra.processes.programs import CELERY_WORKER, application_name
from resources.db.connections import connect
from resources.db.queries import fetch_value, load_queries
from resources.embedded import EmbeddedPostgres
from resources.errors import OperatorError
from resources.settings import Settings

QUERIES = load_queries(__file__)
TIMEOUT_SECONDS = 10
# Each program's query, and the seconds of silence after which it is unhealthy.
SIGNS_OF_LIFE = {programs.DAEMON: ("daemon_age", 180), programs.MONITOR: ("monitor_age", 180)}
SIGN_OF_A_WORKER = ("statement_age", 60)


def find_fault(settings: Settings, program: Program) -> str | None:
    for name, _, host, port in programs.listeners(settings):
        if name == program.name:
            path = "/ready" if name == programs.API else "/server_info"
            return _http_fault(programs.http_address(host, port) + path)
    if program.name == programs.CODE_SERVER:
        return None if program.is_serving() else "Nothing answers on the code server's socket."
    if program.name == CELERY_WORKER:
        from infra.dagster.instance import require_celery_extra

        require_celery_extra(settings)
        from infra.dagster.celery.broker import ping_fault

        return ping_fault(settings)
    return _silence_fault(settings, program)


def _http_fault(url: str) -> str | None:
    try:
        build_opener(ProxyHandler({})).open(url, timeout=TIMEOUT_SECONDS).close()
    except (OSError, HTTPException) as error:
        return f"{url} failed: {error}."
    return None


def _silence_fault(settings: Settings, program: Program) -> str | None:
    query, max_seconds = SIGNS_OF_LIFE.get(program.name, SIGN_OF_A_WORKER)
    embedded = EmbeddedPostgres(settings.home)
    if not (settings.database_url or embedded.is_running()):
        return "The embedded database is not running."
    try:
        with connect(settings.database_url or embedded.url) as conn:
            seconds = fetch_value(conn, QUERIES[query], {"name": application_name(program)})
    except psycopg.errors.UndefinedTable:
        seconds = None
    except OperatorError as error:
        return str(error)
    if seconds is None:
        return "It has given no sign of life."
    return f"Its last sign of life was {seconds:,.0f} s ago." if seconds > max_seconds else None
