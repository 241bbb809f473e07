"""Finds and runs Postgres's programs: those installed on the machine, or else conda-forge's.

A package from conda-forge is fetched once, into a cache that all homes share.
"""

import os
import pwd
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self

from platformdirs import site_cache_path, user_cache_path

from resources.errors import OperatorError
from resources.files.home import locked_folder

OLDEST_MAJOR_VERSION = 15
FETCHED_MAJOR_VERSION = 17
# Debian, Red Hat, Alpine, Homebrew and a source build install the server here, and not on PATH.
INSTALL_PATTERNS = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "usr/libexec/postgresql*",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
    "usr/local/pgsql/bin",
)
UNPRIVILEGED_USERS = ("postgres", "nobody")


@dataclass(frozen=True)
class ServerAccount:
    """The user who runs Postgres: the current one or, as Postgres refuses root, an unprivileged one."""

    uid: int | None = None
    gid: int | None = None

    @classmethod
    def for_data(cls, data: Path) -> Self:
        if os.geteuid() != 0:
            return cls()
        if data.exists() and (owner := data.stat()).st_uid != 0:
            return cls(owner.st_uid, owner.st_gid)
        for name in UNPRIVILEGED_USERS:
            try:
                user = pwd.getpwnam(name)
            except KeyError:
                continue
            return cls(user.pw_uid, user.pw_gid)
        raise OperatorError('Postgres cannot run as root: add a user named "postgres" to this machine.')

    def take_over(self, folder: Path) -> None:
        """Makes the folder private to this account, which also mends a home that root has copied."""
        folder.chmod(0o700)
        if self.uid is None or self.gid is None or folder.stat().st_uid == self.uid:
            return
        for path in (*folder.rglob("*"), folder):
            os.chown(path, self.uid, self.gid, follow_symlinks=False)

    def run(
        self,
        command: Sequence[str | Path],
        *,
        data: tuple[Path, int] | None = None,
        stdin: bytes = b"",
        log: BinaryIO | None = None,
    ) -> subprocess.CompletedProcess[bytes]:
        """Runs a program. `data` is the data folder and an open descriptor of it, which is inherited."""
        # The caller's PGPORT, PGOPTIONS or locale must not reach the server.
        environment = {"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"}
        if data:
            path, descriptor = data
            # The account may be unable to walk down to the folder (/root is 0700); a descriptor skips that.
            environment["PGDATA"] = str(path) if self.uid is None else f"/proc/self/fd/{descriptor}"
        return subprocess.run(
            command,
            input=stdin,
            stdout=log or subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment,
            cwd="/",
            pass_fds=[data[1]] if data else [],
            user=self.uid,
            group=self.gid,
            extra_groups=None if self.uid is None else [],
            check=False,
        )


class CondaPackage(NamedTuple):
    title: str
    spec: str
    folder_name: str
    # This says what an operator can do if the fetch fails, besides installing the package.
    advice: str = "set TAZZZ_CONDA_CHANNEL to a mirror"


def find_binaries(
    account: ServerAccount,
    major_version: int | None,
    channel: str,
    oldest_major_version: int = OLDEST_MAJOR_VERSION,
) -> Path:
    """Returns the folder with `postgres` of that version or, for a new home's None, of the newest."""
    installed: dict[int, Path] = {}
    for folder in installed_folders():
        if (version := _major_version(account, folder)) and version >= OLDEST_MAJOR_VERSION:
            installed.setdefault(version, folder)
    wanted = major_version or max(oldest_major_version, max(installed, default=FETCHED_MAJOR_VERSION))
    return installed.get(wanted) or _fetched(account, wanted, channel)


def find_clients(major_version: int, channel: str, *, or_newer: bool = False) -> Path:
    """Returns the folder with `pg_dump` and `pg_restore` of that version. No server need be installed."""
    fetched = (each.with_name("bin") for each in downloads_folder().glob("postgresql-*/.complete"))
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
    """Returns the server's version, or None if the folder has no server that the account can run."""
    if not all(os.access(folder / name, os.X_OK) for name in ("postgres", "initdb", "pg_ctl")):
        return None
    try:
        reply = account.run([folder / "postgres", "--version"])
    except OSError:
        return None
    version = re.match(rb"postgres \(PostgreSQL\) (\d+)", reply.stdout)
    return int(version[1]) if version else None


def _fetched(account: ServerAccount, major_version: int, channel: str) -> Path:
    package = CondaPackage(
        f"PostgreSQL {major_version}",
        f"postgresql={major_version}",
        f"postgresql-{major_version}",
        "set TAZZZ_CONDA_CHANNEL to a mirror or TAZZZ_DATABASE_URL to a server",
    )
    prefix = fetched_prefix(package, channel)
    if _major_version(account, prefix / "bin") != major_version:
        raise OperatorError(f"The PostgreSQL in {prefix} does not run; delete that folder and try again.")
    return prefix / "bin"


def downloads_folder() -> Path:
    """Returns the cache of packages. It is outside the home, as the server's user cannot enter root's."""
    return site_cache_path("tazzz") if os.geteuid() == 0 else user_cache_path("tazzz")


def fetched_prefix(package: CondaPackage, channel: str) -> Path:
    """Returns the folder that holds the package's `bin`, and fetches the package if it is not there."""
    downloads = downloads_folder()
    prefix = downloads / package.folder_name
    marker = prefix / ".complete"
    try:
        if not downloads.exists():
            downloads.mkdir(parents=True, exist_ok=True)
            downloads.chmod(0o755)
        with locked_folder(downloads):
            if not marker.exists():
                _download(package, channel, prefix)
                marker.touch()
    except OSError as error:
        raise OperatorError(f"Cannot put {package.title} in {downloads}: {error.strerror}.") from error
    return prefix


def _download(package: CondaPackage, channel: str, prefix: Path) -> None:
    print(f"Fetching {package.title} into {prefix}…", file=sys.stderr)
    script = Path(__file__).with_name("download.py")
    child = subprocess.run(
        [sys.executable, "-P", script, channel, package.spec, prefix],
        capture_output=True,
        text=True,
        umask=0o022,
        check=False,
    )
    if child.returncode != 0:
        cause = child.stderr.strip().partition("\n")[0].rstrip(".")
        raise OperatorError(
            f"{package.title} is not installed and could not be fetched ({cause}); "
            f"install it, or {package.advice}."
        )
