"""Whether the database's volume has room for the cards that are about to be written."""

import shutil
from collections.abc import Callable
from pathlib import Path

from resources.db.connections import Connection
from resources.embedded import EmbeddedPostgres
from resources.errors import OperatorError
from resources.settings import Settings
from tazzz_assets.cards.store.ranges import IdRange
from tazzz_assets.cards.verify.health import count_outdated

MB = 2**20
# A stored card takes under 3 KB. A rewritten one needs as much again, until vacuum frees the old one.
CARD_BYTES = 3000


def free_disk_bytes(settings: Settings) -> int | None:
    """None for an outside database whose volume is not named: Postgres cannot tell."""
    volume = settings.database_volume or _embedded_volume(settings)
    return shutil.disk_usage(volume).free if volume else None


def needed_disk_bytes(settings: Settings, cards: int) -> int:
    """Each card is written twice: to the write-ahead log and to its table."""
    return settings.min_free_disk_mb * MB + 2 * cards * CARD_BYTES


def disk_shortage(settings: Settings, cards: int) -> str | None:
    free_bytes, needed_bytes = free_disk_bytes(settings), needed_disk_bytes(settings, cards)
    if free_bytes is None or free_bytes >= needed_bytes:
        return None
    return (
        f"The database's volume has {free_bytes // MB:,} MB free, but rebuilding {cards:,} cards and keeping "
        f"{settings.min_free_disk_mb:,} MB in reserve needs {needed_bytes // MB:,} MB; "
        "free some space, or lower TAZZZ_MIN_FREE_DISK_MB."
    )


def require_free_disk(
    conn: Connection, settings: Settings, warn: Callable[[str], None], id_range: IdRange | None = None
) -> None:
    cards = count_outdated(conn, id_range)
    if shortage := disk_shortage(settings, cards):
        raise OperatorError(shortage)
    if cards and free_disk_bytes(settings) is None:
        warn(
            f"Free disk is not checked on an outside database unless TAZZZ_DATABASE_VOLUME is set; "
            f"it should have {needed_disk_bytes(settings, cards) // MB:,} MB."
        )


def _embedded_volume(settings: Settings) -> Path | None:
    """`up` gives its processes the embedded server's URL as if it were an outside one."""
    server = EmbeddedPostgres(settings.home)
    return server.data if server.data.exists() and settings.database_url in (None, server.url) else None
