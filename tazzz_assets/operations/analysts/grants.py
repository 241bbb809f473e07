"""What the analysts' role may do. Row policies in the migrations keep drafts out of the open tables."""

from contextlib import suppress
from hashlib import sha256

import psycopg
from psycopg.sql import SQL, Identifier

from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.errors import OperatorError

QUERIES = load_queries(__file__)
ROLE_PREFIX = "tazzz_analyst_"
# Any other table is closed. One with a row for a car needs a row policy before it is listed here.
OPEN_TABLES = (
    "admin_metric_points",
    "car_changes",
    "car_configurations",
    "card_projections",
    "card_reads",
    "card_rebuild_outbox",
    "configuration_figures",
    "delivery_prices",
    "exchange_rates",
    "glossary_entries",
    "market_costs",
    "market_prices",
    "parsed_cars",
    "posts",
    "price_history",
    "search_platforms",
    "search_sessions",
    "sources",
)
# Of these tables only some columns are open: a feed's address may hold a password or a token.
OPEN_COLUMNS = {
    "sources": (
        *("id", "slug", "name", "crawler", "status", "priority", "direction"),
        *("last_fetch", "last_error", "error_count", "next_fetch_at", "created_at"),
    ),
}


def role_name(conn: Connection) -> str:
    """Roles belong to the whole server, so each database has one of its own."""
    return ROLE_PREFIX + sha256(conn.info.dbname.encode()).hexdigest()[:16]


def role_exists(conn: Connection) -> bool:
    return bool(conn.execute("SELECT FROM pg_roles WHERE rolname = %s", [role_name(conn)]).rowcount)


def cars_schema(conn: Connection) -> str:
    ((schema,),) = conn.execute(QUERIES["schema"]).fetchall()
    return str(schema)


def refresh_grants(conn: Connection) -> None:
    """Follows this release's list, and shuts out the analysts of a database that this one is a copy of."""
    role, schema = role_name(conn), cars_schema(conn)
    with conn.transaction():
        conn.execute(QUERIES["lock"])
        granted = set(conn.execute(QUERIES["granted_tables"], {"schema": schema, "prefix": ROLE_PREFIX}))
        owed = {(role, table) for table in OPEN_TABLES if role_exists(conn)}
        for grantee, table in granted - owed:
            revoke = SQL("REVOKE ALL ON {} FROM {}")
            conn.execute(revoke.format(Identifier(schema, table), Identifier(grantee)))
        for grantee, table in owed - granted:
            names = SQL(", ").join(map(Identifier, OPEN_COLUMNS.get(table, ())))
            columns = SQL("({})").format(names) if table in OPEN_COLUMNS else SQL("")
            grant = SQL("GRANT SELECT {} ON {} TO {}")
            conn.execute(grant.format(columns, Identifier(schema, table), Identifier(grantee)))


def close_public_writes(conn: Connection) -> list[str]:
    """Returns the abilities that this user lacks the right to take away.

    Postgres cannot deny one role what PUBLIC has, so each privilege moves to the roles that work here.
    """
    residents = [Identifier(name) for (name,) in conn.execute(QUERIES["residents"], {"prefix": ROLE_PREFIX})]
    for privilege, _ in conn.execute(QUERIES["public_writes"]).fetchall():
        with suppress(psycopg.errors.InsufficientPrivilege), conn.transaction():
            conn.execute(SQL("GRANT {} TO {}").format(SQL(privilege), SQL(", ").join(residents)))
            conn.execute(SQL("REVOKE {} FROM PUBLIC").format(SQL(privilege)))
    return sorted({ability for _, ability in conn.execute(QUERIES["public_writes"])})


def close_other_databases(conn: Connection) -> None:
    for (name,) in conn.execute(QUERIES["other_databases"]).fetchall():
        conn.execute(SQL("REVOKE ALL ON DATABASE {} FROM PUBLIC").format(Identifier(name)))


def require_no_exposed_tables(conn: Connection) -> None:
    parameters = {"role": role_name(conn), "schema": cars_schema(conn), "open": list(OPEN_TABLES)}
    if exposed := [table for (table,) in conn.execute(QUERIES["exposed_tables"], parameters)]:
        more = f" and {len(exposed) - 3} more" if len(exposed) > 3 else ""
        raise OperatorError(
            f"A grant to PUBLIC or a role membership would give analysts too much access to "
            f"{', '.join(exposed[:3])}{more}; revoke it and try again."
        )
