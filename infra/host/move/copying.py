"""Copies the trees with rsync, one pass at a time, and records in the target whether a pass was whole."""

import errno
import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from infra.host.files import first_line, flush, flush_file_system
from infra.host.move.trees import MovedTree
from resources.embedded.binaries import CondaPackage, fetched_prefix
from resources.errors import OperatorError

OPTIONS = (
    *("--archive", "--xattrs", "--numeric-ids", "--delete", "--inplace", "--whole-file"),
    # The photos in backups/ are hard links to those in photos/, and `du` counts them once.
    "--hard-links",
    # This compares nanoseconds. By default, a page rewritten within the second of the last pass is missed.
    "--modify-window=-1",
)
# Postgres does not start without this file, so a copy of a running server cannot be taken for a database.
WITHOUT_CONTROL_FILE = "--filter=hide global/pg_control"
# These may hold millions of files and change only while the writers run, so the final pass skips them.
WRITERS_FOLDERS = ("photos", "backups", "exports")
# These are rsync's exit statuses. It also gives the second when a file shrinks while it is read.
FILES_VANISHED = 24
FILES_FAILED = 23
ATTEMPTS = 3
# File times advance with the kernel's tick, or on old file systems by whole seconds.
TICK_NS = 50_000_000
COARSE_TICK_NS = 2_000_000_000
COPY_STATE_FILE = ".tazzz-move.json"
COPY_STATE_DRAFT = f"{COPY_STATE_FILE}.draft"
OLDEST_RSYNC = (3, 1, 3)  # Earlier ones do not compare nanoseconds.
RSYNC_PACKAGE = CondaPackage("rsync 3.1.3 or later", "rsync>=3.1.3", "rsync")
# Linux keeps POSIX ACLs as these extended attributes.
ACCESS_ACL = "system.posix_acl_access"
DEFAULT_ACL = "system.posix_acl_default"


class Rsync(NamedTuple):
    program: Path
    copies_acls: bool  # conda-forge builds rsync without ACLs.


def find_rsync(channel: str) -> Rsync:
    """Returns an rsync that compares nanoseconds and copies extended attributes."""
    if (installed := shutil.which("rsync")) and (rsync := _usable_rsync(Path(installed))):
        return rsync
    prefix = fetched_prefix(RSYNC_PACKAGE, channel)
    if rsync := _usable_rsync(prefix / "bin" / "rsync"):
        return rsync
    raise OperatorError(f"The rsync in {prefix} cannot be used; delete that folder, or install rsync.")


def _usable_rsync(program: Path) -> Rsync | None:
    try:
        reply = subprocess.run([program, "--version"], capture_output=True, check=False).stdout
    except OSError:
        return None
    version = re.match(rb"rsync +version v?(\d+)\.(\d+)\.(\d+)", reply)
    if not version or tuple(map(int, version.groups())) < OLDEST_RSYNC or b"no xattrs" in reply:
        return None
    return Rsync(program, copies_acls=b"no ACLs" not in reply)


class CopyState(Struct):
    """A file that identifies the target as a copy of `sources`. It is deleted when the move is committed."""

    sources: list[str]
    # This is false while a pass runs. After one that was cut short, sizes and times prove nothing.
    is_flushed: bool


def read_copy_state(target: Path) -> CopyState | None:
    try:
        return msgspec.json.decode((target / COPY_STATE_FILE).read_bytes(), type=CopyState)
    except (OSError, msgspec.DecodeError):
        return None


def write_copy_state(target: Path, trees: Sequence[MovedTree], *, is_flushed: bool) -> None:
    draft = target / COPY_STATE_DRAFT
    draft.write_bytes(msgspec.json.encode(CopyState([str(tree.source) for tree in trees], is_flushed)))
    flush(draft)
    draft.replace(target / COPY_STATE_FILE)
    flush(target)


