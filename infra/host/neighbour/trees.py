"""A file or a folder as a whole: its size, whether it has changed, and whether it lies in another."""

import hashlib
import os
import stat
from pathlib import Path
from typing import NamedTuple

# A tar member's headers and padding, with room for a long name and attributes.
OVERHEAD_BYTES_PER_ENTRY = 2560


class Tree(NamedTuple):
    size_bytes: int  # Holes take none, and hard links count once.
    entries: int
    fingerprint: str  # Changes with any write, rename, chmod or chown.

    @property
    def archive_bytes(self) -> int:
        return self.size_bytes + (self.entries + 8) * OVERHEAD_BYTES_PER_ENTRY


def read_tree(path: Path) -> Tree:
    """Follows no link but `path` itself. Raises OSError for anything that this user cannot read."""
    waiting, digest, linked = [path.resolve(strict=True)], hashlib.sha256(), set()
    size_bytes = entries = 0
    while waiting:
        entry = waiting.pop()
        try:
            status = entry.lstat()
            if stat.S_ISDIR(status.st_mode):
                waiting += sorted(entry.iterdir())
        except FileNotFoundError:  # A running container has just deleted it.
            continue
        if stat.S_ISREG(status.st_mode) and not os.access(entry, os.R_OK) and entry.exists():
            raise PermissionError(13, "Permission denied", str(entry))
        entries += 1
        if (status.st_dev, status.st_ino) not in linked:
            size_bytes += status.st_blocks * 512
        if status.st_nlink > 1:
            linked.add((status.st_dev, status.st_ino))
        digest.update(os.fsencode(entry) + f"\0{status.st_size} {status.st_ctime_ns}\0".encode())
    return Tree(size_bytes, entries, digest.hexdigest())


def lies_in(path: Path, folder: Path) -> bool:
    return path.resolve().is_relative_to(folder.resolve())


def overlap(one: Path, other: Path) -> bool:
    return lies_in(one, other) or lies_in(other, one)


def is_vacant(path: Path) -> bool:
    """Absent, or an empty folder such as a new disk's."""
    if path.is_dir():
        return all(entry.name == "lost+found" for entry in path.iterdir())
    return not os.path.lexists(path)


def show_size(size_bytes: int) -> str:
    return f"{size_bytes / 1e9:,.1f} GB" if size_bytes >= 1e9 else f"{size_bytes / 1e6:,.1f} MB"
