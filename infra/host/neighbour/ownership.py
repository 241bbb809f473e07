"""What is ours, and what a project shares with us or with anyone else."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from infra.host.docker import Container, Volume
from infra.host.neighbour.trees import lies_in, overlap
from resources.db.connections import connection_parameters
from resources.settings import Settings

APPLICATION_FOLDER = Path(__file__).parents[3]
_HOST_TREES = ("/proc", "/sys", "/dev", "/run", "/var/run", "/lib", "/usr/share", "/etc/ssl/certs")
_HOST_PATHS = (
    *("/", "/etc", "/tmp", "/usr", "/var", "/var/log", "/var/lib/docker", "/var/lib/docker/containers"),
    *("/etc/localtime", "/etc/timezone", "/etc/passwd", "/etc/group", "/etc/hosts", "/etc/resolv.conf"),
    *("/etc/machine-id", "/usr/bin/docker"),
)


def belongs_to_host(path: Path) -> bool:
    """Every host has its own, so it is never archived."""
    return str(path) in _HOST_PATHS or any(map(path.is_relative_to, _HOST_TREES))


def why_ours(containers: Sequence[Container], settings: Settings) -> str | None:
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


def used_paths(container: Container, volumes: Sequence[Volume]) -> Iterator[Path]:
    folders = {volume.name: volume.folder for volume in volumes}
    for mount in container.mounts:
        path = Path(mount.source) if mount.type == "bind" else folders.get(mount.name)
        if path and not belongs_to_host(path):
            yield path


def sharers(
    path: Path, others: Sequence[Container], volumes: Sequence[Volume], settings: Settings
) -> list[str]:
    ours = {
        "our home": settings.home,
        "our application folder": APPLICATION_FOLDER,
        "our database": settings.database_volume,
        "our backups": settings.home / settings.backup_folder,
    }
    names = [name for name, own_path in ours.items() if own_path and overlap(path, own_path)]
    for other in others:
        folder = [Path(other.project.folder)] if other.project and other.project.folder else []
        if any(overlap(path, used) for used in used_paths(other, volumes)) or any(
            lies_in(each, path) for each in folder
        ):
            names.append(other.name)
    return names
