"""`python -m infra.serve_definitions SOCKET`: the code server that the UI and the daemon share.

Runs are its child processes. It starts before the UI and the daemon, so it also prepares the storage.
"""

import sys

import dagster
from dagster import DagsterInstance, DagsterRunStatus, RunsFilter
from dagster._cli import cli
from dagster._core.storage.tags import GRPC_INFO_TAG
from psycopg import sql

from infra.dagster_instance import LOCATION_NAME, SCHEMA
from resources.database import Connection, connect, database_url
from resources.settings import load_settings

IN_PROGRESS = [DagsterRunStatus.STARTING, DagsterRunStatus.STARTED, DagsterRunStatus.CANCELING]


def prepare_storage(conn: Connection) -> None:
    """Creates Dagster's tables, or migrates those of another release. `prepared_by` is written last."""
    conn.execute(sql.SQL("SET search_path = {}").format(sql.Identifier(SCHEMA)))
    conn.execute("CREATE TABLE IF NOT EXISTS prepared_by (dagster_version text NOT NULL)")
    prepared_by = conn.execute("SELECT dagster_version FROM prepared_by").fetchone()
    if prepared_by is None:
        _drop_half_made_tables(conn)
        DagsterInstance.get().dispose()
        conn.execute("INSERT INTO prepared_by VALUES (%s)", [dagster.__version__])
    elif prepared_by != (dagster.__version__,):
        with DagsterInstance.get() as instance:
            instance.upgrade()
        conn.execute("UPDATE prepared_by SET dagster_version = %s", [dagster.__version__])


def _drop_half_made_tables(conn: Connection) -> None:
    """Dagster creates its tables outside a transaction, and does not finish an interrupted attempt."""
    query = "SELECT tablename FROM pg_tables WHERE schemaname = %s AND tablename <> 'prepared_by'"
    for (table,) in conn.execute(query, [SCHEMA]).fetchall():
        conn.execute(sql.SQL("DROP TABLE {} CASCADE").format(sql.Identifier(SCHEMA, table)))


def fail_abandoned_runs(instance: DagsterInstance) -> None:
    """The runs of the last code server ended with it, but each still holds the one slot of its kind."""
    for run in instance.get_runs(RunsFilter(statuses=IN_PROGRESS)):
        if GRPC_INFO_TAG in run.tags:
            instance.report_run_failed(run, "The code server stopped while this run was in progress.")


def main(socket: str) -> None:
    with connect(database_url(load_settings())) as conn:
        prepare_storage(conn)
    with DagsterInstance.get() as instance:
        fail_abandoned_runs(instance)
    target = ["--module-name=infra.definitions", "--attribute=defs", "--empty-working-directory"]
    cli(["api", "grpc", f"--socket={socket}", f"--location-name={LOCATION_NAME}", *target])


if __name__ == "__main__":
    main(sys.argv[1])
