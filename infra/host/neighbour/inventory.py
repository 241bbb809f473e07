"""Takes the inventory of a host. It reads no env file, and changes nothing."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import yaml

from infra.host.docker import ComposeProject, Container, Volume, list_containers, list_volumes
from infra.host.files import scan_tree
from infra.host.neighbour.host_config import CronEntry, ProxySite, container_names, find_sites, read_cron
from infra.host.neighbour.tenants import (
    Inventory,
    InventoryItem,
    ItemKind,
    Tenant,
    belongs_to_host,
    sharers,
    why_ours,
)
from resources.settings import Settings

PROXY_FOLDERS = ("etc/nginx", "etc/caddy", "etc/traefik")


class HostSnapshot(NamedTuple):
    """What Docker, the proxies and cron held when the host was read."""

    settings: Settings
    containers: list[Container]
    volumes: list[Volume]
    sites: list[ProxySite]
    cron: list[CronEntry]
    unreadable: list[str]

    def members(self, name: str) -> list[Container]:
        return [each for each in self.containers if _tenant_name(each) == name]

    @property
    def tenant_names(self) -> list[str]:
        return sorted(set(map(_tenant_name, self.containers)))


def read_host(settings: Settings, root: Path) -> HostSnapshot:
    sites = list(find_sites(root / folder for folder in PROXY_FOLDERS))
    return HostSnapshot(settings, list_containers(), list_volumes(), sites, *read_cron(root))


def take_inventory(host: HostSnapshot, show: Callable[[str], None]) -> Inventory:
    tenants = [describe_tenant(host, name, show) for name in host.tenant_names]
    claimed = {(item.kind, item.name) for tenant in tenants for item in tenant.items}
    unclaimed = [
        *(
            _volume_item(host, volume, [])
            for volume in host.volumes
            if ("volume", volume.name) not in claimed
        ),
        *(InventoryItem("host name", name, str(site.file)) for site in host.sites for name in site.names),
        *map(_cron_item, host.cron),
    ]
    unclaimed = _distinct([item for item in unclaimed if (item.kind, item.name) not in claimed])
    warnings = [f"{place} could not be read; run this as root." for place in host.unreadable]
    return Inventory([*tenants, Tenant("the rest of this host", None, None, False, unclaimed)], warnings)


def describe_tenant(host: HostSnapshot, name: str, show: Callable[[str], None]) -> Tenant:
    show(f"Measuring {name}")
    members = host.members(name)
    project, others = members[0].project, [each for each in host.containers if each not in members]
    mounts = [mount for container in members for mount in container.mounts]
    binds = sorted({Path(mount.source) for mount in mounts if mount.type == "bind"})
    mounted = {mount.name for mount in mounts}
    places = [each for each in (*binds, *_folder(project)) if not belongs_to_host(each)]
    sites = [*find_sites(places), *(site for site in host.sites if mentions_tenant(site.text, members))]
    items = [
        *(_project_items(host, project, others) if project else ()),
        *(InventoryItem("container", each.name, f"{each.image}, {each.state}") for each in members),
        *(
            _volume_item(host, volume, others)
            for volume in host.volumes
            if volume.name in mounted or (project and volume.project == project.name)
        ),
        *(_path_item(host, "bind mount", path, others) for path in binds),
        *(InventoryItem("port", port, each.name) for each in members for port in each.ports),
        *(InventoryItem("host name", *found) for each in members for found in container_names(each)),
        *(
            InventoryItem("host name", host_name, str(site.file))
            for site in sites
            for host_name in site.names
        ),
        *_shared_networks(members, others),
        *(_cron_item(entry) for entry in host.cron if mentions_tenant(entry.text, members)),
    ]
    reason = why_ours(members, host.settings)
    return Tenant(name, project, reason, reason is not None, _distinct(items))


def mentions_tenant(text: str, members: Sequence[Container]) -> bool:
    """Returns whether a cron entry or a proxy's site names the tenant, or a path or port of it."""
    project = members[0].project
    words = [each.name for each in members] + ([project.name] if project else [])
    words += [mount.name for each in members for mount in each.mounts if mount.name]
    paths = [
        *_folder(project),
        *(Path(mount.source) for each in members for mount in each.mounts if mount.source),
    ]
    words += [str(path) for path in paths if not belongs_to_host(path)]
    patterns = [rf"(?<![\w-]){re.escape(word)}(?![\w-])" for word in words]
    ports = re.findall(r":(\d+)->", " ".join(port for each in members for port in each.ports))
    patterns += [rf"(?:localhost|127\.0\.0\.1|\[::1\]):{port}\b" for port in ports]
    return re.search("|".join(patterns), text) is not None


def _tenant_name(container: Container) -> str:
    return container.project.name if container.project else f"{container.name} (in no compose project)"


def _folder(project: ComposeProject | None) -> list[Path]:
    return [Path(project.folder)] if project and project.folder else []


def _project_items(
    host: HostSnapshot, project: ComposeProject, others: list[Container]
) -> Iterator[InventoryItem]:
    yield InventoryItem("project", project.name)
    for path in (*_folder(project), *map(Path, project.config_files)):
        yield _path_item(host, "project file", path, others)
    named = [Path(each) for each in project.env_files]
    for file in map(Path, project.config_files):
        with suppress(OSError, yaml.YAMLError, AttributeError, TypeError, KeyError):  # Compose reports it.
            for service in yaml.load(file.read_bytes(), yaml.BaseLoader).get("services", {}).values():
                given = service.get("env_file", [])
                for each in given if isinstance(given, list) else [given]:
                    named.append(Path(project.folder, each if isinstance(each, str) else each["path"]))
    for folder in _folder(project):
        named += [*folder.glob(".env*"), *folder.glob("*.env")]
    for path in sorted({each.resolve() for each in named}):
        with suppress(PermissionError):
            if not path.is_file():
                continue
        yield _path_item(host, "env file", path, others)


def _path_item(
    host: HostSnapshot, kind: ItemKind, path: Path, others: list[Container], name: str = ""
) -> InventoryItem:
    name = name or str(path)
    if belongs_to_host(path):
        return InventoryItem(kind, name, "the host's own; it is not moved")
    shared_with = tuple(sharers(path, others, host.volumes, host.settings))
    try:
        if path.is_socket():
            return InventoryItem(kind, name, "a socket; it is not moved")
        return InventoryItem(kind, name, "", str(path), scan_tree(path).size_bytes, shared_with)
    except OSError as error:
        return InventoryItem(
            kind, name, "", str(path), None, shared_with, f"{error.filename}: {error.strerror}"
        )


def _volume_item(host: HostSnapshot, volume: Volume, others: list[Container]) -> InventoryItem:
    if volume.folder is None:
        return InventoryItem(
            "volume", volume.name, fault=f"its data is not in a folder of this host ({volume.driver})"
        )
    return _path_item(host, "volume", volume.folder, others, volume.name)


def _shared_networks(members: list[Container], others: list[Container]) -> Iterator[InventoryItem]:
    for network in sorted({name for each in members for name in each.networks} - {"bridge", "host", "none"}):
        if names := [each.name for each in others if network in each.networks]:
            yield InventoryItem(
                "network", network, f"also used by {', '.join(names)}, which may depend on this one"
            )


def _cron_item(entry: CronEntry) -> InventoryItem:
    return InventoryItem("cron", f"{entry.file}: {entry.schedule} {entry.program}")


def _distinct(items: list[InventoryItem]) -> list[InventoryItem]:
    return list({(item.kind, item.name): item for item in items}.values())
