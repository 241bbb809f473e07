"""Pruning by age what may be the only copy. Nothing starts this but an operator."""

import os
import shutil
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from pathlib import Path

from resources.db.batches import BatchRunner
from resources.db.connections import Connection
from resources.errors import OperatorError, UsageError
from resources.settings import Settings
from tazzz_assets.ingest.inbox_folder import Shelf
from tazzz_assets.news.retention import count_old_posts, prune_posts
from tazzz_assets.operations.monitoring.folders import is_older
from tazzz_assets.operations.monitoring.gone_cars import count_gone_cars, prune_gone_cars
from tazzz_assets.operations.monitoring.pruning import Rule, delete_by_rule

MAX_DAYS = 36_500


class Kind(StrEnum):
    POSTS = "posts"
    REJECTS = "rejects"
    INBOX = "inbox"  # The next three together.
    DONE = "done"
    FAILED = "failed"
    SKIPPED = "skipped"
    CARS = "cars"


def kinds_named(names: Collection[str]) -> list[Kind]:
    """Returns every kind if none is named."""
    if unknown := [name for name in names if name not in set(Kind)]:
        raise UsageError(f"There is no kind {unknown[0]!r} to prune; use {', '.join(Kind)}.")
    return [Kind(name) for name in names] or list(Kind)


def cutoff_of(older_than_days: int) -> datetime:
    if not 0 <= older_than_days <= MAX_DAYS:
        raise UsageError(f"The age must be from 0 to {MAX_DAYS:,} days, not {older_than_days}.")
    return datetime.now(UTC) - timedelta(days=older_than_days)


def count_old_data(
    conn: Connection, settings: Settings, kinds: Collection[Kind], before: datetime
) -> dict[str, int]:
    """Returns what `prune_old_data` would, and deletes nothing."""
    counts = {}
    if Kind.POSTS in kinds:
        counts["posts"] = count_old_posts(conn, before)
    if Kind.REJECTS in kinds:
        counts["rejected_rows"] = Rule(("import_rejects",), before).count(conn)
    for shelf in _shelves(kinds):
        counts[f"inbox_{shelf}"] = sum(map(_count_files, _old_entries(settings, shelf, before)))
    if Kind.CARS in kinds:
        counts["gone_cars"], counts["photos"] = count_gone_cars(conn, settings, before)
    return counts


def prune_old_data(
    runner: BatchRunner, settings: Settings, kinds: Collection[Kind], before: datetime
) -> dict[str, int]:
    """Deletes what is older than `before`, and returns the rows or files of each kind."""
    counts = {}
    if Kind.POSTS in kinds:
        counts["posts"] = prune_posts(runner, before)
    if Kind.REJECTS in kinds:
        counts["rejected_rows"] = delete_by_rule(runner, Rule(("import_rejects",), before))
    try:
        for shelf in _shelves(kinds):
            counts[f"inbox_{shelf}"] = sum(map(_delete_files, _old_entries(settings, shelf, before)))
        if Kind.CARS in kinds:
            counts["gone_cars"], counts["photos"] = prune_gone_cars(runner, settings, before)
    except OSError as error:
        raise OperatorError(f"Cannot delete {error.filename}: {error.strerror}.") from error
    return counts


def _shelves(kinds: Collection[Kind]) -> list[Shelf]:
    return [shelf for shelf in Shelf if Kind.INBOX in kinds or Kind(shelf) in kinds]


def _old_entries(settings: Settings, shelf: Shelf, before: datetime) -> list[Path]:
    """A round's folder and its notes bear the time of the import. The files in it keep their own."""
    return [path for path in (settings.home / "inbox" / shelf).glob("*") if is_older(path, before)]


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
