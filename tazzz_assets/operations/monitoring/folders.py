"""The size and the age of what lies in the home."""

import os
import random
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from msgspec import Struct

SAMPLED_ENTRIES = 5000


class Size(Struct):
    count: int
    bytes: int
    is_estimate: bool = False


def folder_size(folder: Path) -> Size:
    """Counts files and their bytes, in a large folder by a random sample. Links are not followed."""
    unvisited = SAMPLED_ENTRIES
    shuffler = random.Random(0)

    def measure(path: str | Path) -> Size:
        nonlocal unvisited
        try:
            entries = list(os.scandir(path))
        except OSError:
            return Size(0, 0)
        sample = shuffler.sample(entries, min(len(entries), max(unvisited, 1)))
        total, visited = Size(0, 0), 0
        for entry in sample:
            unvisited, visited = unvisited - 1, visited + 1
            with suppress(OSError):
                is_folder = entry.is_dir(follow_symlinks=False)
                part = (
                    measure(entry.path) if is_folder else Size(1, entry.stat(follow_symlinks=False).st_size)
                )
                is_estimate = total.is_estimate or part.is_estimate
                total = Size(total.count + part.count, total.bytes + part.bytes, is_estimate)
            if unvisited <= 0:
                break
        if visited == len(entries):
            return total
        scale = len(entries) / visited
        return Size(round(total.count * scale), round(total.bytes * scale), is_estimate=True)

    return measure(folder)


def is_older(path: Path, before: datetime) -> bool:
    """False for what is no longer there."""
    with suppress(FileNotFoundError):
        return path.lstat().st_mtime < before.timestamp()
    return False
