"""What an archive folder holds. It is written before the project goes down, and is the record of progress."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from infra.host.docker import Project, Volume
from resources.errors import OperatorError, UsageError
from resources.files.home import opened_folder, try_lock, write_private

MANIFEST = "manifest.json"
CRON_FILE = "cron.txt"


class Part(Struct, kw_only=True):
    file: Annotated[str, Meta(pattern=r"^\w[\w.-]*\.tar$")]
    path: Annotated[str, Meta(pattern=r"^(/(?!\.\.(/|$))[^/\x00]+)*$")]  # Empty for the images.
    volume: str | None = None  # It goes wherever the other host keeps this volume.
    is_folder: bool = True
    size_bytes: int
    sha256: str | None = None
    fingerprint: str = ""  # Of the source, when it was archived.

    @property
    def title(self) -> str:
        return f"volume {self.volume}" if self.volume else self.path or "the images"


class Manifest(Struct, kw_only=True):
    id: Annotated[str, Meta(pattern=r"^\w+$")]
    project: Project
    marks: dict[str, bool | None]  # The project's lines of the checklist.
    container_ids: list[str]
    running_services: list[str]
    images: list[str]
    volumes: list[Volume]
    anonymous_volumes: dict[str, dict[str, str]]  # By service and destination.
    parts: list[Part]
    host_names: list[str]
    cron_entries: list[str]
    left_behind: list[str]
    is_complete: bool = False


def read_manifest(folder: Path) -> Manifest:
    try:
        return msgspec.json.decode((folder / MANIFEST).read_bytes(), type=Manifest)
    except OSError as error:
        raise UsageError(f"Cannot read {folder / MANIFEST}: {error.strerror}.") from None
    except ValueError as error:
        raise OperatorError(f"{folder / MANIFEST} is damaged: {error}.") from None


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_private(folder / MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)).decode())


@contextmanager
def one_at_a_time(folder: Path) -> Iterator[None]:
    with opened_folder(folder) as descriptor:
        if not try_lock(descriptor):
            raise OperatorError(f"Another `host evict` is working on {folder}.")
        yield


def left_to_do(manifest: Manifest) -> list[str]:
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
