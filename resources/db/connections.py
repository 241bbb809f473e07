"""Finding the database and connecting to it. Schemas and queries belong to the capabilities."""

import re
from typing import TypeAlias

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import TupleRow

from resources.embedded.binaries import OLDEST_MAJOR_VERSION
from resources.embedded.server import EmbeddedPostgres
from resources.errors import OperatorError, UsageError
from resources.settings import Settings

Connection: TypeAlias = psycopg.Connection[TupleRow]

CONNECT_TIMEOUT_SECONDS = 5
# Every later query waits behind a statement that wants a whole table, so it gives up soon and retries.
# It must outlast deadlock_timeout, after which autovacuum gives way.
TABLE_LOCK_TIMEOUT_MS = 1200


def database_url(settings: Settings) -> str:
    """Returns `TAZZZ_DATABASE_URL`, or else the embedded server's URL, starting that server if needed."""
    if settings.database_url:
        return settings.database_url
    server = EmbeddedPostgres(settings.home, channel=settings.conda_channel)
    server.start()
    return server.url


def connect(url: str, *, autocommit: bool = True) -> Connection:
    parameters = connection_parameters(url)
    place = _describe_server(parameters)
    try:
        conn = psycopg.connect(
            url,
            autocommit=autocommit,
            client_encoding="UTF8",
            connect_timeout=parameters.get("connect_timeout", CONNECT_TIMEOUT_SECONDS),
        )
    except psycopg.Error as error:
        raise OperatorError(f"Cannot connect to the database{place}: {error_cause(error)}.") from None
    if fault := _why_unsupported(conn.info.server_version, conn.info.parameter_status("server_encoding")):
        conn.close()
        raise OperatorError(f"The database{place} {fault}.")
    return conn


def connection_parameters(url: str) -> dict[str, str]:
    """Returns the URL as libpq's keywords. The error never quotes the URL, which may hold a password."""
    malformed = UsageError(
        "TAZZZ_DATABASE_URL must look like postgresql://user:password@host:5432/name, "
        "with any @, /, % or space in the password percent-encoded."
    )
    try:
        parameters = {name: str(value) for name, value in conninfo_to_dict(url).items()}
    except (psycopg.ProgrammingError, UnicodeError):
        raise malformed from None
    # An unescaped @ or / spills the rest of the password into the host, the port or the name.
    has_spilled = (
        re.match(r"[^/@]+@", parameters.get("host", ""))
        or re.search(r"[^\d,]", parameters.get("port", ""))
        or ("user" not in parameters and "@" in parameters.get("dbname", ""))
    )
    if has_spilled:
        raise malformed
    return parameters


def _describe_server(parameters: dict[str, str]) -> str:
    name = f' "{parameters["dbname"]}"' if "dbname" in parameters else ""
    address = f" at {parameters['host']}:{parameters.get('port', 5432)}" if "host" in parameters else ""
    return name + address


def error_cause(error: psycopg.Error) -> str:
    """Returns libpq's first line without its "connection to server at … failed: FATAL:" preamble."""
    first_line = str(error).partition("\n")[0]
    return re.split(r"failed: |FATAL: ", first_line)[-1].strip().rstrip(".")


def _why_unsupported(server_version: int, encoding: str | None) -> str | None:
    major_version = server_version // 10_000
    if major_version < OLDEST_MAJOR_VERSION:
        return f"runs on PostgreSQL {major_version}, but tazzz needs {OLDEST_MAJOR_VERSION} or later"
    if encoding != "UTF8":
        return f"is encoded in {encoding}, but tazzz needs one created with ENCODING 'UTF8'"
    return None
