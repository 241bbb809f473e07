"""Whether a database may be restored into. Any command migrates a new home, which is still empty then."""

import re
from pathlib import Path

from psycopg.sql import SQL, Identifier

from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.errors import OperatorError

QUERIES = load_queries(__file__)
DAGSTER_SCHEMA = "tazzz_dagster"
# What tazzz writes by itself into a home without data.
BOOKKEEPING_TABLES = {
    *("tazzz_migrations", "card_builder", "card_census", "card_reads", "market_costs", "market_refreshes"),
    *("admin_alerts", "admin_metric_points", "alert_deliveries", "backups", "batch_checkpoints"),
    *("enrichers", "glossary_releases", "glossary_state", "rate_limits", "work_leases", "feed_snapshots"),
    *("configuration_sizes", "news_crawls", "proxy_health", "recheck_line", "recheck_scans"),
    *("catalog_changes", "catalog_pruning", "exchange_rates"),
}
SEEDED_ROWS = {"car_changes": 1}
_CREATED = re.compile(r"^CREATE (?:UNLOGGED )?(TABLE|VIEW|FUNCTION|TYPE|SEQUENCE) (\w+)", re.MULTILINE)


def require_empty(conn: Connection, schema: str, migrations: Path) -> None:
    tables = _tables(conn, schema)
    is_ours = any(table == "tazzz_migrations" for _, table in tables)
    own = {name for _, name in _own_objects(migrations)} if is_ours else set()
    for table_schema, table in tables:
        if is_ours and (table_schema == DAGSTER_SCHEMA or table in BOOKKEEPING_TABLES):
            continue
        rows = SQL("SELECT FROM {} OFFSET {} LIMIT 1").format(
            Identifier(table_schema, table), SEEDED_ROWS.get(table, 0)
        )
        if table not in own or conn.execute(rows).rowcount:
            raise OperatorError(
                f"The database is not empty (it holds {table}), and a restore replaces nothing; "
                "set TAZZZ_HOME to a new folder, or TAZZZ_DATABASE_URL to a new database."
            )
    for (name,) in conn.execute(QUERIES["other_sessions"]):
        raise OperatorError(f"{name} is connected to the database; stop tazzz before a restore.")


def drop_empty_schema(conn: Connection, schema: str, migrations: Path) -> None:
    """Only after `require_empty`, and only what a migration or Dagster made."""
    tables = _tables(conn, schema)
    for table_schema, table in tables:
        if table_schema == DAGSTER_SCHEMA:
            conn.execute(SQL("DROP TABLE {} CASCADE").format(Identifier(table_schema, table)))
    for own_schema in (table_schema for table_schema, table in tables if table == "tazzz_migrations"):
        for kind, name in (*reversed(_own_objects(migrations)), ("TABLE", "tazzz_migrations")):
            conn.execute(SQL("DROP {} IF EXISTS {} CASCADE").format(SQL(kind), Identifier(own_schema, name)))


def _tables(conn: Connection, schema: str) -> list[tuple[str, str]]:
    return conn.execute(QUERIES["tables"], {"schema": schema, "dagster": DAGSTER_SCHEMA}).fetchall()


def _own_objects(migrations: Path) -> list[tuple[str, str]]:
    return [
        each
        for path in sorted(migrations.glob("*.sql"))
        for each in _CREATED.findall(path.read_text("utf-8"))
    ]