@dataclass(frozen=True)
class Copier:
    rsync: Rsync
    target: Path
    trees: Sequence[MovedTree]
    # rsync inherits the target's lock, so an rsync left by a killed move keeps the next move from starting.
    lock: int

    def copy(self, *, is_final: bool = False) -> float:
        """Runs one pass over every tree, and returns the seconds until all of it was on the disk."""
        started = time.monotonic()
        state = read_copy_state(self.target)
        options = [f"--exclude=/{name}/" for name in WRITERS_FOLDERS] if is_final else [WITHOUT_CONTROL_FILE]
        if state and not state.is_flushed:
            options.append("--checksum")
        if self.rsync.copies_acls:
            options.append("--acls")
        write_copy_state(self.target, self.trees, is_flushed=False)
        # The wait keeps what a checkpoint has just written from counting as recent.
        time.sleep(2 * TICK_NS / 1e9)
        for tree in self.trees:
            self._rsync(tree, options, is_final=is_final)
            if not self.rsync.copies_acls:
                _copy_acls(tree.source, tree.copy, WRITERS_FOLDERS if is_final else ())
        flush_file_system(self.target)
        write_copy_state(self.target, self.trees, is_flushed=True)
        return time.monotonic() - started

    def _rsync(self, tree: MovedTree, options: list[str], *, is_final: bool) -> None:
        for _ in range(ATTEMPTS):
            began_ns = time.time_ns()
            reply = subprocess.run(
                [self.rsync.program, *OPTIONS, *options, f"{tree.source}/", f"{tree.copy}/"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                pass_fds=[self.lock],
                check=False,
            )
            if is_final and reply.returncode == 0:
                return
            if reply.returncode not in (0, FILES_VANISHED, FILES_FAILED):
                break
            _invalidate_recent_files(tree.copy, began_ns)
            if not is_final and reply.returncode != FILES_FAILED:
                return
        raise OperatorError(f"rsync failed with status {reply.returncode}: {first_line(reply.stderr)}.")


def _invalidate_recent_files(copy: Path, began_ns: int) -> None:
    """Resets the time of each copy that is as recent as the pass, so that the next pass takes it again.

    A file that was written as it was read may be written again within the tick, keeping its size and time.
    """
    for entry in _files(str(copy), WRITERS_FOLDERS):
        modified_ns = entry.stat(follow_symlinks=False).st_mtime_ns
        if modified_ns >= began_ns - (TICK_NS if modified_ns % 10**9 else COARSE_TICK_NS):
            os.utime(entry, ns=(0, 0))


def _files(folder: str, skipped: Sequence[str] = ()) -> Iterator[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_file(follow_symlinks=False):
                yield entry
            elif entry.is_dir(follow_symlinks=False) and entry.name not in skipped:
                yield from _files(entry.path)


def _copy_acls(source: Path, copy: Path, skipped_folders: Sequence[str] = ()) -> None:
    """Gives each file and folder of `copy` the ACLs of its original, and removes those that it inherited."""
    _copy_acl(source, copy, ACCESS_ACL)
    _copy_acl(source, copy, DEFAULT_ACL)
    with os.scandir(copy) as entries:
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                _copy_acl(source / entry.name, copy / entry.name, ACCESS_ACL)
            elif entry.name not in skipped_folders:
                _copy_acls(source / entry.name, copy / entry.name)


def _copy_acl(original: Path, copy: Path, name: str) -> None:
    with suppress(FileNotFoundError):  # The original has gone, and the next pass deletes its copy.
        acl = _read_acl(original, name)
        if acl == _read_acl(copy, name):
            return
        if acl is None:
            os.removexattr(copy, name, follow_symlinks=False)
        else:
            os.setxattr(copy, name, acl, follow_symlinks=False)


def _read_acl(path: Path, name: str) -> bytes | None:
    try:
        return os.getxattr(path, name, follow_symlinks=False)
    except OSError as error:
        if error.errno in (errno.ENODATA, errno.ENOTSUP):
            return None
        raise
