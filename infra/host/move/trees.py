"""A folder that moves. Its path stays in use: the switch puts a link to the copy in its place."""

import ctypes
import os
from collections.abc import Iterator
from pathlib import Path

import psutil
from msgspec import Struct

from resources.errors import OperatorError
from resources.files.home import opened_folder, private_folder

_AT_FDCWD = -100
_RENAME_EXCHANGE = 2
_MOST_LINKS = 40


class Tree(Struct, frozen=True):
    source: Path
    copy: Path

    @property
    def old_files(self) -> Path:
        """Where the source's files are after the switch."""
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
        # It would stay among the old files, to be deleted with them, and cover the copy at the next boot.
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
        """Finds out beforehand whether the file system can swap two names."""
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
        """In one step: for an instant without a home, a command would create an empty one."""
        self.old_files.unlink(missing_ok=True)
        self.old_files.symlink_to(self.copy)
        _exchange(self.source, self.old_files)

    def switch_back(self) -> None:
        if self.is_switched:
            _exchange(self.source, self.old_files)
        self.old_files.unlink(missing_ok=True)


def side_folder(source: Path) -> Path:
    return source.with_name(f"{source.name}.before-move")


def make_side_folder(source: Path) -> Path:
    folder = private_folder(side_folder(source))
    give_like(folder, source)
    return folder


def give_like(path: Path, model: Path) -> None:
    """What root makes for another user's system must be that user's."""
    if os.geteuid() == 0:
        owner = model.stat()
        os.chown(path, owner.st_uid, owner.st_gid)


def link_chain(path: Path) -> Iterator[Path]:
    """The path, then each one that it leads to. It works also when the last is on a disk that has gone."""
    for _ in range(_MOST_LINKS):
        path = path.parent.resolve() / path.name
        yield path
        try:
            path = path.parent / path.readlink()
        except OSError:
            return


def flush_folder(folder: Path) -> None:
    with opened_folder(folder) as descriptor:
        os.fsync(descriptor)


def _exchange(one: Path, other: Path) -> None:
    rename = getattr(ctypes.CDLL(None, use_errno=True), "renameat2", None)
    if rename is None:
        raise OperatorError("A move needs Linux's renameat2, which this system lacks.")
    if rename(_AT_FDCWD, bytes(one), _AT_FDCWD, bytes(other), _RENAME_EXCHANGE):
        raise OperatorError(f"Cannot swap {one} with {other}: {os.strerror(ctypes.get_errno())}.")
    flush_folder(one.parent)
    flush_folder(other.parent)
