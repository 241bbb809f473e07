"""The disk guard applied to the database's volume, and the space that cards need on it."""

import math
from collections.abc import Callable
from pathlib import Path

from resources.db.connections import Connection
from resources.embedded.server import EmbeddedPostgres
from resources.files.disk import MB, find_shortage, require_free_space
from resources.settings import Settings
from tazzz_assets.cards.store.ranges import IdRange, count_outdated

# A stored card takes under 3 KB. A rewritten one needs as much again, until vacuum frees the old one.
CARD_BYTES = 3000


def database_volume(settings: Settings) -> Path | None:
    """Returns a folder on the database's volume, or None for an outside database that names none."""
    if settings.database_volume:
        return settings.database_volume
    server = EmbeddedPostgres(settings.home)
    # `up` gives its processes the embedded server's URL as if it were an outside one.
    return server.data if server.data.exists() and settings.database_url in (None, server.url) else None


def require_database_space(
    settings: Settings, need: str, needed_bytes: int, warn: Callable[[str], None]
) -> None:
    """Refuses work that would fill the database's volume, or warns if that volume is unknown."""
    if volume := database_volume(settings):
        require_free_space(volume, need, needed_bytes, settings.min_free_disk_mb)
    elif needed_bytes:
        warn(
            "Free disk is not checked on an outside database unless TAZZZ_DATABASE_VOLUME is set; "
            f"{need} {settings.min_free_disk_mb + math.ceil(needed_bytes / MB):,} MB with the reserve."
        )


def disk_shortage(settings: Settings, cards: int) -> str | None:
    """Returns why that many cards cannot be rebuilt, or None if they fit or the volume is unknown."""
    volume = database_volume(settings)
    return find_shortage(volume, *_rebuild_need(cards), settings.min_free_disk_mb) if volume else None


def require_free_disk(
    conn: Connection, settings: Settings, warn: Callable[[str], None], id_range: IdRange | None = None
) -> None:
    """Refuses a backfill whose outdated cards would not fit."""
    require_database_space(settings, *_rebuild_need(count_outdated(conn, id_range)), warn)


def _rebuild_need(cards: int) -> tuple[str, int]:
    # Each card is written twice: to the write-ahead log and to its table.
    return f"rebuilding {cards:,} cards needs", 2 * cards * CARD_BYTES
