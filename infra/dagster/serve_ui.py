"""Serves Dagster's UI behind a login, on one port. Its arguments are `HOST PORT [--read-only]`."""

import sys

import uvicorn
from dagster import DagsterInstance
from dagster._core.workspace.context import WorkspaceProcessContext
from dagster._core.workspace.load_target import WorkspaceFileTarget
from dagster._utils.log import configure_loggers
from dagster_webserver.app import create_app_from_workspace_process_context
from dagster_webserver.cli import DEFAULT_DB_STATEMENT_TIMEOUT, DEFAULT_POOL_RECYCLE
from dagster_webserver.version import __version__

from infra.dagster.guard import GuardedUi
from infra.dagster.pool import check_storage_connections
from infra.processes.connection_budget import UI_POOL_OVERFLOW
from resources.operator_login import operator_login, read_only_login
from resources.settings import load_settings

POLL_MILLISECONDS = 2000  # As dagster-webserver's own default.


def main(host: str, port: int, *, is_read_only: bool) -> None:
    settings = load_settings()
    configure_loggers()
    check_storage_connections()
    with DagsterInstance.get() as instance:
        instance.optimize_for_webserver(DEFAULT_DB_STATEMENT_TIMEOUT, DEFAULT_POOL_RECYCLE, UI_POOL_OVERFLOW)
        target = WorkspaceFileTarget(paths=["workspace.yaml"])
        with WorkspaceProcessContext(instance, target, __version__, is_read_only) as workspace:
            ui = create_app_from_workspace_process_context(workspace, live_data_poll_rate=POLL_MILLISECONDS)
            uvicorn.run(
                GuardedUi(ui, settings, host, read_only_login if is_read_only else operator_login),
                host=host,
                port=port,
                log_level="warning",
                # Or any local user could name a new client in X-Forwarded-For with each guess.
                proxy_headers=False,
                timeout_graceful_shutdown=3,
            )


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), is_read_only="--read-only" in sys.argv[3:])
