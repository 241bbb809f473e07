"""The analysts' role and its URL."""

import hmac
import secrets
from pathlib import Path
from urllib.parse import quote, urlencode

import psycopg
from msgspec import Struct
from psycopg.sql import SQL, Identifier

from resources.db.connections import Connection
from resources.errors import OperatorError
from resources.files.home import locked_folder, private_folder, write_private
from resources.settings import Settings
from tazzz_assets.operations.analysts import grants

KEY_FILE = "analyst_key"
MAX_CONNECTIONS = 10
# The rest of the owner's URL may hold the owner's credentials.
_SHARED_PARAMETERS = ("sslmode", "sslrootcert", "channel_binding")


class Access(Struct):
    url: str
    warnings: list[str]


def open_to_analysts(conn: Connection, settings: Settings) -> Access:
    """Creates the role or puts it right. The same home and database give the same URL."""
    role = grants.role_name(conn)
    password = hmac.new(_key(settings.home), role.encode(), "sha256").hexdigest()[:48]
    with conn.transaction():
        conn.execute(grants.QUERIES["lock"])
        _set_up_role(conn, password, settings.analyst_timeout_seconds)
        grants.refresh_grants(conn)
        grants.require_no_exposed_tables(conn)
        abilities = grants.close_public_writes(conn)
        if not settings.database_url:
            grants.close_other_databases(conn)
    warning = (
        f"Like every role on this server, analysts can still {', '.join(abilities)}; "
        "to stop that, run this command once as a superuser."
    )
    return Access(_url(conn, role, password), [warning] if abilities else [])


def _set_up_role(conn: Connection, password: str, timeout_seconds: int) -> None:
    name, schema = grants.role_name(conn), Identifier(grants.cars_schema(conn))
    role, database = Identifier(name), Identifier(conn.info.dbname)
    # Hashed here, so that the server's log never holds the password.
    verifier = conn.pgconn.encrypt_password(password.encode(), name.encode(), b"scram-sha-256").decode()
    exists = grants.role_exists(conn)
    try:
        conn.execute(
            SQL("{} ROLE {} LOGIN PASSWORD {} CONNECTION LIMIT {}").format(
                SQL("ALTER" if exists else "CREATE"), role, verifier, MAX_CONNECTIONS
            )
        )
    except psycopg.errors.InsufficientPrivilege as error:
        user = Identifier(conn.info.user).as_string()
        # From Postgres 16 on, CREATEROLE does not reach a role that somebody else made.
        is_foreign = exists and conn.info.server_version >= 160_000
        admin_option = f"; GRANT {name} TO {user} WITH ADMIN OPTION" if is_foreign else ""
        raise OperatorError(
            "The database user may not create or change the analysts' role; have an administrator run: "
            f"ALTER ROLE {user} CREATEROLE{admin_option}."
        ) from error
    conn.execute(SQL("ALTER ROLE {} IN DATABASE {} RESET ALL").format(role, database))
    for setting, value in (
        ("search_path", schema),
        ("statement_timeout", f"{timeout_seconds}s"),
        # An open transaction holds back vacuum and migrations.
        ("idle_in_transaction_session_timeout", f"{timeout_seconds}s"),
        ("default_transaction_read_only", "on"),
    ):
        conn.execute(SQL("ALTER ROLE {} SET {} = {}").format(role, Identifier(setting), value))
    conn.execute(SQL("GRANT CONNECT ON DATABASE {} TO {}").format(database, role))
    conn.execute(SQL("GRANT USAGE ON SCHEMA {} TO {}").format(schema, role))


def _key(home: Path) -> bytes:
    folder = private_folder(private_folder(home) / "secrets")
    path = folder / KEY_FILE
    with locked_folder(folder):
        if not (path.exists() and path.read_bytes().strip()):
            write_private(path, secrets.token_urlsafe(48))
    return path.read_bytes().strip()


def _url(conn: Connection, role: str, password: str) -> str:
    info = conn.info
    is_ipv6 = ":" in info.host and not info.host.startswith("/")
    host = f"[{info.host}]" if is_ipv6 else quote(info.host, safe="")
    shared = {name: value for name, value in info.get_parameters().items() if name in _SHARED_PARAMETERS}
    query = f"?{urlencode(shared, quote_via=quote)}" if shared else ""
    return f"postgresql://{role}:{password}@{host}:{info.port}/{quote(info.dbname, safe='')}{query}"
