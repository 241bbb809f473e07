"""Measuring and deleting what `tazzz prune` covers: old posts, rejected rows, inbox files and gone cars.

Each may be the only copy, so nothing starts this but an operator. Cards, source records, price history and
visitors' views go with their car by foreign keys. The log of changes and the spec sheets stay: the first has
reported the car's removal, and the second belong to trims.
"""

import os
import random
import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from pathlib import Path

from msgspec import Struct

from resources.db.batches import BatchRunner, chunks
from resources.db.connections import Connection
from resources.db.queries import fetch_rows, fetch_value, fetch_values, load_queries
from resources.errors import OperatorError, UsageError
from resources.settings import Settings
from tazzz_assets.enrichment.photos.files import mirror_folder, mirror_lock, names_in, photo_path
from tazzz_assets.enrichment.photos.usage import UsedPhoto, names_in_use, used_photos
from tazzz_assets.ingest.inbox_folder import OutcomeFolder
from tazzz_assets.listings.storage import refresh_statistics
from tazzz_assets.news.collecting.store import count_old_posts, prune_posts
from tazzz_assets.operations.monitoring.pruning import PruneRule, delete_by_rule

QUERIES = load_queries(__file__)
_IS_LONG_GONE = QUERIES["is_long_gone"]

MAX_DAYS = 36_500

SAMPLED_ENTRIES = 5000


def _count_gone_cars(conn: Connection, settings: Settings, before: datetime) -> tuple[int, int]:
    """Returns how many cars and photos `prune_gone_cars` would delete."""
    cars = fetch_value(conn, QUERIES["count"].format(is_long_gone=_IS_LONG_GONE), {"before": before})
    with _unused_photos(conn, settings, before) as photos:
        return cars, sum(1 for _ in photos)


def prune_gone_cars(runner: BatchRunner, settings: Settings, before: datetime) -> tuple[int, int]:
    """Deletes long-gone cars and the photos that no other car shows. Returns how many of each."""
    conn = runner.conn

    def next_ids(after_id: int, limit: int) -> list[int]:
        parameters = {"after_id": after_id, "limit": limit, "before": before}
        return fetch_values(conn, QUERIES["next_ids"], parameters, prepare=False)

    def delete(car_ids: Sequence[int]) -> int:
        parameters = {"ids": list(car_ids), "before": before}
        conn.execute(QUERIES["lock"], parameters, prepare=False)
        statement = QUERIES["delete"].format(is_long_gone=_IS_LONG_GONE)
        return conn.execute(statement, parameters, prepare=False).rowcount

    photos_count = 0
    with _unused_photos(conn, settings, before) as photos:
        cars_count = sum(runner.run(next_ids, delete))
        with mirror_lock(settings):
            for paths in chunks(photos):
                # A car may have been spared or added since the photos were listed.
                in_use = names_in_use(conn, [path.name for path in paths])
                for path in paths:
                    if path.name not in in_use:
                        path.unlink(missing_ok=True)
                        photos_count += 1
    refresh_statistics(conn, cars_count)
    return cars_count, photos_count


@contextmanager
def _unused_photos(conn: Connection, settings: Settings, before: datetime) -> Iterator[Iterator[Path]]:
    """Gives the files that only long-gone cars show, and the old ones that no car shows."""
    folder = mirror_folder(settings)

    def unused(used: Iterator[UsedPhoto]) -> Iterator[Path]:
        photo = next(used, None)
        for name in names_in(folder):
            while photo and photo.name < name:
                photo = next(used, None)
            path = photo_path(folder, name)
            if photo.do_all_match if photo and photo.name == name else _is_older(path, before):
                yield path

    with used_photos(conn, _IS_LONG_GONE, {"before": before}) as used:
        yield unused(used)


class OldDataKind(StrEnum):
    POSTS = "posts"
    REJECTS = "rejects"
    INBOX = "inbox"  # This means the next three together.
    DONE = "done"
    FAILED = "failed"
    SKIPPED = "skipped"
    CARS = "cars"


