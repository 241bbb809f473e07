"""Plans an eviction from a confirmed checklist, then takes the project down and archives it.

Its volumes and folders are only read.
"""

import re
import secrets
from collections.abc import Callable
from pathlib import Path

import msgspec

from infra.host.docker import ComposeProject, Container, compose, compose_down, docker, list_containers
from infra.host.files import flush, is_vacant, lies_in, overlap, scan_tree
from infra.host.neighbour import archives
from infra.host.neighbour.archives import (
    CRON_FILE,
    MANIFEST,
    ArchivePart,
    EvictionManifest,
    read_manifest,
    write_manifest,
)
from infra.host.neighbour.checklist import Marks, confirmed_items
from infra.host.neighbour.inventory import HostSnapshot, describe_tenant, mentions_tenant
from infra.host.neighbour.tenants import InventoryItem, ItemKind, Tenant, tenant_key
from resources.errors import OperatorError, UsageError
from resources.files.disk import require_free_space
from resources.files.home import sha256_of, write_private

_LEAVE_ADVICE = "Mark its line [-] to leave it behind."


def plan_eviction(
    host: HostSnapshot, marks: Marks, name: str | None, *, with_images: bool, show: Callable[[str], None]
) -> EvictionManifest:
    """Returns the manifest of the eviction, or refuses it. It changes nothing."""
    name = name or _ticked_name(host, marks)
    if not host.members(name) or (tenant := describe_tenant(host, name, show)).project is None:
        raise OperatorError(f"There is no compose project {name} on this host.")
    if tenant.is_ours:
        raise OperatorError(f"{tenant.name} is ours, as {tenant.why_ours}. It is not evicted.")
    moved, left = confirmed_items(tenant, marks)
    _refuse_unmovable(tenant.project, moved, left)
    members, kept = host.members(tenant.name), {item.name for item in moved if item.kind == "volume"}
    _refuse_unrestartable(tenant.project, [each for each in members if each.is_running])
    volumes = [volume for volume in host.volumes if volume.name in kept]
    managed = {volume.name for volume in volumes if not volume.options}
    parts = _parts(moved, managed)
    images = sorted({each.image for each in members}) if with_images else []
    if images:
        size_bytes = sum(each["Size"] for each in msgspec.json.decode(docker("image", "inspect", *images)))
        parts.append(ArchivePart(file="images.tar", path="", size_bytes=size_bytes))
    return EvictionManifest(
        id=secrets.token_hex(8),
        project=tenant.project,
        marks={key: mark for key, mark in marks.items() if key.startswith(tenant.key)},
        container_ids=[each.id for each in members],
        running_services=sorted({each.service for each in members if each.is_running}),
        images=images,
        volumes=volumes,
        anonymous_volumes=_anonymous_volumes(members, kept),
        parts=parts,
        host_names=_names(tenant, "host name"),
        cron_entries=_names(tenant, "cron"),
        left_behind=[
            f"{item.kind} {item.name}" for item in (*left, *moved) if item in left or item.kind == "network"
        ],
    )


def _ticked_name(host: HostSnapshot, marks: Marks) -> str:
    ticked = [key for key, mark in marks.items() if mark]
    names = [name for name in host.tenant_names if any(key.startswith(tenant_key(name)) for key in ticked)]
    if not ticked:
        raise OperatorError("The checklist is not confirmed: no line is ticked.")
    if not names:
        raise OperatorError("The checklist is outdated, or of another host: its ticked project is not here.")
    if len(names) > 1:
        raise UsageError(f"{' and '.join(names)} have ticks. Name one with --project.")
    return names[0]


def _refuse_unmovable(project: ComposeProject, moved: list[InventoryItem], left: list[InventoryItem]) -> None:
    for item in moved:
        if item.shared_with:
            raise OperatorError(
                f"The {item.kind} {item.name} is shared with {', '.join(item.shared_with)}. {_LEAVE_ADVICE}"
            )
        if item.fault:
            raise OperatorError(
                f"The {item.kind} {item.name} cannot be archived: {item.fault}. Are you root? {_LEAVE_ADVICE}"
            )
        for staying in left:
            if item.path and staying.path and lies_in(Path(staying.path), Path(item.path)):
                raise OperatorError(
                    f"{staying.name} cannot stay behind while {item.name}, which holds it, moves."
                )
    if not project.config_files or not project.folder:
        raise OperatorError(f"The labels of {project.name} do not name its compose files.")


def _refuse_unrestartable(project: ComposeProject, running: list[Container]) -> None:
    """Refuses a project that `up` would not bring back as it runs, from today's files and tags."""
    # The model holds secrets, so none of it is shown.
    model = msgspec.json.decode(compose(project, "--profile=*", "config", "--format", "json"))
    if strays := [each.name for each in running if each.service not in model["services"]]:
        raise OperatorError(
            f"{', '.join(project.config_files)} cannot start {', '.join(strays)} again. "
            "Stop what is not in them, or run `docker compose up` with all of the project's files."
        )
    inspected = (
        msgspec.json.decode(docker("image", "inspect", *(each.image for each in running))) if running else []
    )
    for container, image in zip(running, inspected, strict=True):
        if image["Id"] != container.image_id:
            raise OperatorError(
                f"{container.name} runs another image than {container.image} now names. "
                f"Run `docker tag {container.image_id} {container.image}`, or recreate the container."
            )


