"""Restores an archive folder on another host and starts the project, or starts it again where it was."""

import json
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import msgspec

from infra.host.docker import Container, compose_up, create_volume, docker, list_containers, list_volumes
from infra.host.files import flush_file_system, is_vacant
from infra.host.neighbour import archives
from infra.host.neighbour.archives import ArchivePart, EvictionManifest
from resources.errors import OperatorError
from resources.files.disk import require_free_space
from resources.files.home import nearest_existing, private_folder, sha256_of, write_private

OVERRIDE_FILE = "compose.kept-volumes.json"
# Unless it is told its files, Compose loads one of the first kind, and at most one of the second.
DEFAULT_FILES = ("compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml")
DEFAULT_OVERRIDES = tuple(name.replace(".", ".override.") for name in DEFAULT_FILES)


class RestoreJournal:
    """The parts that this host has begun or finished. Only those begun here may be written over."""

    def __init__(self, home: Path, manifest: EvictionManifest) -> None:
        self._file = home / "evictions" / f"{manifest.id}.json"
        self.states: dict[str, str] = json.loads(self._file.read_text()) if self._file.exists() else {}

    def record(self, part: ArchivePart, state: Literal["begun", "done"]) -> None:
        self.states[part.file] = state
        private_folder(self._file.parent)
        write_private(self._file, json.dumps(self.states))


def verify(manifest: EvictionManifest, folder: Path, show: Callable[[str], None]) -> None:
    archives.require_gnu_tar()
    if not manifest.is_complete:
        raise OperatorError(f"The eviction into {folder} was not finished. Run it again on the old host.")
    for part in manifest.parts:
        show(f"Verifying {part.file}")
        if not (folder / part.file).is_file() or sha256_of(folder / part.file) != part.sha256:
            raise OperatorError(
                f"{folder / part.file} is missing or damaged. Copy it again; nothing was changed."
            )
        if part.path:
            archives.check_members(folder / part.file, Path(part.path), is_folder=part.is_folder)


def parts_to_restore(manifest: EvictionManifest, journal: RestoreJournal) -> list[ArchivePart]:
    """Returns the parts still to restore. It refuses to write over any data, or under a container."""
    volumes = {volume.name: volume for volume in list_volumes()}
    pending = []
    for part in manifest.parts:
        if (existing := volumes.get(part.volume or "")) and existing.folder is None:
            raise OperatorError(f"This host has another {part.title}. Nothing was changed.")
        target = existing.folder if existing else Path(part.path) if part.path and not part.volume else None
        is_taken, state = target is not None and not is_vacant(target), journal.states.get(part.file)
        if is_taken and state is None:
            raise OperatorError(
                f"{part.title} already holds data on this host. Move it aside; nothing was changed."
            )
        if state != "done" or (target and not target.exists()) or (part.volume and not existing):
            pending.append(part)
    if pending and list_containers(manifest.project.name):
        raise OperatorError(
            f"This host already has containers of {manifest.project.name}. Nothing was changed."
        )
    return pending


def restore(
    manifest: EvictionManifest,
    parts: list[ArchivePart],
    folder: Path,
    journal: RestoreJournal,
    reserve_mb: int,
    show: Callable[[str], None],
) -> None:
    folders = {
        each.name: create_volume(each.name, each.labels or {}, each.options).folder
        for each in manifest.volumes
    }
    targets = {part.file: folders.get(part.volume or "") or Path(part.path) for part in parts if part.path}
    _require_room([(targets[part.file], part.size_bytes) for part in parts if part.path], reserve_mb)
    for part in parts:
        show(f"Restoring {part.title}")
        journal.record(part, "begun")
        if part.path:
            archives.unpack(folder / part.file, targets[part.file], is_folder=part.is_folder)
            flush_file_system(targets[part.file])
        else:
            docker("image", "load", "--input", folder / part.file, timeout_seconds=None)
        journal.record(part, "done")


def require_sources(manifest: EvictionManifest) -> None:
    """Refuses to start without the data: Compose would make a missing volume anew, and empty."""
    names = {volume.name for volume in list_volumes()}
    for part in (each for each in manifest.parts if each.path):
        if not (part.volume in names if part.volume else Path(part.path).exists()):
            raise OperatorError(f"{part.title} is not on this host. Use --restore.")


def start(manifest: EvictionManifest) -> list[Container]:
    """Starts the services that ran before, with their dependencies, and returns the containers."""
    project = manifest.project
    if manifest.anonymous_volumes:
        override = private_folder(Path(project.folder)) / override_name(manifest)
        write_private(override, _anonymous_volumes_override(manifest))
        override.chmod(0o644)  # It holds no secret, and the project's owner need not be root.
        files = tuple(dict.fromkeys([*project.config_files, str(override)]))
        project = msgspec.structs.replace(project, config_files=files)
    if manifest.running_services:
        compose_up(project, manifest.running_services)
    return list_containers(project.name)


def override_name(manifest: EvictionManifest) -> str:
    """Names the file of kept volumes so that Compose loads it by itself, or else returns `OVERRIDE_FILE`."""
    folder = Path(manifest.project.folder)
    first, *others = map(Path, manifest.project.config_files)
    name = first.name.replace(".", ".override.")
    text, variables = _anonymous_volumes_override(manifest).encode(), folder / ".env"
    is_told_its_files = (
        first not in (folder / each for each in DEFAULT_FILES)
        or any(each != folder / name for each in others)
        or (variables.is_file() and b"COMPOSE_FILE" in variables.read_bytes())
    )
    has_own_override = any(
        path.exists() and (path.name != name or path.read_bytes() != text)
        for path in (folder / each for each in DEFAULT_OVERRIDES)
    )
    return OVERRIDE_FILE if is_told_its_files or has_own_override else name


def _anonymous_volumes_override(manifest: EvictionManifest) -> str:
    """Returns a Compose override that attaches the kept volumes, in place of new, empty ones."""
    names = [name for by_target in manifest.anonymous_volumes.values() for name in by_target.values()]
    services = {
        service: {
            "volumes": [
                {"type": "volume", "source": name, "target": target}
                for target, name in sorted(by_target.items())
            ]
        }
        for service, by_target in manifest.anonymous_volumes.items()
    }
    return json.dumps(
        {"services": services, "volumes": {name: {"external": True} for name in names}},
        indent=2,
        sort_keys=True,
    )


def _require_room(needs: list[tuple[Path, int]], reserve_mb: int) -> None:
    needed_by_device: Counter[int] = Counter()
    for target, size_bytes in needs:
        place = nearest_existing(target)
        needed_by_device[place.stat().st_dev] += size_bytes
        require_free_space(
            place, "the restored files need", needed_by_device[place.stat().st_dev], reserve_mb
        )
