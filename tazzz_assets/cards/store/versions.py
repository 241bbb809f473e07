"""Which builder may write. The database names one version; every other only builds cards live."""

from resources.db.connections import Connection

BUILDER_VERSION = 2


def activate_builder(conn: Connection) -> None:
    """Makes this code's builder the active one, whether it is newer than the last or older."""
    conn.execute(
        "INSERT INTO card_builder (version) VALUES (%s) ON CONFLICT (is_only_row) DO UPDATE"
        " SET version = excluded.version, activated_at = now()"
        " WHERE card_builder.version <> excluded.version",
        [BUILDER_VERSION],
    )


def activate_first_builder(conn: Connection) -> None:
    if active_builder(conn) is None:
        activate_builder(conn)


def active_builder(conn: Connection) -> int | None:
    row = conn.execute("SELECT version FROM card_builder").fetchone()
    return row[0] if row else None


def is_builder_active(conn: Connection) -> bool:
    return active_builder(conn) == BUILDER_VERSION
