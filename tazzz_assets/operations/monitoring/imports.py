"""Imports that have failed, are overdue, or wait in the inbox."""

import time
from contextlib import suppress
from pathlib import Path

from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.settings import Settings
from tazzz_assets.ingest.inbox_folder import Inbox
from tazzz_assets.ingest.journal import storable

QUERIES = load_queries(__file__)
LAST_GOOD = QUERIES["last_good"].format(judged=QUERIES["judged"])
FAILURES = QUERIES["failures"].format(judged=QUERIES["judged"])
HOURS_WITHOUT = QUERIES["hours_without"].format(last_good=LAST_GOOD)


def import_faults(conn: Connection, settings: Settings) -> dict[str, str | None]:
    """By alert: what is wrong, or None if all is well."""
    return {
        "import_failed": _failed(conn, settings),
        "import_overdue": _overdue(conn, settings),
        "inbox_waiting": _waiting(settings),
    }


def _failed(conn: Connection, settings: Settings) -> str | None:
    failures = conn.execute(FAILURES, {"seconds": settings.alert_failed_import_hours * 3600}).fetchall()
    if not failures:
        return None
    source, cause = failures[0]
    others = f" Other failed imports: {len(failures) - 1:,}." if len(failures) > 1 else ""
    return f"The import of {source:.200} failed: {cause.removesuffix('.'):.300}.{others}"


def _overdue(conn: Connection, settings: Settings) -> str | None:
    if (limit_hours := settings.expected_import_hours) is None:
        return None
    ((hours,),) = conn.execute(HOURS_WITHOUT).fetchall()
    if hours <= limit_hours:
        return None
    return f"No import has succeeded for {hours:,.1f} hours, over the limit of {limit_hours:g}."


def _waiting(settings: Settings) -> str | None:
    try:
        waits = _inbox_waits(settings) if (settings.home / "inbox").is_dir() else []
    except OSError as error:
        return f"The inbox cannot be read: {error.strerror}."
    late = [each for each in waits if each[0] > settings.alert_inbox_minutes]
    if not late:
        return None
    minutes, path = max(late)
    return storable(
        f"{path.name} has waited in the inbox for {minutes:,.0f} minutes, over the limit of "
        f"{settings.alert_inbox_minutes:g}. Files that are late: {len(late):,}."
    )


def _inbox_waits(settings: Settings) -> list[tuple[float, Path]]:
    """In minutes since each file arrived, which its modification time may not tell."""
    inbox, waits = Inbox(settings), []
    for path in [*inbox.finished_files(), *(claim.path for claim in inbox.due_claims()), *inbox.passed_over]:
        with suppress(FileNotFoundError):
            waits.append(((time.time() - path.lstat().st_ctime) / 60, path))
    return waits
