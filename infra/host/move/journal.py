"""The files beside the old folder by which a move survives a kill and directs a running `tazzz up`.

The journal exists from before the first stop until everything runs again. The move holds its folder's lock
all that time, so a journal without the lock belongs to a move that was killed.
"""

import os
import secrets
import time
from contextlib import AbstractContextManager, suppress
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

import msgspec
import psutil
from msgspec import Struct

from infra.host.files import copy_owner, exclusive_folder, flush
from infra.host.move.trees import MovedTree, link_chain, side_folder
from resources.errors import OperatorError
from resources.files.home import opened_folder, try_lock, write_private
from resources.system import is_alive

JOURNAL_FILE = "journal.json"
LOCK_WAIT_SECONDS = 10
ANSWER_SECONDS = 120


class MoveJournal(Struct):
    target: Path
    trees: list[MovedTree]
    running: list[str]  # These containers must be started again.
    # This is set just before the new disk takes its first write. From then on the move cannot be undone.
    is_committed: bool = False

    @property
    def folder(self) -> Path:
        return side_folder(self.trees[0].source)

    def save(self) -> None:
        _write_shared(self.folder / JOURNAL_FILE, msgspec.json.encode(self, enc_hook=os.fspath).decode())
        flush(self.folder)

    def close(self) -> None:
        (self.folder / JOURNAL_FILE).unlink()
        flush(self.folder)
        for each in self.folder.iterdir():
            if each.is_file():
                each.unlink()


def find_unfinished_move(root: Path) -> Path | None:
    """Returns the folder with the journal, if this home or application has an unfinished move."""
    folders = (side_folder(path) for path in link_chain(root) if path.name)
    return next((folder for folder in folders if os.path.lexists(folder / JOURNAL_FILE)), None)


def read_journal(folder: Path) -> MoveJournal:
    return msgspec.json.decode(
        (folder / JOURNAL_FILE).read_bytes(), type=MoveJournal, dec_hook=lambda _, text: Path(text)
    )


def _write_shared(path: Path, text: str) -> None:
    """Writes a file for the folder's owner, since `up` may run as another user than the move."""
    write_private(path, text)
    copy_owner(path, path.parent)


def move_lock(folder: Path, wait_seconds: float = LOCK_WAIT_SECONDS) -> AbstractContextManager[int]:
    busy_message = f"Another `host move`, or its rsync, is at work in {folder}; wait for it."
    return exclusive_folder(folder, busy_message, wait_seconds)


def is_move_running(folder: Path) -> bool:
    with suppress(FileNotFoundError), opened_folder(folder) as descriptor:
        return not try_lock(descriptor, shared=True)
    return False


class RunLevel(StrEnum):
    """What a move asks `up` to run."""

    READERS = "readers"  # The database and the API, and nothing that writes.
    SERVING = "serving"  # The same, but acknowledged only once the API listens.
    NOTHING = "nothing"


class MoveRequest(NamedTuple):
    want: RunLevel
    token: str


def find_running_up(home: Path) -> psutil.Process | None:
    with suppress(FileNotFoundError, psutil.NoSuchProcess), opened_folder(home / "run") as descriptor:
        if not try_lock(descriptor, shared=True):
            return psutil.Process(int((home / "run" / "up.pid").read_text()))
    return None


def send_request(up: psutil.Process, folder: Path, want: RunLevel) -> None:
    """Writes a request, and waits until `up` has acknowledged it or has ended."""
    token = secrets.token_hex(8)
    _write_shared(folder / "request", f"{want} {token}")
    deadline = time.monotonic() + ANSWER_SECONDS
    while is_alive(up) and _read_or_empty(folder / "answer") != token:
        if time.monotonic() > deadline:
            raise OperatorError(
                f"`tazzz up` (process {up.pid}) did not answer in {ANSWER_SECONDS} s: "
                "its API does not start, or it is an older release's and needs restarting."
            )
        time.sleep(0.02)


def read_request(folder: Path) -> MoveRequest | None:
    want, _, token = _read_or_empty(folder / "request").partition(" ")
    return MoveRequest(RunLevel(want), token) if token else None


def acknowledge(folder: Path, request: MoveRequest) -> None:
    if _read_or_empty(folder / "answer") != request.token:
        _write_shared(folder / "answer", request.token)


def _read_or_empty(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
