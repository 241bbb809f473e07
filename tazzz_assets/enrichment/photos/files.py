"""The mirror on disk. A file is named after its content, so it never changes and equal photos share one."""

import os
import re
import shutil
import tempfile
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from resources.errors import OperatorError
from resources.files import opened_folder, private_folder
from resources.settings import Settings

API_PATH = "/photos"
MB = 2**20


class _Format(NamedTuple):
    media_type: str
    signature: bytes


# No SVG: it can carry scripts, which would run as the site's own.
_FORMATS = {
    "jpg": _Format("image/jpeg", rb"\xff\xd8\xff"),
    "png": _Format("image/png", rb"\x89PNG\r\n\x1a\n"),
    "webp": _Format("image/webp", rb"RIFF....WEBPVP8"),
    "gif": _Format("image/gif", rb"GIF8[79]a"),
    "avif": _Format("image/avif", rb"\x00\x00..ftypavi[fs]"),
}
MEDIA_TYPES = [each.media_type for each in _FORMATS.values()]
_NAME = re.compile(rf"[0-9a-f]{{32}}\.(?:{'|'.join(_FORMATS)})")


def name_of(content: bytes) -> str | None:
    """None for anything but a photo, whatever its server called it."""
    for extension, known in _FORMATS.items():
        if re.match(known.signature, content, re.DOTALL):
            return f"{sha256(content).hexdigest()[:32]}.{extension}"
    return None


def media_type_of(name: str) -> str:
    return _FORMATS[name.rpartition(".")[2]].media_type


def find_photo(settings: Settings, name: str) -> Path | None:
    """`name` may be a visitor's."""
    if not _NAME.fullmatch(name):
        return None
    path = _path(settings, name)
    return path if path.is_file() and not path.is_symlink() else None


def require_room(settings: Settings) -> None:
    folder = private_folder(_folder(settings))
    free_mb = shutil.disk_usage(folder).free // MB
    if free_mb < settings.photo_min_free_disk_mb:
        raise OperatorError(
            f"The volume of {folder} has {free_mb:,} MB free, and photos are mirrored only above "
            f"{settings.photo_min_free_disk_mb:,} MB; free some space, or lower TAZZZ_PHOTO_MIN_FREE_DISK_MB."
        )


def store_photo(settings: Settings, name: str, content: bytes) -> None:
    """Whole and on the disk before any card points at it."""
    path = _path(settings, name)
    folder = private_folder(path.parent)
    try:
        with tempfile.TemporaryDirectory(dir=folder) as drafts, opened_folder(folder) as descriptor:
            with Path(drafts, name).open("wb") as draft:
                draft.write(content)
                draft.flush()
                os.fsync(draft.fileno())
            Path(drafts, name).replace(path)
            os.fsync(descriptor)
    except OSError as error:
        raise OperatorError(f"Cannot write a photo to {folder}: {error.strerror}.") from error


def _folder(settings: Settings) -> Path:
    return settings.home / "photos"


def _path(settings: Settings, name: str) -> Path:
    return _folder(settings) / name[:3] / name
