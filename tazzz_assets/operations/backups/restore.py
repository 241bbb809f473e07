"""Loading a dump into an empty database, and what lies beside it into the home.

The table `tazzz_restore` stands from before the load until the last step. While it does, other commands
refuse the database, and the same restore goes on where it stopped.
"""

import re
import secrets
import tempfile
from pathlib import Path

import msgspec
from psycopg.sql import SQL, Identifier

from resources.db.catalog import table_exists
from resources.db.connections import Connection
from resources.db.migrations import migrate
from resources.db.queries import load_queries
from resources.errors import OperatorError
from resources.settings import Settings
from tazzz_assets.cards.store.versions import activate_builder
from tazzz_assets.enrichment.photos.usage import queue_lost_photos
from tazzz_assets.operations.analysts import grants
from tazzz_assets.operations.analysts.role import KEY_FILE, open_to_analysts
from tazzz_assets.operations.backups import records
from tazzz_assets.operations.backups.backup import server_tools
from tazzz_assets.operations.backups.contents import Contents
from tazzz_assets.operations.backups.dumps import Show
from tazzz_assets.operations.backups.emptiness import DAGSTER_SCHEMA, drop_empty_schema, require_empty
from tazzz_assets.operations.backups.home_files import put_back
from tazzz_assets.operations.backups.photo_copies import restore_photos

QUERIES = load_queries(__file__)
_SCHEMA_ENTRY = re.compile(r"\d+; \d+ \d+ (?:SCHEMA -|COMMENT - SCHEMA) (.+) \S*$")


class Restored(msgspec.Struct):
    cars: int
    home_files: list[str]
    photos: int
    missing_photos: int
    applied_migrations: list[str]
    warnings: list[str]


def unfinished_restore(conn: Connection) -> str | None:
    """The checksum of its dump."""
    if not table_exists(conn, "tazzz_restore"):
        return None
    ((sha256,),) = conn.execute("TABLE tazzz_restore").fetchall()
    return str(sha256)


def require_restorable(conn: Connection, contents: Contents, migrations: Path) -> None:
    if (major_version := conn.info.server_version // 10_000) < contents.major_version:
        raise OperatorError(
            f"The dump is from PostgreSQL {contents.major_version}, and this server runs {major_version}."
        )
    begun = unfinished_restore(conn)
    if begun is None:
        require_empty(conn, contents.schema, migrations)
    elif begun != contents.dump.sha256 and _is_loaded(conn, contents):
        raise OperatorError("This database holds an unfinished restore of another dump; finish that one.")


def restore(
    conn: Connection, settings: Settings, contents: Contents, migrations: Path, show: Show
) -> Restored:
    """`conn` is in autocommit mode, and holds the restore's lock until it is closed."""
    if conn.execute(QUERIES["try_lock"]).fetchone() != (True,):
        raise OperatorError("Another restore into this database is under way.")
    conn.execute(QUERIES["end_orphans"])
    require_restorable(conn, contents, migrations)
    if not (unfinished_restore(conn) and _is_loaded(conn, contents)):
        show("Loading the dump")
        _load(conn, settings, contents, migrations)
    _find_schema(conn, contents.schema)
    show("Migrating")
    applied = migrate(conn, migrations)
    activate_builder(conn)
    # The dump was taken while its own row was open.
    conn.execute(records.QUERIES["note_dump"], msgspec.structs.asdict(contents.dump))
    conn.execute(records.QUERIES["finish"])
    # The original may live on and share the backup folder, so its dumps are not this one's to delete.
    conn.execute(records.QUERIES["disown"])
    conn.execute(QUERIES["renew_mark"].format(mark=f":{secrets.token_hex(8)}"))
    warnings = put_back(settings, contents.home_files or {})
    warnings += _let_analysts_in(conn, settings)
    photos, missing_photos = restore_photos(conn, settings, Path(contents.dump.path), show)
    if missing_photos:
        queue_lost_photos(conn, settings)
        warnings.append(
            f"Mirrored photos without a sound copy beside the dump: {missing_photos:,}. They are served from "
            "their sources, and fetched again while TAZZZ_PHOTO_MIRROR is on."
        )
    show("Gathering statistics")
    for names in conn.execute(
        QUERIES["own_tables"], {"schemas": [contents.schema, DAGSTER_SCHEMA]}
    ).fetchall():
        # A dump holds no statistics, and without a vacuum no scan can stay within an index.
        conn.execute(SQL("VACUUM (ANALYZE) {}").format(Identifier(*names)))
    ((cars,),) = conn.execute("SELECT count(*) FROM parsed_cars").fetchall()
    conn.execute("DROP TABLE tazzz_restore")
    return Restored(cars, sorted(contents.home_files or ()), photos, missing_photos, applied, warnings)


def _load(conn: Connection, settings: Settings, contents: Contents, migrations: Path) -> None:
    tools = server_tools(conn, settings)
    with conn.transaction():
        conn.execute("DROP TABLE IF EXISTS tazzz_restore")
        drop_empty_schema(conn, contents.schema, migrations)
        conn.execute(QUERIES["mark_begun"].format(sha256=contents.dump.sha256))
    # An administrator may have made the schemas, for a user who cannot.
    present = {name for (name,) in conn.execute(QUERIES["schemas"])}
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as wanted:
        for entry in contents.entries:
            if not ((match := _SCHEMA_ENTRY.match(entry)) and match[1] in present):
                print(entry, file=wanted, flush=True)
        # Roles and tablespaces belong to the old server.
        options = ("--single-transaction", "--no-owner", "--no-privileges", "--no-tablespaces")
        tools.read(Path(contents.dump.path), *options, f"--use-list={wanted.name}", *tools.database)


def _find_schema(conn: Connection, schema: str) -> None:
    """The old server may have kept the tables in a schema that this user's search path lacks."""
    if not table_exists(conn, "tazzz_migrations"):
        ((usual,),) = conn.execute("SELECT current_schema()").fetchall()
        path = SQL("SET search_path = {}, {}").format(Identifier(schema), Identifier(usual))
        conn.execute(
            SQL("ALTER ROLE CURRENT_USER IN DATABASE {} {}").format(Identifier(conn.info.dbname), path)
        )
        conn.execute(path)


def _let_analysts_in(conn: Connection, settings: Settings) -> list[str]:
    """With the old home's key, their password stays what it was."""
    if (settings.home / "secrets" / KEY_FILE).exists():
        try:
            return open_to_analysts(conn, settings).warnings
        except OperatorError as error:
            return [str(error)]
    grants.refresh_grants(conn)
    if grants.role_exists(conn):
        grants.close_public_writes(conn)
    return []


def _is_loaded(conn: Connection, contents: Contents) -> bool:
    return table_exists(conn, Identifier(contents.schema, "tazzz_migrations").as_string())
