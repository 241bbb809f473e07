"""`tazzz db backup` and `tazzz db restore`."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from infra.cli.common import (
    JsonFlag,
    YesFlag,
    confirm,
    open_database,
    print_line,
    print_result,
    progress_line,
)
from infra.database import MIGRATIONS
from resources.db.connections import connect
from resources.embedded import EmbeddedPostgres
from resources.errors import OperatorError, UsageError
from resources.settings import Settings, load_settings
from tazzz_assets.operations.backups import restore as restoring
from tazzz_assets.operations.backups.backup import back_up, back_up_and_prune, new_dump_name
from tazzz_assets.operations.backups.contents import Contents, inspect_dump
from tazzz_assets.operations.backups.dumps import home_archive
from tazzz_assets.operations.backups.home_files import differing_files


def backup(path: Path | None = None, *, yes: YesFlag = False, json: JsonFlag = False) -> None:
    """Write a verified dump, with the home's secrets, rule files and photos. The site keeps running.

    Parameters
    ----------
    path
        A file, or a folder that exists. Without it, do what the schedule does, retention included.
    """
    settings = load_settings()
    if path and path.is_dir():
        path /= new_dump_name()
    elif path and path.exists():
        if not path.is_file():
            raise UsageError(f"{path} is neither a file nor a folder.")
        confirm(f"Replace {path} once the new dump is verified?", yes=yes)
    with open_database() as conn, progress_line() as show:
        if path:
            dump, deleted = back_up(conn, settings, path.resolve(), show), list[str]()
        else:
            dump, deleted = back_up_and_prune(conn, settings, show)
    print_result({**msgspec.structs.asdict(dump), "deleted": deleted}, json=json)


def restore(path: Path, *, yes: YesFlag = False, json: JsonFlag = False) -> None:
    """Check a dump, load it into an empty home or database, and put back the secrets, rules and photos.

    Parameters
    ----------
    path
        The dump that `db backup` wrote. It and what lies beside it are only read.
    """
    if not path.is_file():
        raise UsageError(f"There is no file {path}.")
    settings = load_settings()
    with progress_line() as show:
        contents = inspect_dump(path.absolute(), settings, MIGRATIONS, show)
    server = EmbeddedPostgres(
        settings.home, channel=settings.conda_channel, oldest_major_version=contents.major_version
    )
    if settings.database_url or server.data.exists():
        with connect(_started(settings, server)) as conn:
            restoring.require_restorable(conn, contents, MIGRATIONS)
    _print_plan(contents, settings)
    confirm("Restore it?", yes=yes)
    with connect(_started(settings, server)) as conn, progress_line() as show:
        try:
            restored = restoring.restore(conn, settings, contents, MIGRATIONS, show)
        except OperatorError as error:
            raise OperatorError(f"{error} The same command can be run again.") from error
    for warning in restored.warnings:
        print_line(warning, is_aside=True)
    print_result(restored, json=json)


def _started(settings: Settings, server: EmbeddedPostgres) -> str:
    if settings.database_url:
        return settings.database_url
    server.start()
    return server.url


def _print_plan(contents: Contents, settings: Settings) -> None:
    checksum = "its checksum matches" if contents.has_checksum else "there is NO checksum file beside it"
    place = "the database of TAZZZ_DATABASE_URL" if settings.database_url else f"the home {settings.home}"
    size_mb = contents.dump.size_bytes / 2**20
    for line in (
        f"{contents.dump.path} ({size_mb:,.1f} MB) reads to its end, and {checksum}.",
        f"It is from PostgreSQL {contents.major_version}, at migration {contents.last_migration}.",
        *_home_lines(contents, settings),
        f"Plan: load it into {place}, which is empty; migrate; put back the home's files and photos; "
        "gather statistics. The dump stays.",
    ):
        print_line(line, is_aside=True)


def _home_lines(contents: Contents, settings: Settings) -> Iterator[str]:
    if contents.home_files is None:
        yield (
            f"There is NO {home_archive(Path(contents.dump.path)).name} beside it, so visitors' tokens work "
            "only if this home has the old one's secrets/ or TAZZZ_JWT_KEY."
        )
        return
    yield f"The home's files beside it: {', '.join(sorted(contents.home_files)) or 'none'}."
    for path in differing_files(settings, contents.home_files):
        yield f"{path} differs from the backup's, and will be set aside under another name."
