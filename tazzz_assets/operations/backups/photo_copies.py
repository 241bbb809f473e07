"""The mirrored photos of all the dumps in a folder, kept once. Each dump's archive lists its own."""

import errno
import heapq
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path

from resources.db.connections import Connection
from resources.errors import OperatorError
from resources.files.disk import require_free_space
from resources.files.home import locked_folder, private_folder
from resources.logs import get_logger
from resources.settings import Settings
from tazzz_assets.enrichment.photos.files import mirror_folder, name_of, names_in, photo_path, write_photo
from tazzz_assets.enrichment.photos.usage import AscendingNames, used_photos
from tazzz_assets.operations.backups.dumps import HOME_ARCHIVE_SUFFIX, Dump, Show, home_archive
from tazzz_assets.operations.backups.home_files import DAMAGE, listed_photos

# The name is not `photos`, which a folder that is given for a dump may well have already.
FOLDER_NAME = "tazzz-photos"
SHOWN_EVERY = 5000
# Photos leave room for this many more dumps, since the database matters most.
SPARED_DUMPS = 2.4


@contextmanager
def needed_names(conn: Connection, settings: Settings) -> Iterator[Iterator[str]]:
    """Gives the photos that a dump just taken may name, in ascending order.

    The home's files cover cars that have changed since. The cars' names cover files that the home has lost,
    whose copies are then the only ones.
    """
    with used_photos(conn) as used:
        merged = heapq.merge(names_in(mirror_folder(settings)), (photo.name for photo in used))
        yield (name for name, _ in groupby(merged))


def keep_photos(settings: Settings, dump: Dump, show: Show) -> None:
    """Adds the dump's photos that its folder lacks, and deletes those that only a replaced dump listed."""
    path = Path(dump.path)
    mirror, copies = mirror_folder(settings), path.parent / FOLDER_NAME
    delete_unlisted(path.parent)
    with _reporting(copies):
        if next(names_in(mirror), None) is None:
            return
        with locked_folder(private_folder(copies)):
            kept = AscendingNames(names_in(copies))
            for number, name in enumerate(listed_photos(home_archive(path))):
                if number % SHOWN_EVERY == 0:
                    show(f"Copying photos: {number:,}")
                if name not in kept:
                    _copy(name, mirror, copies, settings.min_free_disk_mb, SPARED_DUMPS * dump.size_bytes)


def delete_unlisted(folder: Path) -> None:
    """Deletes the copies that no dump in the folder lists, whichever home wrote it."""
    copies = folder / FOLDER_NAME
    if not copies.is_dir():
        return
    with _reporting(copies), locked_folder(copies):
        archives = [each for each in folder.iterdir() if each.name.endswith(HOME_ARCHIVE_SUFFIX)]
        # A list shows its damage only at its end, and what a damaged one needs is not known.
        if not all(map(_has_sound_list, archives)):
            return
        listed = AscendingNames(heapq.merge(*map(listed_photos, archives)))
        for name in names_in(copies):
            if name not in listed:
                photo_path(copies, name).unlink()


def _has_sound_list(archive: Path) -> bool:
    try:
        for _ in listed_photos(archive):
            pass
    except (*DAMAGE, OSError) as error:
        get_logger().warning("photo_list_unreadable", path=str(archive), error=str(error))
        return False
    return True


def restore_photos(conn: Connection, settings: Settings, dump_path: Path, show: Show) -> tuple[int, int]:
    """Puts the restored cars' photos into the home. Returns how many are there now, and how many are not."""
    mirror, copies = mirror_folder(settings), dump_path.parent / FOLDER_NAME
    present_count = missing_count = 0
    with _reporting(mirror), used_photos(conn) as used:
        present = AscendingNames(names_in(mirror))
        for number, photo in enumerate(used):
            if number % SHOWN_EVERY == 0:
                show(f"Copying photos: {number:,}")
            if photo.name in present or _copy(photo.name, copies, mirror, settings.min_free_disk_mb):
                present_count += 1
            else:
                missing_count += 1
    return present_count, missing_count


def _copy(name: str, source_folder: Path, target_folder: Path, spare_mb: int, spare_bytes: float = 0) -> bool:
    """Links or copies a photo. Returns False if it is missing, unreadable, or not what its name says."""
    source, target = photo_path(source_folder, name), photo_path(target_folder, name)
    try:
        content = source.read_bytes()
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.EIO):  # One bad block must not cost the other photos.
            return False
        raise
    if name_of(content) != name:
        return False
    for folder in (target_folder.parent, target_folder, target.parent):
        if not folder.is_dir():
            private_folder(folder)
    # A photo never changes, so within one file system a second name is as good as a copy, and takes no room.
    with suppress(OSError):
        os.link(source, target)
        return True
    require_free_space(target_folder, "copying photos needs", len(content) + spare_bytes, spare_mb)
    write_photo(target, content)
    return True


@contextmanager
def _reporting(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OperatorError(f"Cannot copy photos: {error.filename or folder}: {error.strerror}.") from error
