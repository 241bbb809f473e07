"""What a move has done, kept on the old disk from before the first stop until all runs again."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from infra.host.move.trees import Tree, flush_folder, give_like, link_chain, side_folder
from resources.errors import OperatorError
from resources.files.home import opened_folder, try_lock, write_private

FILE_NAME = "journal.json"


class Journal(Struct):
    target: Path
    trees: list[Tree]
    running: list[str]  # What must be started again.
    # Set just before the new disk takes its first write. From then on there is no way but forward.
    is_committed: bool = False

    @property
    def folder(self) -> Path:
        return side_folder(self.trees[0].source)

    def save(self) -> None:
        write_shared(self.folder / FILE_NAME, msgspec.json.encode(self, enc_hook=os.fspath).decode())
        flush_folder(self.folder)

    def close(self) -> None:
        (self.folder / FILE_NAME).unlink()
        flush_folder(self.folder)
        for each in self.folder.iterdir():
            if each.is_file():
                each.unlink()


def open_move(root: Path) -> Path | None:
    """The folder with the journal of this home's or application's unfinished move."""
    folders = (side_folder(path) for path in link_chain(root) if path.name)
    return next((folder for folder in folders if os.path.lexists(folder / FILE_NAME)), None)


def read_journal(folder: Path) -> Journal:
    return msgspec.json.decode(
        (folder / FILE_NAME).read_bytes(), type=Journal, dec_hook=lambda _, text: Path(text)
    )


def write_shared(path: Path, text: str) -> None:
    """`up` may be another user's process than the move."""
    write_private(path, text)
    give_like(path, path.parent)


@contextmanager
def taking_turn(folder: Path, patience_seconds: float) -> Iterator[int]:
    """Holds the folder's lock, which ends with its holder: a journal without it is a killed move's."""
    deadline = time.monotonic() + patience_seconds
    with opened_folder(folder) as descriptor:
        while not try_lock(descriptor):
            if time.monotonic() >= deadline:
                raise OperatorError(
                    f"Another `host move`, or its rsync, is at work in {folder}; wait for it."
                )
            time.sleep(0.05)
        yield descriptor


def is_attended(folder: Path) -> bool:
    with suppress(FileNotFoundError), opened_folder(folder) as descriptor:
        return not try_lock(descriptor, shared=True)
    return False