def _parts(moved: list[InventoryItem], managed_volumes: set[str]) -> list[ArchivePart]:
    """Returns what to archive. A path inside another goes with it, unless a link leads out of it."""
    volumes = {
        Path(item.path): item.name
        for item in moved
        if item.path and item.kind == "volume" and item.name in managed_volumes
    }
    chosen: list[Path] = []
    for path in sorted({Path(item.path) for item in moved if item.path} - set(volumes)):
        is_below = any(map(path.is_relative_to, chosen))
        if not (is_below and any(lies_in(path, each) for each in chosen)):
            chosen.append(path.resolve() if is_below else path)
    outermost = [path for path in dict.fromkeys(chosen) if not any(each in path.parents for each in chosen)]
    return [
        ArchivePart(
            file=f"{number:02}-{re.sub(r'[^A-Za-z0-9_]+', '-', volumes.get(path, path.name))[:40]}.tar",
            path=str(path),
            volume=volumes.get(path),
            is_folder=path.is_dir(),
            size_bytes=scan_tree(path).archive_bytes,
        )
        for number, path in enumerate([*outermost, *volumes], 1)
    ]


def _anonymous_volumes(members: list[Container], kept: set[str]) -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = {}
    for container in members:
        for mount in container.mounts:
            if mount.name in kept and re.fullmatch("[0-9a-f]{64}", mount.name):
                name = found.setdefault(container.service, {}).setdefault(mount.destination, mount.name)
                if name != mount.name:
                    raise OperatorError(
                        f"Replicas of {container.service} have a volume each at {mount.destination}; only "
                        f"one can be attached again. For {mount.name}: {_LEAVE_ADVICE}"
                    )
    return found


def _names(tenant: Tenant, kind: ItemKind) -> list[str]:
    return [item.name for item in tenant.items if item.kind == kind]


def find_earlier_attempt(
    host: HostSnapshot, folder: Path, marks: Marks, name: str | None
) -> EvictionManifest | None:
    """Returns the manifest of an eviction to resume: once the containers are gone, nothing else has it."""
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


def _require_unchanged(manifest: EvictionManifest, folder: Path) -> None:
    """Refuses to redo a finished archive, which may be the only copy once its source is cleared away."""
    for part in (each for each in manifest.parts if each.path):
        if not Path(part.path).exists() or part.fingerprint != _fingerprint(part):
            raise OperatorError(
                f"{folder} is finished, and {part.title} has changed or gone since. The archive stays as "
                "it is; for a newer one, use --undo and evict into a new folder."
            )


def require_usable_folder(manifest: EvictionManifest, folder: Path, reserve_mb: int) -> None:
    archives.require_gnu_tar()
    for part in manifest.parts:
        if part.path and overlap(folder, Path(part.path)):
            raise OperatorError(f"{folder} overlaps {part.title}, which is to be archived.")
    needed = sum(part.size_bytes for part in manifest.parts if not part.sha256)
    drafts = sum(draft.stat().st_size for draft in folder.glob("*.partial"))
    if needed:
        require_free_space(folder, "the archives need", needed - drafts, reserve_mb)


def evict(host: HostSnapshot, manifest: EvictionManifest, folder: Path, show: Callable[[str], None]) -> None:
    """Takes the project down and archives each part. After an interruption it can be run again."""
    manifest.is_complete = False
    write_manifest(folder, manifest)
    if members := host.members(manifest.project.name):
        if not (folder / CRON_FILE).exists():
            entries = [
                f"# {each.file}\n{each.text}\n" for each in host.cron if mentions_tenant(each.text, members)
            ]
            write_private(folder / CRON_FILE, "".join(entries))
        # The images are saved while the project still serves.
        for part in (each for each in manifest.parts if not each.path):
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


def _archive(
    manifest: EvictionManifest, part: ArchivePart, folder: Path, show: Callable[[str], None]
) -> None:
    show(f"Archiving {part.title}")
    archive, draft, fingerprint = folder / part.file, folder / f"{part.file}.partial", _fingerprint(part)
    if part.fingerprint == fingerprint and archive.exists() and sha256_of(archive) == part.sha256:
        return
    draft.touch(mode=0o600)
    if part.path:
        archives.pack(Path(part.path), draft)
    else:
        docker("image", "save", "--output", draft, *manifest.images, timeout_seconds=None)
    flush(draft)
    draft.replace(archive)
    part.sha256, part.fingerprint = sha256_of(archive), fingerprint
    part.size_bytes = archive.stat().st_size
    write_manifest(folder, manifest)


def _fingerprint(part: ArchivePart) -> str:
    return scan_tree(Path(part.path)).fingerprint if part.path else ""


def _require_down(manifest: EvictionManifest) -> None:
    if running := [each.name for each in list_containers(manifest.project.name) if each.is_running]:
        raise OperatorError(f"{', '.join(running)} still run. Stop them, and run this again.")
