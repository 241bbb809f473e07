"""Takes the inventory of a host. It reads no env file, and changes nothing."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import yaml

from infra.host.docker import Container, Project, Volume, list_containers, list_volumes
from infra.host.neighbour import host_names, ownership
from infra.host.neighbour.cron import CronEntry, read_cron
from infra.host.neighbour.tenants import Inventory, Item, Kind, Tenant
from infra.host.neighbour.trees import read_tree
from resources.settings import Settings

PROXY_FOLDERS = ("etc/nginx", "etc/caddy", "etc/traefik")


class Host(NamedTuple):
    settings: Settings
    containers: list[Container]
    volumes: list[Volume]
    sites: list[host_names.Site]
    cron: list[CronEntry]
    unreadable: list[str]

    def members(self, name: str) -> list[Container]:
        return [each for each in self.containers if _tenant_name(each) == name]

    @property
    def tenant_names(self) -> list[str]:
        return sorted(set(map(_tenant_name, self.containers)))


def read_host(settings: Settings, root: Path) -> Host:
    sites = list(host_names.find_sites(root / folder for folder in PROXY_FOLDERS))
    return Host(settings, list_containers(), list_volumes(), sites, *read_cron(root))


def take_inventory(host: Host, show: Callable[[str], None]) -> Inventory:
    tenants = [describe_tenant(host, name, show) for name in host.tenant_names]
    claimed = {(item.kind, item.name) for tenant in tenants for item in tenant.items}
    rest = [
        *(
            _volume_item(host, volume, [])
            for volume in host.volumes
            if ("volume", volume.name) not in claimed
        ),
        *(Item("host name", name, str(site.file)) for site in host.sites for name in site.names),
        *map(_cron_item, host.cron),
    ]
    rest = _distinct([item for item in rest if (item.kind, item.name) not in claimed])
    warnings = [f"{place} could not be read; run this as root." for place in host.unreadable]
    return Inventory([*tenants, Tenant("the rest of this host", None, None, False, rest)], warnings)


def describe_tenant(host: Host, name: str, show: Callable[[str], None]) -> Tenant:
    show(f"Measuring {name}")
    members = host.members(name)
    project, others = members[0].project, [each for each in host.containers if each not in members]
    mounts = [mount for container in members for mount in container.mounts]
    binds = sorted({Path(mount.source) for mount in mounts if mount.type == "bind"})
    mounted = {mount.name for mount in mounts}
    places = [each for each in (*binds, *_folder(project)) if not ownership.belongs_to_host(each)]
    sites = [*host_names.find_sites(places), *(site for site in host.sites if is_about(site.text, members))]
    items = [
        *(_project_items(host, project, others) if project else ()),
        *(Item("container", each.name, f"{each.image}, {each.state}") for each in members),
        *(
            _volume_item(host, volume, others)
            for volume in host.volumes
            if volume.name in mounted or (project and volume.project == project.name)
        ),
        *(_path_item(host, "bind mount", path, others) for path in binds),
        *(Item("port", port, each.name) for each in members for port in each.ports),
        *(Item("host name", *found) for each in members for found in host_names.container_names(each)),
        *(Item("host name", host_name, str(site.file)) for site in sites for host_name in site.names),
        *_shared_networks(members, others),
        *(_cron_item(entry) for entry in host.cron if is_about(entry.text, members)),
    ]
    why_ours = ownership.why_ours(members, host.settings)
    return Tenant(name, project, why_ours, why_ours is not None, _distinct(items))


def is_about(text: str, members: Sequence[Container]) -> bool:
    """Whether a cron entry or a proxy's site names the tenant, one of its paths or a port of it."""
    project = members[0].project
    words = [each.name for each in members] + ([project.name] if project else [])
    words += [mount.name for each in members for mount in each.mounts if mount.name]
    paths = [
        *_folder(project),
        *(Path(mount.source) for each in members for mount in each.mounts if mount.source),
    ]
    words += [str(path) for path in paths if not ownership.belongs_to_host(path)]
    patterns = [rf"(?<![\w-]){re.escape(word)}(?![\w-])" for word in words]
    ports = re.findall(r":(\d+)->", " ".join(port for each in members for port in each.ports))
    patterns += [rf"(?:localhost|127\.0\.0\.1|\[::1\]):{port}\b" for port in ports]
    return re.search("|".join(patterns), text) is not None


def _tenant_name(container: Container) -> str:
    return container.project.name if container.project else f"{container.name} (in no compose project)"


def _folder(project: Project | None) -> list[Path]:
    return [Path(project.folder)] if project and project.folder else []


def _project_items(host: Host, project: Project, others: list[Container]) -> Iterator[Item]:
    yield Item("project", project.name)
    for path in (*_folder(project), *map(Path, project.config_files)):
        yield _path_item(host, "project file", path, others)
    named = [Path(each) for each in project.env_files]
    for file in map(Path, project.config_files):
        with suppress(OSError, yaml.YAMLError, AttributeError, TypeError, KeyError):  # Compose will tell.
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


def _path_item(host: Host, kind: Kind, path: Path, others: list[Container], name: str = "") -> Item:
    name = name or str(path)
    if ownership.belongs_to_host(path):
        return Item(kind, name, "the host's own; it is not moved")
    shared_with = tuple(ownership.sharers(path, others, host.volumes, host.settings))
    try:
        if path.is_socket():
            return Item(kind, name, "a socket; it is not moved")
        return Item(kind, name, "", str(path), read_tree(path).size_bytes, shared_with)
    except OSError as error:
        return Item(kind, name, "", str(path), None, shared_with, f"{error.filename}: {error.strerror}")


def _volume_item(host: Host, volume: Volume, others: list[Container]) -> Item:
    if volume.folder is None:
        return Item(
            "volume", volume.name, fault=f"its data is not in a folder of this host ({volume.driver})"
        )
    return _path_item(host, "volume", volume.folder, others, volume.name)


def _shared_networks(members: list[Container], others: list[Container]) -> Iterator[Item]:
    for network in sorted({name for each in members for name in each.networks} - {"bridge", "host", "none"}):
        if names := [each.name for each in others if network in each.networks]:
            yield Item("network", network, f"also used by {', '.join(names)}, which may depend on this one")


def _cron_item(entry: CronEntry) -> Item:
    return Item("cron", f"{entry.file}: {entry.schedule} {entry.program}")


def _distinct(items: list[Item]) -> list[Item]:
    return list({(item.kind, item.name): item for item in items}.values())
