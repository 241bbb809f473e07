"""Files in the home: private folders, atomic writes, locks that end with their holder, bounded logs."""

import fcntl
import hashlib
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from resources.errors import OperatorError

LOG_LIMIT_BYTES = 10 * 2**20


def nearest_existing(path: Path) -> Path:
    return next(each for each in (path, *path.parents) if each.exists())


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def private_folder(path: Path) -> Path:
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise OperatorError(f"Cannot create the folder {path}: {error.strerror}.") from error
    if not os.access(path, os.W_OK | os.X_OK):
        raise OperatorError(f"This user cannot write to the folder {path}.")
    return path


def write_private(path: Path, content: str | bytes) -> None:
    """Writes a file that only its owner can read, and that is whole or absent after a power cut."""
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
        draft.write(content.encode() if isinstance(content, str) else content)
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)


def generated_secret(home: Path, name: str, size_bytes: int = 48) -> str:
    """Returns the secret in the home's file `secrets/NAME`, which it creates if it is missing.

    The file is read each time, so deleting it changes the secret in every process at once.
    """
    path = home / "secrets" / name
    if not path.exists():
        private_folder(home)
        with locked_folder(private_folder(path.parent)):
            if not path.exists():
                write_private(path, secrets.token_urlsafe(size_bytes))
    secret = path.read_text(encoding="utf-8-sig").strip()
    if not secret:
        raise OperatorError(f"{path} is empty. Delete the file to have a new one made.")
    return secret


@contextmanager
def opened_folder(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def locked_folder(path: Path) -> Iterator[None]:
    """Locks the folder, waiting if need be. The kernel holds the lock, so no crash can leave it stale."""
    with opened_folder(path) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def try_lock(descriptor: int, *, shared: bool = False) -> bool:
    try:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def open_log(path: Path) -> BinaryIO:
    """Opens a child's log in append mode, so that `trim_log` can empty it while the child writes."""
    private_folder(path.parent)
    trim_log(path)
    return path.open("ab", buffering=0)


def trim_log(path: Path, limit_bytes: int = LOG_LIMIT_BYTES) -> None:
    """Empties a NAME.log that is over the limit, keeping its last `limit_bytes` in NAME.log.1."""
    if not path.exists() or path.stat().st_size <= limit_bytes:
        return
    with path.open("r+b") as log, path.with_name(f"{path.name}.1").open("wb") as older:
        log.seek(-limit_bytes, os.SEEK_END)
        shutil.copyfileobj(log, older)
        log.truncate(0)


def last_log_lines(path: Path) -> list[str]:
    with path.open("rb") as log:
        log.seek(max(0, path.stat().st_size - 8192))
        return [line.strip() for line in log.read().decode(errors="replace").splitlines() if line.strip()]
