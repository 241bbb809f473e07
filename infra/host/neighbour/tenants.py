"""The inventory's records, and the rules for what is ours, the host's own, or shared between tenants.

No record holds an environment's values or a cron command.
"""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from infra.host.docker import ComposeProject, Container, Volume
from infra.host.files import lies_in, overlap
from resources.db.connections import connection_parameters
from resources.settings import Settings

ItemKind = Literal[
    "project",
    "container",
    "volume",
    "bind mount",
    "project file",
    "env file",
    "port",
    "host name",
    "network",
    "cron",
]
APPLICATION_FOLDER = Path(__file__).parents[3]
_HOST_TREES = ("/proc", "/sys", "/dev", "/run", "/var/run", "/lib", "/usr/share", "/etc/ssl/certs")
_HOST_PATHS = (
    *("/", "/etc", "/tmp", "/usr", "/var", "/var/log", "/var/lib/docker", "/var/lib/docker/containers"),
    *("/etc/localtime", "/etc/timezone", "/etc/passwd", "/etc/group", "/etc/hosts", "/etc/resolv.conf"),
    *("/etc/machine-id", "/usr/bin/docker"),
)


class InventoryItem(Struct, frozen=True, omit_defaults=True):
    kind: ItemKind
    name: str
    detail: str = ""
    path: str | None = None  # This is set if an eviction would archive the item.
    size_bytes: int | None = None
    shared_with: tuple[str, ...] = ()
    fault: str | None = None  # This says why its data cannot be archived.


class Tenant(Struct, frozen=True):
    """A compose project, a container outside any, or the rest of the host."""

    name: str
    project: ComposeProject | None
    why_ours: str | None
    is_ours: bool
    items: list[InventoryItem]

    @property
    def key(self) -> str:
        return tenant_key(self.name)

    def item_key(self, item: InventoryItem) -> str:
        """Returns the key of the item's checklist line. It leaves out sizes and states, which change."""
        return self.key + _digest(f"{item.kind} {item.name} {item.path}")


class Inventory(Struct, frozen=True):
    tenants: list[Tenant]
    warnings: list[str]


def tenant_key(name: str) -> str:
    """Returns the first half of the key of each of the tenant's checklist lines."""
    return _digest(name)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:6]


def belongs_to_host(path: Path) -> bool:
    """Returns whether every host has its own such path, which is therefore never archived."""
    return str(path) in _HOST_PATHS or any(map(path.is_relative_to, _HOST_TREES))


def why_ours(containers: Sequence[Container], settings: Settings) -> str | None:
    """Returns the reason why the containers count as this product's, or None if they do not."""
    own_names = {name.strip().lower() for name in settings.own_compose_projects.split(",")}
    database = connection_parameters(settings.database_url or "")
    is_local = settings.database_url and database.get("host", "") in ("localhost", "127.0.0.1", "::1")
    for container in containers:
        project = container.project
        if project and project.name in own_names:
            return "it is named in TAZZZ_OWN_COMPOSE_PROJECTS"
        if project and project.folder and lies_in(Path(project.folder), APPLICATION_FOLDER):
            return "it is started from our application folder"
        if any(name.startswith("TAZZZ_") for name in container.environment):
            return f"{container.name} runs tazzz"
        if is_local and any(f":{database.get('port', 5432)}->" in port for port in container.ports):
            return f"{container.name} publishes the port of our database"
    return None


def _used_paths(container: Container, volumes: Sequence[Volume]) -> Iterator[Path]:
    folders = {volume.name: volume.folder for volume in volumes}
    for mount in container.mounts:
        path = Path(mount.source) if mount.type == "bind" else folders.get(mount.name)
        if path and not belongs_to_host(path):
            yield path


def sharers(
    path: Path, others: Sequence[Container], volumes: Sequence[Volume], settings: Settings
) -> list[str]:
    """Returns the names of our own folders and of the other containers that overlap the path."""
    ours = {
        "our home": settings.home,
        "our application folder": APPLICATION_FOLDER,
        "our database": settings.database_volume,
        "our backups": settings.home / settings.backup_folder,
    }
    names = [name for name, own_path in ours.items() if own_path and overlap(path, own_path)]
    for other in others:
        folder = [Path(other.project.folder)] if other.project and other.project.folder else []
        if any(overlap(path, used) for used in _used_paths(other, volumes)) or any(
            lies_in(each, path) for each in folder
        ):
            names.append(other.name)
    return names
