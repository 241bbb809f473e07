"""The inbox on disk. Its whole state is where a file lies, and each step is one rename.

A dropped file is moved to `.work/<number>.<attempts>/`, so that its name is free for the next one, and
from there to the folder of its outcome. It keeps its name and its subfolders all the way.
"""

import fcntl
import os
import shutil
import signal
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain, count
from pathlib import Path

from resources.errors import OperatorError
from resources.files.home import opened_folder, private_folder, try_lock
from resources.settings import Settings

WORK = ".work"
SOURCES = "sources"
_UNFINISHED_PREFIXES = (".", "~$")  # Uploaders name their drafts so, and Office its lock files.
_UNFINISHED_SUFFIXES = (
    ".part",
    ".partial",
    ".filepart",
    ".tmp",
    ".temp",
    ".crdownload",
    ".download",
    ".aria2",
    "~",
)


class OutcomeFolder(StrEnum):
    DONE = "done"
    SKIPPED = "skipped"
    FAILED = "failed"


@dataclass
class Claim:
    """A file that was taken from the inbox and has no outcome yet."""

    folder: Path
    name: Path  # It is the path at which the file was dropped, relative to the inbox.

    @property
    def path(self) -> Path:
        return self.folder / self.name

    @property
    def source(self) -> str | None:
        """Returns the NAME of a file under `sources/NAME/`."""
        folders = self.name.parent.parts
        return folders[1] if len(folders) > 1 and folders[0].lower() == SOURCES else None

    @property
    def attempts(self) -> int:
        return int(self.folder.suffix[1:])

    def set_attempts(self, attempts: int) -> None:
        self.folder = self.folder.rename(self.folder.with_suffix(f".{attempts}"))


class Inbox:
    def __init__(self, settings: Settings) -> None:
        self.path = private_folder(settings.home / "inbox")
        self.quiet_seconds = settings.inbox_quiet_seconds
        self.passed_over: dict[Path, str] = {}  # It says why the scans so far left each path.
        self._work = private_folder(self.path / WORK)
        for outcome in OutcomeFolder:
            private_folder(self.path / outcome)

    @contextmanager
    def locked(self) -> Iterator[None]:
        with opened_folder(self._work) as descriptor:
            if not try_lock(descriptor):
                raise OperatorError(f"Another process is importing {self.path}.")
            yield

    def has_work(self) -> bool:
        return bool(self.due_claims()) or next(self._finished_files(), None) is not None

    def finished_files(self) -> list[Path]:
        """Returns the files oldest first, so that a car's prices reach its history in their order."""
        return [path for _, path in sorted(self._finished_files())]

    def due_claims(self) -> list[Claim]:
        return [
            Claim(folder, path.relative_to(folder))
            for folder in sorted(self._work.glob("[0-9]*.[0-9]"))
            for path in folder.rglob("*")
            if self._finished_at(path)
        ]

    def claim(self, path: Path) -> Claim | None:
        """Takes the file, or returns None if it is gone or no longer finished. Raises `OSError`."""
        name = path.relative_to(self.path)
        if not self._finished_at(path) or path.resolve() != self.path.resolve() / name:
            return None
        claim = Claim(self._work / f"{time.time_ns()}.0", name)
        claim.path.parent.mkdir(parents=True)
        try:
            path.rename(claim.path)
        except OSError:
            shutil.rmtree(claim.folder)
            raise
        return claim

    def put_away(self, claim: Claim, outcome: OutcomeFolder, batch: str, note: str) -> Path:
        """Moves the file to `<outcome>/<batch>/` and adds `note` to `<outcome>/<batch>.txt`."""
        for folder_name in chain([batch], (f"{batch}-{number}" for number in count(2))):
            target = self.path / outcome / folder_name / claim.name
            if not os.path.lexists(target):
                break
        target.parent.mkdir(parents=True, exist_ok=True)
        with (self.path / outcome / f"{folder_name}.txt").open("a", errors="backslashreplace") as notes:
            notes.write(f"{claim.name}: {note}\n")
        claim.path.rename(target)
        for parent in claim.name.parents:
            with suppress(OSError):
                (claim.folder / parent).rmdir()
        return target

    def _finished_files(self) -> Iterator[tuple[int, Path]]:
        folders = [self.path]
        while folders:
            for entry in self._entries(folders.pop()):
                path = Path(entry.path)
                if entry.is_dir(follow_symlinks=False):
                    folders.append(path)
                elif not entry.is_file(follow_symlinks=False):
                    self.passed_over[path] = "a link or a special file"
                elif finished_at := self._finished_at(path):
                    yield finished_at, path

    def _entries(self, folder: Path) -> list[os.DirEntry[str]]:
        try:
            entries = list(os.scandir(folder))
        except OSError as error:
            self.passed_over[folder] = error.strerror or "unreadable"
            return []
        if entries and not os.access(folder, os.W_OK | os.X_OK):
            self.passed_over[folder] = "this user may not move its files"
            return []
        drafts = {entry.name for entry in entries if entry.name.lower().endswith(_UNFINISHED_SUFFIXES)}
        # A browser keeps an empty cars.csv beside cars.csv.part, and aria2 a growing one.
        placeholders = {name.rpartition(".")[0] for name in drafts if name.endswith((".part", ".aria2"))}
        left_out = drafts | placeholders | (set(OutcomeFolder) if folder == self.path else set())
        return [
            each
            for each in entries
            if each.name not in left_out and not each.name.startswith(_UNFINISHED_PREFIXES)
        ]

    def _finished_at(self, path: Path) -> int | None:
        """Returns the modification time of a regular file that nobody is writing."""
        try:
            status = path.lstat()
        except OSError:
            return None
        # Unlike the modification time, which copying may preserve, ctime follows every write and rename.
        is_quiet = abs(time.time() - status.st_ctime) >= self.quiet_seconds
        is_finished = stat.S_ISREG(status.st_mode) and is_quiet and not is_open_for_writing(path)
        return max(status.st_mtime_ns, 1) if is_finished else None


def is_open_for_writing(path: Path) -> bool:
    """Tells whether a writer has the file open. Only Linux says so, and only to root or the owner."""
    if sys.platform == "linux":
        with (
            suppress(OSError),
            os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file,
        ):
            # A writer that comes during the lease sends a signal. SIGIO would end us; this one is ignored.
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
            try:
                fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            except BlockingIOError:
                return True
    return False
