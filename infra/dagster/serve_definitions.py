"""The code server that the UI and the daemon share: `python -m infra.dagster.serve_definitions SOCKET`.

Runs are its child processes. It starts before the UI and the daemon, so it also prepares the storage.
"""

import os
import sys
from importlib.metadata import distribution

import dagster
from dagster import DagsterInstance
from dotenv import load_dotenv
from psycopg import sql

from infra.dagster.instance import LOCATION_NAME, SCHEMA
from infra.dagster.internals import PooledStorage, create_pools
from resources.db.connections import Connection, connect, database_url
from resources.db.queries import fetch_value, fetch_values
from resources.settings import load_settings


def prepare_storage(conn: Connection) -> None:
    """Creates Dagster's tables, or migrates those of another release. `prepared_by` is written last."""
    # A search worker prepares it too. The lock ends with the connection.
    conn.execute("SELECT pg_advisory_lock(hashtextextended('prepare Dagster storage', 0))")
    conn.execute(sql.SQL("SET search_path = {}").format(sql.Identifier(SCHEMA)))
    conn.execute("CREATE TABLE IF NOT EXISTS prepared_by (dagster_version text NOT NULL)")
    prepared_by = fetch_value(conn, "SELECT dagster_version FROM prepared_by")
    if prepared_by is None:
        _drop_half_made_tables(conn)
        DagsterInstance.get().dispose()
        conn.execute("INSERT INTO prepared_by VALUES (%s)", [dagster.__version__])
    elif prepared_by != dagster.__version__:
        with DagsterInstance.get() as instance:
            instance.upgrade()
        conn.execute("UPDATE prepared_by SET dagster_version = %s", [dagster.__version__])


def _drop_half_made_tables(conn: Connection) -> None:
    """Drops what an interrupted first start left. Dagster creates its tables outside a transaction."""
    query = "SELECT tablename FROM pg_tables WHERE schemaname = %s AND tablename <> 'prepared_by'"
    for table in fetch_values(conn, query, [SCHEMA]):
        conn.execute(sql.SQL("DROP TABLE {} CASCADE").format(sql.Identifier(SCHEMA, table)))


def main(socket: str) -> None:
    # Dagster would lay `./.env` over the environment, and so could point runs at another home than `up`'s.
    # It starts in its own folder instead, and `served_defs` returns to the one where it was imported.
    load_dotenv(".env", override=False)
    from infra.dagster.definitions import defs  # The search worker imports this module, and needs none.

    with connect(database_url(load_settings())) as conn:
        prepare_storage(conn)
    os.chdir(os.environ["DAGSTER_HOME"])
    PooledStorage.keep_connections(1)
    with DagsterInstance.get() as instance:
        create_pools(instance, defs)
    target = [
        "--module-name=infra.dagster.definitions",
        "--attribute=served_defs",
        "--empty-working-directory",
    ]
    sys.argv[1:] = ["api", "grpc", f"--socket={socket}", f"--location-name={LOCATION_NAME}", *target]
    distribution("dagster").entry_points["dagster"].load()()


if __name__ == "__main__":
    main(sys.argv[1])
