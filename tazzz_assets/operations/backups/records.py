"""What the table `backups` says: the last dump, and whether a backup is due, overdue or has failed."""

from datetime import UTC, datetime
from typing import NamedTuple

from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.settings import Settings

QUERIES = load_queries(__file__)
INTERRUPTED = "It was interrupted."
# A fault that lasts, such as a folder too small for the photos, must not cost a dump every hour.
MAX_DUMPS_PER_DAY = 3


class Backup(NamedTuple):
    id: int
    started_at: datetime
    path: str
    size_bytes: int
    sha256: str
    is_whole: bool  # The secrets and the photos lie beside the dump.


def last_dump(conn: Connection) -> Backup | None:
    row = conn.execute(QUERIES["last_dump"]).fetchone()
    return Backup(*row) if row else None


def is_backup_due(conn: Connection, settings: Settings) -> bool:
    """There are cars, no whole scheduled backup since the set hour last came round, and tries left."""
    limits = {"hour_utc": settings.backup_hour_utc, "max_dumps": MAX_DUMPS_PER_DAY}
    ((is_due,),) = conn.execute(QUERIES["is_due"], limits).fetchall()
    return bool(is_due)


def backup_faults(conn: Connection, settings: Settings) -> dict[str, str | None]:
    """By alert: what is wrong, or None if all is well."""
    faults: dict[str, str | None] = {"backup_failed": None, "backup_overdue": None}
    for started_at, error in conn.execute(QUERIES["last_failure"], {"interrupted": INTERRUPTED}):
        when = f"{started_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
        faults["backup_failed"] = f"The backup of {when} failed. {error}"
    for (hours,) in conn.execute(QUERIES["unprotected_hours"]):
        if settings.backup_schedule and hours > settings.backup_overdue_hours:
            faults["backup_overdue"] = (
                f"No backup has succeeded for {hours:,.0f} hours, "
                f"over the limit of {settings.backup_overdue_hours:g}."
            )
    return faults
