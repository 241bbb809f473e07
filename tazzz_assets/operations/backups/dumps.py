"""A dump on disk, and the programs `pg_dump` and `pg_restore` that write and read it.

A dump is written whole or not at all, with its checksum in `NAME.sha256` beside it.
"""

import os
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Self

from msgspec import Struct
from psycopg.conninfo import make_conninfo

from resources.db.connections import connection_parameters
from resources.embedded.binaries import find_clients
from resources.embedded.cluster import failure_cause
from resources.errors import OperatorError
from resources.files.home import opened_folder, private_folder, sha256_of, write_private

MAGIC = b"PGDMP"
HOME_ARCHIVE_SUFFIX = ".home.zip"
# A migration or VACUUM FULL may hold a table; a backup that waited for ever would never be reported.
LOCK_WAIT_MS = 600_000

Show = Callable[[str], None]


class ToolFailed(OperatorError):
    def __init__(self, program: str, cause: str) -> None:
        super().__init__(f"{program} failed: {cause}.")
        self.cause = cause


@dataclass(frozen=True)
class PgTools:
    """The client programs. Dumps pass through standard input and output, so they may run in a container."""

    folder: Path = Path()
    launcher: Sequence[str] = ()
    # The arguments that name the database. Its password is in the environment, which others cannot read.
    database: Sequence[str] = ()
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def for_server(cls, url: str, major_version: int, channel: str) -> Self:
        """Returns the programs of the server's own version.

        An older pg_dump refuses the server, and a newer one's SQL may not load.
        """
        parameters = connection_parameters(url)
        environment = {"PGPASSWORD": parameters.pop("password")} if "password" in parameters else {}
        if "sslpassword" in parameters:
            raise OperatorError("pg_dump cannot be given sslpassword privately; put it in a service file.")
        database = ("--no-password", f"--dbname={make_conninfo(**parameters)}")
        return cls(find_clients(major_version, channel), database=database, environment=environment)

    def run(
        self,
        program: str,
        *arguments: str,
        stdin: IO[bytes] | None = None,
        stdout: IO[bytes] | None = None,
    ) -> str:
        try:
            reply = subprocess.run(
                [*self.launcher, self.folder / program, *arguments],
                stdin=stdin or subprocess.DEVNULL,
                stdout=stdout or subprocess.PIPE,
                stderr=subprocess.PIPE,
                env={**os.environ, "LC_ALL": "C", "PGAPPNAME": f"tazzz-{program}", **self.environment},
                check=False,
            )
        except OSError as error:
            raise ToolFailed(program, str(error.strerror)) from error
        if reply.returncode != 0:
            errors = reply.stderr.decode(errors="replace").splitlines()
            raise ToolFailed(program, failure_cause(errors) if errors else f"status {reply.returncode}")
        return (reply.stdout or b"").decode(errors="replace")

    def read(self, dump: Path, *arguments: str) -> str:
        with dump.open("rb") as file:
            return self.run("pg_restore", *arguments, stdin=file)


class Dump(Struct):
    path: str
    size_bytes: int
    sha256: str


def checksum_file(path: Path) -> Path:
    return path.with_name(f"{path.name}.sha256")


def home_archive(path: Path) -> Path:
    return path.with_name(f"{path.name}{HOME_ARCHIVE_SUFFIX}")


def draft_file(path: Path) -> Path:
    return path.with_name(f".{path.name}.draft")


def write_dump(tools: PgTools, path: Path, show: Show) -> Dump:
    draft = draft_file(path)
    private_folder(path.parent)
    try:
        draft.unlink(missing_ok=True)
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            show("Dumping")
            options = ("--format=custom", "--compress=1", f"--lock-wait-timeout={LOCK_WAIT_MS}")
            tools.run("pg_dump", *options, *tools.database, stdout=file)
            os.fsync(file.fileno())
            if hasattr(os, "posix_fadvise"):  # The check must read the disk, and not the cache.
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        show("Reading the dump back")
        read_whole(tools, draft)
        dump = Dump(str(path), draft.stat().st_size, sha256_of(draft))
        # In this order, no interruption leaves a dump beside another's checksum or secrets.
        checksum_file(path).unlink(missing_ok=True)
        home_archive(path).unlink(missing_ok=True)
        draft.replace(path)
        write_private(checksum_file(path), f"{dump.sha256}  {path.name}\n")
        with opened_folder(path.parent) as descriptor:
            os.fsync(descriptor)
    except OSError as error:
        raise OperatorError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        if os.path.lexists(draft):
            draft.unlink()
    return dump


def read_whole(tools: PgTools, path: Path) -> None:
    """Unpacks every row of a dump.

    `pg_restore --list` reads only the first pages, and passes a truncated dump.
    """
    try:
        tools.read(path, f"--file={os.devnull}")
    except ToolFailed as error:
        raise OperatorError(f"{path} is damaged or incomplete: {error.cause}.") from error


def check_checksum(path: Path) -> tuple[Dump, bool]:
    """Returns the dump, and whether it had a checksum file. Raises OperatorError if they differ."""
    try:
        with path.open("rb") as file:
            if file.read(len(MAGIC)) != MAGIC:
                raise OperatorError(f"{path} is damaged, or is not a dump in pg_dump's custom format.")
        dump = Dump(str(path), path.stat().st_size, sha256_of(path))
        if not checksum_file(path).exists():
            return dump, False
        recorded = checksum_file(path).read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise OperatorError(f"Cannot read {error.filename or path}: {error.strerror}.") from error
    if recorded.strip().lower()[:64] != dump.sha256:
        raise OperatorError(f"{path} is damaged or incomplete: it does not match {checksum_file(path).name}.")
    return dump, True
