"""An eviction's archive folder: its manifest, and one tar file for each volume, folder or file.

GNU tar keeps owners by number, modes, links, holes and extended attributes.
"""

import os
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path, PurePosixPath
from typing import IO, Annotated

import msgspec
from msgspec import Meta, Struct

from infra.host.docker import ComposeProject, Volume
from infra.host.files import exclusive_folder
from resources.errors import OperatorError, UsageError
from resources.files.home import write_private

_EXACT_COPY_OPTIONS = ("--numeric-owner", "--acls", "--xattrs", "--xattrs-include=*")
MANIFEST = "manifest.json"
CRON_FILE = "cron.txt"


class ArchivePart(Struct, kw_only=True):
    file: Annotated[str, Meta(pattern=r"^\w[\w.-]*\.tar$")]
    path: Annotated[str, Meta(pattern=r"^(/(?!\.\.(/|$))[^/\x00]+)*$")]  # It is empty for the images.
    volume: str | None = None  # A volume is restored wherever the other host keeps it.
    is_folder: bool = True
    size_bytes: int
    sha256: str | None = None
    fingerprint: str = ""  # This is the source's fingerprint when it was archived.

    @property
    def title(self) -> str:
        return f"volume {self.volume}" if self.volume else self.path or "the images"


class EvictionManifest(Struct, kw_only=True):
    """What the folder holds. It is written before the project goes down, and records the progress."""

    id: Annotated[str, Meta(pattern=r"^\w+$")]
    project: ComposeProject
    marks: dict[str, bool | None]  # These are the project's answers in the checklist.
    container_ids: list[str]
    running_services: list[str]
    images: list[str]
    volumes: list[Volume]
    anonymous_volumes: dict[str, dict[str, str]]  # The keys are service and destination.
    parts: list[ArchivePart]
    host_names: list[str]
    cron_entries: list[str]
    left_behind: list[str]
    is_complete: bool = False


def read_manifest(folder: Path) -> EvictionManifest:
    try:
        return msgspec.json.decode((folder / MANIFEST).read_bytes(), type=EvictionManifest)
    except OSError as error:
        raise UsageError(f"Cannot read {folder / MANIFEST}: {error.strerror}.") from None
    except ValueError as error:
        raise OperatorError(f"{folder / MANIFEST} is damaged: {error}.") from None


def write_manifest(folder: Path, manifest: EvictionManifest) -> None:
    write_private(folder / MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)).decode())


def eviction_lock(folder: Path) -> AbstractContextManager[int]:
    return exclusive_folder(folder, f"Another `host evict` is working on {folder}.")


def manual_steps(manifest: EvictionManifest) -> list[str]:
    """Returns the steps that the operator must take by hand."""
    return [
        *(
            f"DNS: point {name} at the new host, with its proxy entry and certificate."
            for name in manifest.host_names
        ),
        *(
            f"Cron: add on the new host and remove from the old: {entry} (in full in {CRON_FILE})."
            for entry in manifest.cron_entries
        ),
        *(f"Left behind, so provide it on the new host: {each}." for each in manifest.left_behind),
    ]


def require_gnu_tar() -> None:
    if not shutil.which("tar") or b"GNU tar" not in subprocess.check_output(["tar", "--version"]):
        raise OperatorError("This needs GNU tar on PATH.")


def pack(source: Path, archive: Path) -> None:
    """Writes the archive, then reads it back and compares it with the source."""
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
    """Extracts the archive, then compares the result with it. Call `check_members` first."""
    folder = target if is_folder else target.parent
    folder.mkdir(parents=True, exist_ok=True)
    _feed(archive, folder, ["--extract", "--same-owner", "--same-permissions"])
    _feed(archive, folder, ["--compare"])


def check_members(archive: Path, target: Path, *, is_folder: bool) -> None:
    """Refuses an archive that could write outside the target, by a member's name or through a link."""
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
    """Runs tar on a pipe, which `copy` serves, so that tar cannot go on once this process is killed."""
    environment = {name: value for name, value in os.environ.items() if name != "TAR_OPTIONS"}
    with tempfile.TemporaryFile() as log:
        output = subprocess.PIPE if "--create" in arguments else log
        command = ["tar", "--file=-", *_EXACT_COPY_OPTIONS, *arguments]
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
