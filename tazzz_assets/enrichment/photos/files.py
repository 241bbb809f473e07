"""The mirror on disk. A file is named after its content, so it never changes and equal photos share one."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from resources.errors import OperatorError
from resources.files.home import locked_folder, opened_folder, private_folder
from resources.settings import Settings

API_PATH = "/photos"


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
    """Returns the file name for this content, or None unless its bytes are a photo."""
    for extension, known in _FORMATS.items():
        if re.match(known.signature, content, re.DOTALL):
            return f"{sha256(content).hexdigest()[:32]}.{extension}"
    return None


def media_type_of(name: str) -> str:
    return _FORMATS[name.rpartition(".")[2]].media_type


def is_photo_name(name: str) -> bool:
    return _NAME.fullmatch(name) is not None


def find_photo(settings: Settings, name: str) -> Path | None:
    """Returns the photo's file, or None. `name` is checked, so it may come from a visitor."""
    if not is_photo_name(name):
        return None
    path = photo_path(mirror_folder(settings), name)
    return path if path.is_file() and not path.is_symlink() else None


def store_photo(settings: Settings, name: str, content: bytes) -> None:
    """Writes a photo into the mirror atomically and durably, before any card points at it."""
    write_photo(photo_path(mirror_folder(settings), name), content)


def write_photo(path: Path, content: bytes) -> None:
    folder = private_folder(path.parent)
    try:
        with tempfile.TemporaryDirectory(dir=folder) as drafts, opened_folder(folder) as descriptor:
            with Path(drafts, path.name).open("wb") as draft:
                draft.write(content)
                draft.flush()
                os.fsync(draft.fileno())
            Path(drafts, path.name).replace(path)
            os.fsync(descriptor)
    except OSError as error:
        raise OperatorError(f"Cannot write a photo to {folder}: {error.strerror}.") from error


def names_in(folder: Path) -> Iterator[str]:
    """Yields the photos of a mirror or of its copy in ascending order, from its folders' listings alone."""
    for part in sorted(folder.glob("[0-9a-f]" * 3 + "/")):
        with os.scandir(part) as entries:
            names = sorted(each.name for each in entries if each.is_file(follow_symlinks=False))
        yield from (name for name in names if name.startswith(part.name) and is_photo_name(name))


def mirror_folder(settings: Settings) -> Path:
    return settings.home / "photos"


def photo_path(folder: Path, name: str) -> Path:
    return folder / name[:3] / name


def mirror_lock(settings: Settings) -> AbstractContextManager[None]:
    """Locks the mirror for a backup or a pruning, so that a dump's photos stay until they are copied."""
    folder = mirror_folder(settings)
    return locked_folder(folder) if folder.is_dir() else nullcontext()
