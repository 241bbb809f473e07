"""One pass of rsync over every tree."""

import os
import subprocess
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from infra.host.move.acls import copy_acls
from infra.host.move.rsync import Rsync
from infra.host.move.target import read_mark, write_mark
from infra.host.move.trees import Tree
from resources.errors import OperatorError

OPTIONS = (
    *("--archive", "--xattrs", "--numeric-ids", "--delete", "--inplace", "--whole-file"),
    # The photos in backups/ are second names of those in photos/, and `du` counts them once.
    "--hard-links",
    # Compares nanoseconds. By default, a page rewritten within the second of the last pass is missed.
    "--modify-window=-1",
)
# Without it Postgres does not start, so a copy of a running server cannot be taken for a database.
WITHOUT_CONTROL_FILE = "--filter=hide global/pg_control"
# Only the writers add to these, and they may hold millions of files; the pass in the outage skips them.
SETTLED_FOLDERS = ("photos", "backups", "exports")
FILES_VANISHED = 24
FILES_FAILED = 23  # Also when a file shrinks while it is read.
ATTEMPTS = 3
# File times advance with the kernel's tick, or on old file systems by whole seconds.
TICK_NS = 50_000_000
COARSE_TICK_NS = 2_000_000_000


@dataclass(frozen=True)
class Copier:
    rsync: Rsync
    target: Path
    trees: Sequence[Tree]
    # The target's lock. rsync inherits it, so that one left by a killed move keeps the next from starting.
    lock: int

    def copy(self, *, is_final: bool = False) -> float:
        """Returns the seconds until all of it was on the disk."""
        started = time.monotonic()
        mark = read_mark(self.target)
        options = [f"--exclude=/{name}/" for name in SETTLED_FOLDERS] if is_final else [WITHOUT_CONTROL_FILE]
        if mark and not mark.is_flushed:
            options.append("--checksum")
        if self.rsync.copies_acls:
            options.append("--acls")
        write_mark(self.target, self.trees, is_flushed=False)
        time.sleep(2 * TICK_NS / 1e9)  # So that what a checkpoint has just written is above suspicion.
        for tree in self.trees:
            self._rsync(tree, options, is_final=is_final)
            if not self.rsync.copies_acls:
                copy_acls(tree.source, tree.copy, SETTLED_FOLDERS if is_final else ())
        flush = subprocess.run(["sync", "--file-system", self.target], capture_output=True, check=False)
        if flush.returncode:
            raise OperatorError(f"The copy did not reach the disk: {_first_line(flush.stderr)}.")
        write_mark(self.target, self.trees, is_flushed=True)
        return time.monotonic() - started

    def _rsync(self, tree: Tree, options: list[str], *, is_final: bool) -> None:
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
            distrust_recent_files(tree.copy, began_ns)
            if not is_final and reply.returncode != FILES_FAILED:
                return
        raise OperatorError(f"rsync failed with status {reply.returncode}: {_first_line(reply.stderr)}.")


def distrust_recent_files(copy: Path, began_ns: int) -> None:
    """A file written as it was read may be written again within the tick, keeping its size and time.

    So each copy that is as recent as the pass gets a time that makes the next pass take it again.
    """
    for entry in _files(str(copy), SETTLED_FOLDERS):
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


def _first_line(output: bytes) -> str:
    return output.decode(errors="replace").strip().partition("\n")[0].rstrip(".")
