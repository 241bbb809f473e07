"""The size of each thing that grows until it is pruned. No wide table is scanned, and no large folder."""

import os
import random
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from resources.db.connections import Connection
from resources.db.queries import load_queries
from resources.settings import Settings
from tazzz_assets.enrichment.photos.files import mirror_folder
from tazzz_assets.ingest.inbox_folder import Shelf

SAMPLED_ENTRIES = 5000

QUERIES = load_queries(__file__)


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


def stored_sizes(conn: Connection, settings: Settings, cars_count: int) -> dict[str, Size]:
    """Gone cars take their share of the tables of all `cars_count` cars."""
    ((posts, posts_bytes, rejects, rejects_bytes, gone, cars_bytes),) = conn.execute(QUERIES["sizes"])
    return {
        "posts": Size(posts, posts_bytes),
        "rejected_rows": Size(rejects, rejects_bytes),
        **{f"inbox_{shelf}": folder_size(settings.home / "inbox" / shelf) for shelf in Shelf},
        "gone_cars": Size(gone, cars_bytes * gone // max(cars_count, gone, 1), is_estimate=gone > 0),
        "photos": folder_size(mirror_folder(settings)),
    }
