"""Taking a backup, deleting old scheduled ones, and telling whether one is due, overdue or has failed."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import msgspec
import psycopg
from psycopg.rows import class_row

from resources.db.connections import Connection, database_url
from resources.db.queries import fetch_rows, fetch_value, fetch_values, load_queries
from resources.errors import OperatorError
from resources.files.disk import require_free_space
from resources.files.home import private_folder
from resources.settings import Settings
from tazzz_assets.enrichment.photos.files import mirror_lock
from tazzz_assets.operations.backups import photo_copies
from tazzz_assets.operations.backups.dumps import (
    Dump,
    PgTools,
    Show,
    checksum_file,
    draft_file,
    home_archive,
    write_dump,
)
from tazzz_assets.operations.backups.home_files import write_home_archive
from tazzz_assets.operations.locks import session_lock

QUERIES = load_queries(__file__)
INTERRUPTED = "It was interrupted."
_UNDER_WAY = "Another backup of this database is under way; wait for it to end."
# A fault that lasts, such as a folder too small for the photos, must not cost a dump every hour.
MAX_DUMPS_PER_DAY = 3
# A daily backup has six hours for its retries.
OVERDUE_HOURS = 30

LACKING_SECRETS = "the secrets: its file system would let other users read them. Mount it with umask=077"


class BackupRecord(NamedTuple):
    id: int
    started_at: datetime
    path: str
    size_bytes: int
    sha256: str
    is_whole: bool  # The secrets and the photos lie beside the dump.


def last_dump(conn: Connection) -> BackupRecord | None:
    return conn.cursor(row_factory=class_row(BackupRecord)).execute(QUERIES["last_dump"]).fetchone()


def is_backup_due(conn: Connection, settings: Settings) -> bool:
    """Returns whether there are cars, no whole scheduled backup since the set hour, and attempts left."""
    limits = {"hour_utc": settings.backup_hour_utc, "max_dumps": MAX_DUMPS_PER_DAY}
    return bool(fetch_value(conn, QUERIES["is_due"], limits))


def backup_faults(conn: Connection, settings: Settings) -> dict[str, str | None]:
    """Returns what is wrong for each backup alert, or None where all is well."""
    faults: dict[str, str | None] = {"backup_failed": None, "backup_overdue": None}
    for failure in fetch_rows(conn, QUERIES["last_failure"], {"interrupted": INTERRUPTED}):
        when = f"{failure.started_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
        faults["backup_failed"] = f"The backup of {when} failed. {failure.error}"
    for hours in fetch_values(conn, QUERIES["unprotected_hours"]):
        if settings.backup_schedule and hours > OVERDUE_HOURS:
            faults["backup_overdue"] = (
                f"No backup has succeeded for {hours:,.0f} hours, over the limit of {OVERDUE_HOURS:g}."
            )
    return faults


def adopt_restored_records(conn: Connection, dump: Dump) -> None:
    """Closes the record of the dump that was just restored, which was open when the dump was taken."""
    conn.execute(QUERIES["note_dump"], msgspec.structs.asdict(dump))
    conn.execute(QUERIES["finish"])
    # The original may live on and share the backup folder, so its dumps are not this one's to delete.
    conn.execute(QUERIES["disown"])


def backup_folder(settings: Settings) -> Path:
    return settings.home / settings.backup_folder.expanduser()


def new_dump_name() -> str:
    return f"tazzz-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.dump"


def server_tools(conn: Connection, settings: Settings) -> PgTools:
    major_version = conn.info.server_version // 10_000
    return PgTools.for_server(database_url(settings), major_version, settings.conda_channel)


class IncompleteBackup(OperatorError):
    """The dump is good, and something that belongs beside it is lacking."""


def back_up(
    conn: Connection, settings: Settings, path: Path, show: Show, *, is_scheduled: bool = False
) -> Dump:
    """Writes a dump, and beside it the home's files and photos. `conn` is in autocommit mode.

    A failure is recorded. Until the new dump is verified, whatever was at `path` stays.
    """
    with session_lock(conn, QUERIES, _UNDER_WAY), mirror_lock(settings):
        for abandoned in fetch_values(conn, QUERIES["fail"], {"error": INTERRUPTED}):
            for file in (Path(abandoned), home_archive(Path(abandoned))):
                with suppress(OSError):
                    draft_file(file).unlink()
        conn.execute(QUERIES["start"], {"path": str(path), "is_scheduled": is_scheduled})
        try:
            _require_room(conn, settings, path.parent)
            dump = write_dump(server_tools(conn, settings), path, show)
            conn.execute(QUERIES["note_dump"], msgspec.structs.asdict(dump))
            _keep_beside(conn, settings, dump, show)
        except OperatorError as error:
            with suppress(psycopg.OperationalError):
                conn.execute(QUERIES["fail"], {"error": str(error)})
            raise
        conn.execute(QUERIES["finish"])
    return dump


def _keep_beside(conn: Connection, settings: Settings, dump: Dump, show: Show) -> None:
    show("Copying the secrets and rule files")
    lacks = []
    with photo_copies.needed_names(conn, settings) as photo_names:
        if not write_home_archive(dump, settings.home, settings.news_rules_file, photo_names):
            lacks.append(LACKING_SECRETS)
    try:
        photo_copies.keep_photos(settings, dump, show)
    except OperatorError as error:
        lacks.append(f"some photos. {str(error).removesuffix('.')}")
    if lacks:
        raise IncompleteBackup(f"{dump.path} is written, but without {'; and without '.join(lacks)}.")


def back_up_and_prune(conn: Connection, settings: Settings, show: Show) -> tuple[Dump, list[str]]:
    """Takes a scheduled backup, then deletes the expired ones. Returns the dump and their paths."""
    with session_lock(conn, QUERIES, _UNDER_WAY):
        own = _own_dumps(conn, settings)
        # An incomplete backup never got as far as deleting, and a run of them would fill the folder.
        deleted = _delete_old_dumps(conn, settings) if own and not own[0].is_whole else []
        dump = back_up(conn, settings, backup_folder(settings) / new_dump_name(), show, is_scheduled=True)
        return dump, deleted + _delete_old_dumps(conn, settings)


def _own_dumps(conn: Connection, settings: Settings) -> list[BackupRecord]:
    """Lists the schedule's dumps, newest first, but for those removed, replaced or left in another folder."""
    folder = backup_folder(settings)
    recorded = conn.cursor(row_factory=class_row(BackupRecord)).execute(QUERIES["scheduled"]).fetchall()
    return [each for each in recorded if Path(each.path).parent == folder and _is_as_recorded(each)]


