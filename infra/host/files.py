"""Files and folders for the host tools: their place, size and owner, flushes and locks."""

import hashlib
import os
import stat
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from resources.errors import OperatorError
from resources.files.disk import DECIMAL_GB, DECIMAL_MB, KB
from resources.files.home import nearest_existing, opened_folder, try_lock

BLOCK_DEVICES = Path("/sys/dev/block")
# This covers a tar member's headers and padding, with room for a long name and attributes.
OVERHEAD_BYTES_PER_ENTRY = 2560


class TreeScan(NamedTuple):
    size_bytes: int  # Holes take none, and hard links count once.
    entries: int
    fingerprint: str  # It changes with any write, rename, chmod or chown.

    @property
    def archive_bytes(self) -> int:
        return self.size_bytes + (self.entries + 8) * OVERHEAD_BYTES_PER_ENTRY


def scan_tree(path: Path) -> TreeScan:
    """Measures a file or folder, following no link but `path`. Raises OSError if any part is unreadable."""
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
    return TreeScan(size_bytes, entries, digest.hexdigest())


def used_bytes(path: Path) -> int:
    """Returns a folder's size by `du`, which is quicker than `scan_tree` and skips what it cannot read."""
    reply = subprocess.run(["du", "-sk", "--", path], capture_output=True, check=False)
    return int(reply.stdout.split()[0]) * KB if reply.stdout else 0


def format_size(size_bytes: int) -> str:
    if size_bytes >= DECIMAL_GB:
        return f"{size_bytes / DECIMAL_GB:,.1f} GB"
    return f"{size_bytes / DECIMAL_MB:,.1f} MB"


def lies_in(path: Path, folder: Path) -> bool:
    return path.resolve().is_relative_to(folder.resolve())


def overlap(one: Path, other: Path) -> bool:
    return lies_in(one, other) or lies_in(other, one)


def is_vacant(path: Path) -> bool:
    """Returns whether the path is absent, or an empty folder such as a new disk's."""
    if path.is_dir():
        return all(entry.name == "lost+found" for entry in path.iterdir())
    return not os.path.lexists(path)


def disks_of(path: Path) -> set[str]:
    """Returns the disks that hold the path. Two partitions or logical volumes of one disk fail together."""
    number = nearest_existing(path).stat().st_dev
    name = f"{os.major(number)}:{os.minor(number)}"
    # Memory and network file systems have a number and no block device.
    return _disks_under(BLOCK_DEVICES / name) if (BLOCK_DEVICES / name).exists() else {name}


def _disks_under(device: Path) -> set[str]:
    device = device.resolve()
    if (device / "partition").exists():
        device = device.parent
    return {disk for part in device.glob("slaves/*") for disk in _disks_under(part)} or {device.name}


def copy_owner(path: Path, model: Path) -> None:
    """Gives the path to the owner of `model` under root, which may be working on another user's system."""
    if os.geteuid() == 0:
        owner = model.stat()
        os.chown(path, owner.st_uid, owner.st_gid)


def flush(path: Path) -> None:
    """Waits until a file's content, or a folder's list of names, is on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def flush_file_system(path: Path) -> None:
    reply = subprocess.run(["sync", "--file-system", path], capture_output=True, check=False)
    if reply.returncode:
        raise OperatorError(f"The copy did not reach the disk: {first_line(reply.stderr)}.")


def first_line(cause: bytes | BaseException) -> str:
    """Returns the first line of a program's output or of an error, to be quoted inside a sentence."""
    text = cause.decode(errors="replace") if isinstance(cause, bytes) else str(cause)
    return text.strip().partition("\n")[0].rstrip(".")


@contextmanager
def exclusive_folder(folder: Path, busy_message: str, wait_seconds: float = 0) -> Iterator[int]:
    """Locks the folder and yields its descriptor, or raises `busy_message`. The lock ends with its holder."""
    deadline = time.monotonic() + wait_seconds
    with opened_folder(folder) as descriptor:
        while not try_lock(descriptor):
            if time.monotonic() >= deadline:
                raise OperatorError(busy_message)
            time.sleep(0.05)
        yield descriptor
