"""Finding the files under the paths that an operator names."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from resources.errors import UsageError

_LEFT_OUT_PREFIXES = (".", "~$")  # These are hidden files, and Office's lock files.


def find_files(paths: Iterable[Path]) -> list[Path]:
    """Returns each file once: in the order of `paths`, and by name within a folder."""
    seen: set[Path] = set()
    files: list[Path] = []
    for path in paths:
        try:
            if not path.exists():
                raise UsageError(f"{path} does not exist")
            if not (path.is_file() or path.is_dir()):
                raise UsageError(f"{path} is not a file or a folder; save a pipe's output to a file first")
            files.extend(_walk(path, seen))
        except OSError as error:
            raise UsageError(f"cannot read {error.filename or path}: {error.strerror}") from error
    return files


def _walk(path: Path, seen: set[Path]) -> Iterator[Path]:
    real_path = path.resolve()
    if real_path in seen:
        return
    seen.add(real_path)
    if path.is_file():
        yield path
        return
    for child in sorted(path.iterdir()):
        if not child.name.startswith(_LEFT_OUT_PREFIXES) and (child.is_file() or child.is_dir()):
            yield from _walk(child, seen)
