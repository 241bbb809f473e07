"""Choosing Postgres's programs: those installed on the machine, else conda-forge's."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from resources.embedded import packages
from resources.embedded.account import ServerAccount
from resources.errors import OperatorError

OLDEST_MAJOR_VERSION = 15
FETCHED_MAJOR_VERSION = 17
# Where packages of Debian, Red Hat, Alpine, Homebrew and a source build put what is not on PATH.
INSTALL_PATTERNS = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "usr/libexec/postgresql*",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
    "usr/local/pgsql/bin",
)


def find_binaries(
    account: ServerAccount,
    major_version: int | None,
    channel: str,
    oldest_major_version: int = OLDEST_MAJOR_VERSION,
) -> Path:
    """The folder with `postgres` of the version that a home needs; for a new home, of the newest."""
    installed: dict[int, Path] = {}
    for folder in installed_folders():
        if (version := _major_version(account, folder)) and version >= OLDEST_MAJOR_VERSION:
            installed.setdefault(version, folder)
    wanted = major_version or max(oldest_major_version, max(installed, default=FETCHED_MAJOR_VERSION))
    return installed.get(wanted) or _fetched(account, wanted, channel)


def find_clients(major_version: int, channel: str, *, or_newer: bool = False) -> Path:
    """The folder with `pg_dump` and `pg_restore` of that version. No server need be installed."""
    fetched = (each.with_name("bin") for each in packages.downloads_folder().glob("postgresql-*/.complete"))
    for folder in (*installed_folders(), *fetched, *map(Path, os.get_exec_path())):
        if all(os.access(folder / name, os.X_OK) for name in ("pg_dump", "pg_restore")):
            reply = ServerAccount().run([folder.absolute() / "pg_dump", "--version"])
            version = re.match(rb"pg_dump \(PostgreSQL\) (\d+)", reply.stdout)
            found = int(version[1]) if version else 0
            if found == major_version or (or_newer and found > major_version):
                return folder
    return _fetched(ServerAccount(), major_version, channel)


def installed_folders() -> Iterator[Path]:
    for folder in os.get_exec_path():
        if os.access(program := Path(folder, "postgres"), os.X_OK):
            yield program.resolve().parent
    for pattern in INSTALL_PATTERNS:
        yield from Path("/").glob(pattern)


def _major_version(account: ServerAccount, folder: Path) -> int | None:
    """None for a client-only installation, and for one that the account cannot run."""
    if not all(os.access(folder / name, os.X_OK) for name in ("postgres", "initdb", "pg_ctl")):
        return None
    try:
        reply = account.run([folder / "postgres", "--version"])
    except OSError:
        return None
    version = re.match(rb"postgres \(PostgreSQL\) (\d+)", reply.stdout)
    return int(version[1]) if version else None


def _fetched(account: ServerAccount, major_version: int, channel: str) -> Path:
    package = packages.Package(
        f"PostgreSQL {major_version}",
        f"postgresql={major_version}",
        f"postgresql-{major_version}",
        "set TAZZZ_CONDA_CHANNEL to a mirror or TAZZZ_DATABASE_URL to a server",
    )
    prefix = packages.fetched_prefix(package, channel)
    if _major_version(account, prefix / "bin") != major_version:
        raise OperatorError(f"The PostgreSQL in {prefix} does not run; delete that folder and try again.")
    return prefix / "bin"
