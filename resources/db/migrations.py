"""Applies a folder of numbered SQL files, each once and in a transaction of its own."""

import time
from pathlib import Path

import psycopg

from resources.db.connections import TABLE_LOCK_TIMEOUT_MS, Connection
from resources.db.queries import fetch_values, table_exists
from resources.errors import OperatorError

RETRY_PAUSE_SECONDS = 1.0
# The tables that an existing site has too, and the migrations that create ours.
SITE_TABLES = {"parsed_cars": "0001_cars", "car_configurations": "0020_configurations"}


def migrate(conn: Connection, folder: Path, attempts: int = 60) -> list[str]:
    """Applies the missing migrations and returns their names. `conn` is in autocommit mode."""
    files = {path.stem: path for path in sorted(folder.glob("*.sql"))}
    # Tables are read first, so one that a racing process has just created is seen with its migration.
    present = [table for table in SITE_TABLES if table_exists(conn, table)]
    applied = _applied_names(conn)
    if foreign := [table for table in present if SITE_TABLES[table] in files.keys() - applied]:
        raise OperatorError(
            f"The database has a table {foreign[0]} that tazzz did not create, so nothing in it was touched. "
            "Give tazzz an empty database, and copy this one with `tazzz import --from-db URL`."
        )
    if unknown := applied - files.keys():
        raise OperatorError(f"The database was migrated by a newer tazzz ({max(unknown)}); upgrade this one.")
    return [name for name, path in files.items() if name not in applied and _apply(conn, path, attempts)]


def _applied_names(conn: Connection) -> set[str]:
    if not table_exists(conn, "tazzz_migrations"):
        return set()
    return set(fetch_values(conn, "SELECT name FROM tazzz_migrations"))


def _apply(conn: Connection, path: Path, attempts: int) -> bool:
    for _ in range(attempts):
        try:
            with conn.transaction():
                return _apply_unless_done(conn, path)
        # A writer that has read the table and waits for a new index deadlocks with dropping an old one.
        except (psycopg.errors.LockNotAvailable, psycopg.errors.DeadlockDetected):
            time.sleep(RETRY_PAUSE_SECONDS)
        except psycopg.DatabaseError as error:
            cause = error.diag.message_primary or error
            raise OperatorError(f"Migration {path.stem} failed and changed nothing: {cause}.") from error
    raise OperatorError(f"Migration {path.stem} is blocked by a long transaction; end that and try again.")


def _apply_unless_done(conn: Connection, path: Path) -> bool:
    conn.execute("SELECT pg_advisory_xact_lock(hashtext('tazzz_migrations'), 0)")
    conn.execute(
        "CREATE TABLE IF NOT EXISTS tazzz_migrations"
        " (name text PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())"
    )
    claim = conn.execute("INSERT INTO tazzz_migrations VALUES (%s) ON CONFLICT DO NOTHING", [path.stem])
    if claim.rowcount:
        conn.execute("SELECT set_config('lock_timeout', %s, true)", [str(TABLE_LOCK_TIMEOUT_MS)])
        conn.execute(path.read_bytes())
    return bool(claim.rowcount)
