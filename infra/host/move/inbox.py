"""Files that are dropped into the inbox around the switch, which no step of a move can stop."""

import os
import shutil
from collections.abc import Collection
from pathlib import Path

from infra.host.move.trees import give_like
from tazzz_assets.ingest.inbox_folder import WORK, Shelf, is_open_for_writing


def carry_over_inbox(left_home: Path, kept_home: Path) -> list[Path]:
    """Copies the waiting files that `kept_home` lacks or has older. Returns those still being written."""
    inbox = left_home / "inbox"
    return _carry_over(inbox, kept_home / "inbox", (WORK, *Shelf)) if inbox.is_dir() else []


def _carry_over(left: Path, kept: Path, skipped_names: Collection[str] = ()) -> list[Path]:
    if not kept.exists():
        kept.mkdir()
        shutil.copymode(left, kept)
        give_like(kept, left)
    if kept.samefile(left):  # The inbox is a link that leads out of the home.
        return []
    unfinished = []
    for path in left.iterdir():
        copy = kept / path.name
        if path.name in skipped_names or path.is_symlink() or copy.is_symlink():
            continue
        if path.is_dir():
            unfinished += _carry_over(path, copy)
        elif path.is_file() and is_open_for_writing(path):
            unfinished.append(path)
        elif path.is_file() and not (copy.exists() and copy.stat().st_mtime_ns >= path.stat().st_mtime_ns):
            shutil.copy2(path, copy)
            give_like(copy, path)
            with copy.open("rb") as file:
                os.fsync(file)
    return unfinished
