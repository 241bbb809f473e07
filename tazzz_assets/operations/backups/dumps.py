"""A dump on disk: written whole or not at all, with its checksum in `NAME.sha256` beside it."""

import os
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from resources.errors import OperatorError
from resources.files.home import opened_folder, private_folder, sha256_of, write_private
from tazzz_assets.operations.backups.tools import ToolFailed, Tools

MAGIC = b"PGDMP"
HOME_ARCHIVE_SUFFIX = ".home.zip"
# A migration or VACUUM FULL may hold a table; a backup that waited for ever would never be reported.
LOCK_WAIT_MS = 600_000

Show = Callable[[str], None]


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


def write_dump(tools: Tools, path: Path, show: Show) -> Dump:
    draft = draft_file(path)
    private_folder(path.parent)
    try:
        draft.unlink(missing_ok=True)
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            show("Dumping")
            options = ("--format=custom", "--compress=1", f"--lock-wait-timeout={LOCK_WAIT_MS}")
            tools.run("pg_dump", *options, *tools.database, stdout=file)
            os.fsync(file.fileno())
            if hasattr(os, "posix_fadvise"):  # So that the check reads the disk, and not the cache.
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


def read_whole(tools: Tools, path: Path) -> None:
    """Unpacks every row. `pg_restore --list` reads only the first pages, and passes a truncated dump."""
    try:
        tools.read(path, f"--file={os.devnull}")
    except ToolFailed as error:
        raise OperatorError(f"{path} is damaged or incomplete: {error.cause}.") from error


def check_checksum(path: Path) -> tuple[Dump, bool]:
    """Also says whether there was a checksum to compare with."""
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
