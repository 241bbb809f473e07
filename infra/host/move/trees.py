"""Switches a directory tree to its copy and back. Its path stays in use, as a link to the copy."""

import ctypes
import os
from collections.abc import Iterator
from pathlib import Path

import psutil
from msgspec import Struct

from infra.host.files import copy_owner, flush
from resources.errors import OperatorError
from resources.files.home import private_folder

_AT_FDCWD = -100
_RENAME_EXCHANGE = 2
_MAX_LINKS = 40


class MovedTree(Struct, frozen=True):
    source: Path
    copy: Path

    @property
    def old_files(self) -> Path:
        """The place of the source's files after the switch."""
        return side_folder(self.source) / self.source.name

    @property
    def is_switched(self) -> bool:
        return self.source.is_symlink()

    def require_switchable(self) -> None:
        if os.path.ismount(self.source):
            raise OperatorError(
                f"{self.source} is a mount point, which no link can replace; "
                "use `db backup` and `db restore`, as for a new server."
            )
        if self.old_files.exists() and not self.old_files.is_symlink():
            raise OperatorError(f"{self.old_files} holds what an earlier move left; move it away.")
        # A mount inside would be deleted with the old files, and cover the copy at the next boot.
        for mount in psutil.disk_partitions(all=True):
            if self.source in Path(mount.mountpoint).parents:
                raise OperatorError(
                    f"{mount.mountpoint} is a mount point inside {self.source}; "
                    "mount it elsewhere, and put a link in its place."
                )
        for link in (each for each in self.source.iterdir() if each.is_symlink()):
            if Path(os.path.normpath(link.readlink())).parts[:1] == ("..",):
                raise OperatorError(
                    f"{link} is a relative link, which the copy would break; make it absolute."
                )

    def require_right_to_switch_back(self) -> None:
        if self.is_switched and not os.access(self.source.parent, os.W_OK):
            raise OperatorError(
                f"A `host move` is unfinished, and this user cannot put {self.source} back; "
                "run the same move again as root."
            )

    def try_switching(self) -> None:
        """Raises OperatorError if the file system cannot swap two names, which `switch` needs."""
        folder = make_side_folder(self.source)
        link, other = folder / ".link", folder / ".other"
        for each in (link, other):
            each.unlink(missing_ok=True)
            each.symlink_to(self.copy)
        try:
            _exchange(link, other)
        finally:
            link.unlink()
            other.unlink()

    def switch(self) -> None:
        """Puts the link in place atomically: a command that found no home would create an empty one."""
        self.old_files.unlink(missing_ok=True)
        self.old_files.symlink_to(self.copy)
        _exchange(self.source, self.old_files)

    def switch_back(self) -> None:
        if self.is_switched:
            _exchange(self.source, self.old_files)
        self.old_files.unlink(missing_ok=True)


def side_folder(source: Path) -> Path:
    """Returns the folder beside `source` that holds the journal and, after the switch, the old files."""
    return source.with_name(f"{source.name}.before-move")


def make_side_folder(source: Path) -> Path:
    folder = private_folder(side_folder(source))
    copy_owner(folder, source)
    return folder


def link_chain(path: Path) -> Iterator[Path]:
    """Yields the path and each one that it links to, even if the last is on a disk that has gone."""
    for _ in range(_MAX_LINKS):
        path = path.parent.resolve() / path.name
        yield path
        try:
            path = path.parent / path.readlink()
        except OSError:
            return


def _exchange(one: Path, other: Path) -> None:
    rename = getattr(ctypes.CDLL(None, use_errno=True), "renameat2", None)
    if rename is None:
        raise OperatorError("A move needs Linux's renameat2, which this system lacks.")
    if rename(_AT_FDCWD, bytes(one), _AT_FDCWD, bytes(other), _RENAME_EXCHANGE):
        raise OperatorError(f"Cannot swap {one} with {other}: {os.strerror(ctypes.get_errno())}.")
    flush(one.parent)
    flush(other.parent)
