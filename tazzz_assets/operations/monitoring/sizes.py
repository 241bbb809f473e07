"""The size of each thing that grows until it is pruned. No wide table is scanned, and no large folder."""

import os
import random
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from resources.db.connections import Connection
from resources.db.queries import fetch_rows, load_queries
from resources.settings import Settings
from tazzz_assets.enrichment.photos.files import mirror_folder
from tazzz_assets.ingest.inbox_folder import Shelf

SAMPLED_ENTRIES = 5000

QUERIES = load_queries(__file__)


class StoredSize(Struct):
    count: int
    bytes: int
    is_estimate: bool = False


def folder_size(folder: Path) -> StoredSize:
    """Counts files and their bytes, in a large folder by a random sample. Links are not followed."""
    unvisited = SAMPLED_ENTRIES
    shuffler = random.Random(0)

    def measure(path: str | Path) -> StoredSize:
        nonlocal unvisited
        try:
            entries = list(os.scandir(path))
        except OSError:
            return StoredSize(0, 0)
        sample = shuffler.sample(entries, min(len(entries), max(unvisited, 1)))
        total, visited = StoredSize(0, 0), 0
        for entry in sample:
            unvisited, visited = unvisited - 1, visited + 1
            with suppress(OSError):
                is_folder = entry.is_dir(follow_symlinks=False)
                part = (
                    measure(entry.path)
                    if is_folder
                    else StoredSize(1, entry.stat(follow_symlinks=False).st_size)
                )
                is_estimate = total.is_estimate or part.is_estimate
                total = StoredSize(total.count + part.count, total.bytes + part.bytes, is_estimate)
            if unvisited <= 0:
                break
        if visited == len(entries):
            return total
        scale = len(entries) / visited
        return StoredSize(round(total.count * scale), round(total.bytes * scale), is_estimate=True)

    return measure(folder)


def stored_sizes(conn: Connection, settings: Settings, cars_count: int) -> dict[str, StoredSize]:
    """Returns each size by name. Gone cars take their share of the tables of all `cars_count` cars."""
    (row,) = fetch_rows(conn, QUERIES["sizes"])
    gone_bytes = row.cars_bytes * row.gone // max(cars_count, row.gone, 1)
    return {
        "posts": StoredSize(row.posts, row.posts_bytes),
        "rejected_rows": StoredSize(row.rejects, row.rejects_bytes),
        **{f"inbox_{folder}": folder_size(settings.home / "inbox" / folder) for folder in Shelf},
        "gone_cars": StoredSize(row.gone, gone_bytes, is_estimate=row.gone > 0),
        "photos": folder_size(mirror_folder(settings)),
    }
