"""One file or folder in a tar archive, by GNU tar: owners by number, modes, links, holes and attributes."""

import os
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO

from resources.errors import OperatorError

_EXACT = ("--numeric-owner", "--acls", "--xattrs", "--xattrs-include=*")


def require_gnu_tar() -> None:
    if not shutil.which("tar") or b"GNU tar" not in subprocess.check_output(["tar", "--version"]):
        raise OperatorError("This needs GNU tar on PATH.")


def pack(source: Path, archive: Path) -> None:
    """Then reads the archive back and compares it with the source."""
    real = source.resolve()
    folder, member = (real, ".") if real.is_dir() else (real.parent, f"./{real.name}")
    # A file behind a link is restored under the link's name.
    follow = () if real.is_dir() or real.name == source.name else ("--dereference",)
    if follow:
        folder, member = source.parent, f"./{source.name}"
    with archive.open("wb") as file:
        arguments = ["--create", "--format=posix", "--sparse", "--no-unquote", *follow, member]
        _tar(folder, arguments, lambda _, output: shutil.copyfileobj(output, file))
    _feed(archive, folder, ["--compare", *follow])


def unpack(archive: Path, target: Path, *, is_folder: bool) -> None:
    """Then compares what was written with the archive. Call `check_members` first."""
    folder = target if is_folder else target.parent
    folder.mkdir(parents=True, exist_ok=True)
    _feed(archive, folder, ["--extract", "--same-owner", "--same-permissions"])
    _feed(archive, folder, ["--compare"])


def check_members(archive: Path, target: Path, *, is_folder: bool) -> None:
    """Nothing may be written outside the target: not by its name, nor through a link of the archive."""
    folders, others = {PurePosixPath()}, set[PurePosixPath]()
    try:
        with tarfile.open(archive, "r:") as members:
            for member in members:
                name = PurePosixPath(member.name)
                is_safe = (
                    name.parent in folders
                    and name.name != ".."
                    and name not in others
                    and (member.isdir() or name not in folders)
                    and (not member.islnk() or PurePosixPath(member.linkname) in others)
                    and (is_folder or (str(name) == target.name and not member.isdir()))
                )
                if not is_safe:
                    raise OperatorError(
                        f"{archive} holds {member.name!r}, which could lead outside {target}."
                    )
                if os.geteuid() not in (0, member.uid):
                    raise OperatorError(f"{archive} holds files of other users, which only root can restore.")
                (folders if member.isdir() else others).add(name)
    except tarfile.TarError as error:
        raise OperatorError(f"{archive} is not a whole tar archive: {error}.") from None


def _feed(archive: Path, folder: Path, arguments: list[str]) -> None:
    with archive.open("rb") as file:
        _tar(folder, [*arguments, "--ignore-zeros"], lambda given, _: shutil.copyfileobj(file, given))


def _tar(folder: Path, arguments: list[str], copy: Callable[[IO[bytes], IO[bytes]], None]) -> None:
    """The archive passes through a pipe of ours, so tar cannot go on once this process is killed."""
    environment = {name: value for name, value in os.environ.items() if name != "TAR_OPTIONS"}
    with tempfile.TemporaryFile() as log:
        output = subprocess.PIPE if "--create" in arguments else log
        command = ["tar", "--file=-", *_EXACT, *arguments]
        with subprocess.Popen(
            command, bufsize=0, cwd=folder, env=environment, stdin=subprocess.PIPE, stdout=output, stderr=log
        ) as tar:
            assert tar.stdin is not None
            with suppress(BrokenPipeError):  # tar has failed, and its log says why.
                copy(tar.stdin, tar.stdout or log)
        if tar.returncode:
            log.seek(0)
            raise OperatorError(
                f"tar failed in {folder}: {' '.join(log.read(400).decode(errors='replace').split())}"
            )