def _expired(own: list[BackupRecord], settings: Settings) -> list[BackupRecord]:
    """Returns the dumps beyond the setting, and incomplete ones that were retried.

    The newest whole one stays.
    """
    due_time = timedelta(hours=settings.backup_hour_utc)
    days = [(each.started_at.astimezone(UTC) - due_time).date() for each in own]
    counted = [each for at, each in enumerate(own) if each.is_whole or days[at] not in days[:at]]
    kept = counted[: settings.backup_keep] + [each for each in own if each.is_whole][:1]
    return [each for each in own if each not in kept]


def _delete_old_dumps(conn: Connection, settings: Settings) -> list[str]:
    old = _expired(_own_dumps(conn, settings), settings)
    for backup in old:
        Path(backup.path).unlink()
        checksum_file(Path(backup.path)).unlink()
        home_archive(Path(backup.path)).unlink(missing_ok=True)
        conn.execute(QUERIES["note_deleted"], {"id": backup.id})
    if old:
        photo_copies.delete_unlisted(backup_folder(settings))
    return [each.path for each in old]


def _is_as_recorded(backup: BackupRecord) -> bool:
    path = Path(backup.path)
    try:
        has_size = path.stat().st_size == backup.size_bytes
        return has_size and checksum_file(path).read_bytes().startswith(backup.sha256.encode())
    except OSError:
        return False


def _require_room(conn: Connection, settings: Settings, folder: Path) -> None:
    database_bytes = fetch_value(conn, QUERIES["database_bytes"])
    last = last_dump(conn)
    expected_bytes = last.size_bytes * 1.2 if last else database_bytes / 2
    require_dump_room(private_folder(folder), expected_bytes, settings.min_free_disk_mb)


def require_dump_room(folder: Path, expected_bytes: float, spare_mb: int) -> None:
    """The folder may share its disk with the database, which a dump must not fill."""
    require_free_space(folder, "a dump needs", expected_bytes, spare_mb)
