"""`python -m infra.dagster.serve_definitions SOCKET`: the code server that the UI and the daemon share.

Runs are its child processes. It starts before the UI and the daemon, so it also prepares the storage.
"""

import os
import sys

import dagster
from dagster import DagsterInstance
from psycopg import sql

from infra.dagster.instance import LOCATION_NAME, SCHEMA
from infra.dagster.pool import keep_storage_connections
from resources.db.connections import Connection, connect, database_url
from resources.settings import load_settings


def prepare_storage(conn: Connection) -> None:
    """Creates Dagster's tables, or migrates those of another release. `prepared_by` is written last."""
    # A search worker prepares it too. The lock ends with the connection.
    conn.execute("SELECT pg_advisory_lock(hashtextextended('prepare Dagster storage', 0))")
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


def _let_the_environment_win() -> None:
    """Dagster lays `./.env` over the environment, which would point runs at another home than `up`'s."""
    from dagster._cli import utils
    from dagster._core.secrets.env_file import get_env_var_dict

    def unset_variables(base_dir: str) -> dict[str, str]:
        return {name: value for name, value in get_env_var_dict(base_dir).items() if name not in os.environ}

    vars(utils)["get_env_var_dict"] = unset_variables


def main(socket: str) -> None:
    from dagster._cli import cli  # Slow to load, and a search worker imports this module.

    with connect(database_url(load_settings())) as conn:
        prepare_storage(conn)
    _let_the_environment_win()
    keep_storage_connections(1)
    target = ["--module-name=infra.definitions", "--attribute=defs", "--empty-working-directory"]
    cli(["api", "grpc", f"--socket={socket}", f"--location-name={LOCATION_NAME}", *target])


if __name__ == "__main__":
    main(sys.argv[1])
