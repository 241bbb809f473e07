"""Takes a project down and archives it. Its volumes and folders are only read."""

import os
from collections.abc import Callable
from pathlib import Path

from infra.host.docker import compose_down, docker, list_containers
from infra.host.neighbour import archives
from infra.host.neighbour.checklist import Marks
from infra.host.neighbour.inventory import Host, is_about
from infra.host.neighbour.manifest import CRON_FILE, MANIFEST, Manifest, Part, read_manifest, write_manifest
from infra.host.neighbour.trees import is_vacant, overlap, read_tree
from resources.errors import OperatorError
from resources.files.disk import require_free_space
from resources.files.home import sha256_of, write_private


def earlier_attempt(host: Host, folder: Path, marks: Marks, name: str | None) -> Manifest | None:
    """Once the containers are gone, only the manifest knows the project."""
    if not (folder / MANIFEST).exists():
        if not is_vacant(folder):
            raise OperatorError(f"{folder} holds something else. Name a new or empty folder.")
        return None
    manifest = read_manifest(folder)
    if name not in (None, manifest.project.name) or not manifest.marks.items() <= marks.items():
        raise OperatorError(f"{folder} holds an eviction from another checklist. Name a new folder.")
    if any(each.id not in manifest.container_ids for each in host.members(manifest.project.name)):
        raise OperatorError(
            f"{manifest.project.name} was started again since {folder} was written. Name a new folder."
        )
    if manifest.is_complete:
        _require_unchanged(manifest, folder)
    return manifest


def _require_unchanged(manifest: Manifest, folder: Path) -> None:
    """Once its source is cleared away, a finished archive may be the only copy."""
    for part in (each for each in manifest.parts if each.path):
        if not Path(part.path).exists() or part.fingerprint != _fingerprint(part):
            raise OperatorError(
                f"{folder} is finished, and {part.title} has changed or gone since. The archive stays as "
                "it is; for a newer one, use --undo and evict into a new folder."
            )


def check_target(manifest: Manifest, folder: Path, reserve_mb: int) -> None:
    archives.require_gnu_tar()
    for part in manifest.parts:
        if part.path and overlap(folder, Path(part.path)):
            raise OperatorError(f"{folder} overlaps {part.title}, which is to be archived.")
    needed = sum(part.size_bytes for part in manifest.parts if not part.sha256)
    drafts = sum(draft.stat().st_size for draft in folder.glob("*.partial"))
    if needed:
        require_free_space(folder, "the archives need", needed - drafts, reserve_mb)


def evict(host: Host, manifest: Manifest, folder: Path, show: Callable[[str], None]) -> None:
    manifest.is_complete = False
    write_manifest(folder, manifest)
    if members := host.members(manifest.project.name):
        if not (folder / CRON_FILE).exists():
            entries = [f"# {each.file}\n{each.text}\n" for each in host.cron if is_about(each.text, members)]
            write_private(folder / CRON_FILE, "".join(entries))
        for part in (each for each in manifest.parts if not each.path):  # While the project still serves.
            _archive(manifest, part, folder, show)
        show(f"Taking {manifest.project.name} down")
        compose_down(manifest.project)
        _require_down(manifest)
    for part in manifest.parts:
        _archive(manifest, part, folder, show)
    _require_down(manifest)
    for part in manifest.parts:
        if part.fingerprint != _fingerprint(part):
            raise OperatorError(
                f"{part.title} changed while it was archived. Stop its writer, and run this again."
            )
    write_private(folder / "SHA256SUMS", "".join(f"{part.sha256}  {part.file}\n" for part in manifest.parts))
    manifest.is_complete = True
    write_manifest(folder, manifest)


def _archive(manifest: Manifest, part: Part, folder: Path, show: Callable[[str], None]) -> None:
    show(f"Archiving {part.title}")
    archive, draft, fingerprint = folder / part.file, folder / f"{part.file}.partial", _fingerprint(part)
    if part.fingerprint == fingerprint and archive.exists() and sha256_of(archive) == part.sha256:
        return
    draft.touch(mode=0o600)
    if part.path:
        archives.pack(Path(part.path), draft)
    else:
        docker("image", "save", "--output", draft, *manifest.images, timeout_seconds=None)
    with draft.open("rb") as file:
        os.fsync(file.fileno())
    draft.replace(archive)
    part.sha256, part.fingerprint, part.size_bytes = (
        sha256_of(archive),
        fingerprint,
        archive.stat().st_size,
    )
    write_manifest(folder, manifest)


def _fingerprint(part: Part) -> str:
    return read_tree(Path(part.path)).fingerprint if part.path else ""


def _require_down(manifest: Manifest) -> None:
    if running := [each.name for each in list_containers(manifest.project.name) if each.is_running]:
        raise OperatorError(f"{', '.join(running)} still run. Stop them, and run this again.")
