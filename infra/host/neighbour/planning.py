"""From a confirmed checklist to the manifest of an eviction, or a refusal. Changes nothing."""

import re
import secrets
from collections.abc import Callable
from pathlib import Path

import msgspec

from infra.host.docker import Container, Project, compose, docker
from infra.host.neighbour.checklist import Marks, confirmed_items
from infra.host.neighbour.inventory import Host, describe_tenant
from infra.host.neighbour.manifest import Manifest, Part
from infra.host.neighbour.tenants import Item, Tenant, tenant_key
from infra.host.neighbour.trees import lies_in, read_tree
from resources.errors import OperatorError, UsageError

_LEAVE = "Mark its line [-] to leave it behind."


def plan_eviction(
    host: Host, marks: Marks, name: str | None, *, with_images: bool, show: Callable[[str], None]
) -> Manifest:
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
        parts.append(Part(file="images.tar", path="", size_bytes=size_bytes))
    return Manifest(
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


def _ticked_name(host: Host, marks: Marks) -> str:
    ticked = [key for key, mark in marks.items() if mark]
    names = [name for name in host.tenant_names if any(key.startswith(tenant_key(name)) for key in ticked)]
    if not ticked:
        raise OperatorError("The checklist is not confirmed: no line is ticked.")
    if not names:
        raise OperatorError("The checklist is outdated, or of another host: its ticked project is not here.")
    if len(names) > 1:
        raise UsageError(f"{' and '.join(names)} have ticks. Name one with --project.")
    return names[0]


def _refuse_unmovable(project: Project, moved: list[Item], left: list[Item]) -> None:
    for item in moved:
        if item.shared_with:
            raise OperatorError(
                f"The {item.kind} {item.name} is shared with {', '.join(item.shared_with)}. {_LEAVE}"
            )
        if item.fault:
            raise OperatorError(
                f"The {item.kind} {item.name} cannot be archived: {item.fault}. Are you root? {_LEAVE}"
            )
        for staying in left:
            if item.path and staying.path and lies_in(Path(staying.path), Path(item.path)):
                raise OperatorError(
                    f"{staying.name} cannot stay behind while {item.name}, which holds it, moves."
                )
    if not project.config_files or not project.folder:
        raise OperatorError(f"The labels of {project.name} do not name its compose files.")


def _refuse_unrestartable(project: Project, running: list[Container]) -> None:
    """`down` removes every container, and `up` makes them from today's files and tags."""
    model = msgspec.json.decode(compose(project, "--profile=*", "config", "--format", "json"))  # Has secrets.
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


def _parts(moved: list[Item], managed_volumes: set[str]) -> list[Part]:
    """A path inside another travels with it, unless a link leads out of it."""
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
        Part(
            file=f"{number:02}-{re.sub(r'[^A-Za-z0-9_]+', '-', volumes.get(path, path.name))[:40]}.tar",
            path=str(path),
            volume=volumes.get(path),
            is_folder=path.is_dir(),
            size_bytes=read_tree(path).archive_bytes,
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
                        f"one can be attached again. For {mount.name}: {_LEAVE}"
                    )
    return found


def _names(tenant: Tenant, kind: str) -> list[str]:
    return [item.name for item in tenant.items if item.kind == kind]