def kinds_named(names: Collection[str]) -> list[OldDataKind]:
    """Returns the kinds of these names, or every kind if none is named."""
    if unknown := [name for name in names if name not in set(OldDataKind)]:
        raise UsageError(f"There is no kind {unknown[0]!r} to prune; use {', '.join(OldDataKind)}.")
    return [OldDataKind(name) for name in names] or list(OldDataKind)


def cutoff_of(older_than_days: int) -> datetime:
    if not 0 <= older_than_days <= MAX_DAYS:
        raise UsageError(f"The age must be from 0 to {MAX_DAYS:,} days, not {older_than_days}.")
    return datetime.now(UTC) - timedelta(days=older_than_days)


def count_old_data(
    conn: Connection, settings: Settings, kinds: Collection[OldDataKind], before: datetime
) -> dict[str, int]:
    """Returns what `prune_old_data` would, and deletes nothing."""
    counts = {}
    if OldDataKind.POSTS in kinds:
        counts["posts"] = count_old_posts(conn, before)
    if OldDataKind.REJECTS in kinds:
        counts["rejected_rows"] = PruneRule(("import_rejects",), before).count(conn)
    for folder in _inbox_folders(kinds):
        counts[f"inbox_{folder}"] = sum(map(_count_files, _old_entries(settings, folder, before)))
    if OldDataKind.CARS in kinds:
        counts["gone_cars"], counts["photos"] = _count_gone_cars(conn, settings, before)
    return counts


def prune_old_data(
    runner: BatchRunner, settings: Settings, kinds: Collection[OldDataKind], before: datetime
) -> dict[str, int]:
    """Deletes what is older than `before`, and returns the rows or files of each kind."""
    counts = {}
    if OldDataKind.POSTS in kinds:
        counts["posts"] = prune_posts(runner, before)
    if OldDataKind.REJECTS in kinds:
        counts["rejected_rows"] = delete_by_rule(runner, PruneRule(("import_rejects",), before))
    try:
        for folder in _inbox_folders(kinds):
            counts[f"inbox_{folder}"] = sum(map(_delete_files, _old_entries(settings, folder, before)))
        if OldDataKind.CARS in kinds:
            counts["gone_cars"], counts["photos"] = prune_gone_cars(runner, settings, before)
    except OSError as error:
        raise OperatorError(f"Cannot delete {error.filename}: {error.strerror}.") from error
    return counts


def _inbox_folders(kinds: Collection[OldDataKind]) -> list[OutcomeFolder]:
    return [folder for folder in OutcomeFolder if OldDataKind.INBOX in kinds or OldDataKind(folder) in kinds]


def _old_entries(settings: Settings, folder: OutcomeFolder, before: datetime) -> list[Path]:
    """Returns a folder's old entries.

    An import's own folder bears its time, while the files in it keep theirs.
    """
    return [path for path in (settings.home / "inbox" / folder).glob("*") if _is_older(path, before)]


def _is_older(path: Path, before: datetime) -> bool:
    with suppress(FileNotFoundError):
        return path.lstat().st_mtime < before.timestamp()
    return False


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _count_files(path: Path) -> int:
    return sum(len(names) for _, _, names in os.walk(path)) if _is_folder(path) else 1


def _delete_files(path: Path) -> int:
    count = _count_files(path)
    if _is_folder(path):
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
    return count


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
    """Returns each size by name, without scanning a wide table or a large folder.

    Gone cars take their share of the tables of all `cars_count` cars.
    """
    (row,) = fetch_rows(conn, QUERIES["sizes"])
    gone_bytes = row.cars_bytes * row.gone // max(cars_count, row.gone, 1)
    return {
        "posts": StoredSize(row.posts, row.posts_bytes),
        "rejected_rows": StoredSize(row.rejects, row.rejects_bytes),
        **{f"inbox_{folder}": folder_size(settings.home / "inbox" / folder) for folder in OutcomeFolder},
        "gone_cars": StoredSize(row.gone, gone_bytes, is_estimate=row.gone > 0),
        "photos": folder_size(mirror_folder(settings)),
    }
