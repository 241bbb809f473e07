"""A compose project as a system to move: its application folder and the volumes that it mounts."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from infra.host.docker import Container, DockerFailure, docker, list_containers, list_volumes
from infra.host.move.systems import keep_home_files
from infra.host.move.trees import MovedTree
from resources.errors import OperatorError, UsageError
from tazzz_assets.operations.backups.dumps import Dump, PgTools, Show, write_dump

API_SERVICE = "api"
DEFAULT_DATA_FOLDER = "/var/lib/postgresql/data"
# Docker's own 10 s would kill Postgres in the middle of its last checkpoint.
DATABASE_GRACE_SECONDS = 600
GRACE_SECONDS = 10
START_SECONDS = 180


class ComposeSystem:
    """Stops and starts containers by id, since compose would start what they depend on, writers too."""

    def __init__(self, project_name: str, application: Path | None = None) -> None:
        self._name = project_name
        self._containers = list_containers(project_name)
        project = next((each.project for each in self._containers), None)
        if project is None:
            raise UsageError(f"Docker has no container of a compose project named {project_name}.")
        databases = [each for each in self._containers if re.search(r"(^|/)postgres(:|@|$)", each.image)]
        if len(databases) != 1:
            raise OperatorError(
                f"{project_name} has {len(databases)} containers of the image postgres, not one."
            )
        self._database = databases[0]
        self._apis = [each.id for each in self._containers if each.service == API_SERVICE]
        user = self._database.environment.get("POSTGRES_USER") or "postgres"
        name = self._database.environment.get("POSTGRES_DB") or user
        self._tools = PgTools(
            launcher=("docker", "exec", "--interactive", self._database.id),
            database=("--no-password", f"--username={user}", f"--dbname={name}"),
        )
        self.root = (application or Path(project.folder)).absolute()
        self.data_folder = _data_folder(self._database)

    def trees(self, target: Path) -> list[MovedTree]:
        if not self.root.is_dir():
            raise UsageError(f"There is no application folder {self.root}; name it with --application.")
        if not self._database.is_running:
            raise OperatorError(f"{self._database.name} is not running; start the project first.")
        trees = [MovedTree(self.root.resolve(), target / "application")]
        mounted = {mount.name for each in self._containers for mount in each.mounts if mount.type == "volume"}
        for volume in list_volumes():
            if volume.name in mounted:
                if volume.folder is None or not volume.folder.is_dir():
                    raise OperatorError(
                        f"The volume {volume.name} is no folder that this user can read here."
                    )
                if not _is_within(volume.folder, trees):
                    trees.append(MovedTree(volume.folder.resolve(), target / f"volume-{volume.name}"))
        if not (_is_within(self.data_folder, trees) and (self.data_folder / "PG_VERSION").exists()):
            raise OperatorError(
                f"{self.data_folder} is no database in a volume or in the application folder."
            )
        own = {each.id for each in self._containers}
        for other in list_containers():
            if other.id not in own and any(
                _is_within(Path(each.source), trees) for each in other.mounts if each.source
            ):
                raise OperatorError(f"{other.name}, which is not of {self._name}, mounts what would move.")
        return trees

    def notes(self) -> list[str]:
        binds = {mount.source for each in self._containers for mount in each.mounts if mount.type == "bind"}
        outside = (
            each for each in sorted(binds) if not Path(each).resolve().is_relative_to(self.root.resolve())
        )
        return [f"The bind mount {each} stays where it is." for each in outside]

    def query(self, statement: str) -> str:
        options = ("--no-psqlrc", "--no-align", "--tuples-only", f"--command={statement}")
        return self._tools.run("psql", *options, *self._tools.database).strip()

    def dump(self, path: Path, show: Show) -> Dump:
        dump = write_dump(self._tools, path, show)
        for api in (each for each in self._containers if each.service == API_SERVICE):
            if (inside := api.environment.get("TAZZZ_HOME")) and (home := _on_host(api, Path(inside))):
                keep_home_files(dump, home)
        return dump

    def running(self) -> list[str]:
        # A rehearsal may take hours, and a deployment meanwhile replaces the containers.
        containers = list_containers(self._name)
        if {each.id for each in containers} != {each.id for each in self._containers}:
            raise OperatorError(f"The containers of {self._name} changed meanwhile; run the move again.")
        return [each.id for each in containers if each.is_running]

    def stop_writers(self) -> None:
        _stop([each.id for each in self._containers if each.id not in (self._database.id, *self._apis)])

    def stop_database(self) -> None:
        _stop([self._database.id], DATABASE_GRACE_SECONDS)

    @contextmanager
    def kept_stopped(self) -> Iterator[None]:
        """Stops every container, since a running one keeps the folder that it mounted."""
        _stop([each.id for each in self._containers if each.id != self._database.id])
        self.stop_database()
        yield
        if started := [each.name for each in list_containers(self._name) if each.is_running]:
            raise OperatorError(f"Somebody started {started[0]} during the move.")

    def start_database(self) -> None:
        docker("start", self._database.id)
        self._wait_for(self._database.id, lambda _: self.query("SELECT 1") == "1")

    def start_api(self, running: Sequence[str]) -> None:
        apis = [each for each in self._apis if each in running]
        self.resume(apis)
        for api in apis:
            self._wait_for(api, lambda container: container.health in (None, "healthy"))

    def resume(self, running: Sequence[str]) -> None:
        if existing := [each.id for each in self._containers if each.id in running]:
            docker("start", *existing)

    def _wait_for(self, container_id: str, is_ready: Callable[[Container], bool]) -> None:
        deadline = time.monotonic() + START_SECONDS
        while True:
            found = [each for each in list_containers(self._name) if each.id == container_id]
            if not found:
                raise DockerFailure(f"A container of {self._name} was removed during the move.")
            if found[0].state != "running" or time.monotonic() > deadline:
                raise DockerFailure(f"{found[0].name} did not start; see `docker logs {found[0].name}`.")
            with suppress(OperatorError):
                if is_ready(found[0]):
                    return
            time.sleep(0.1)


def _stop(container_ids: Sequence[str], grace_seconds: int = GRACE_SECONDS) -> None:
    if container_ids:
        docker("stop", "-t", str(grace_seconds), *container_ids, timeout_seconds=None)


def _data_folder(database: Container) -> Path:
    inside = Path(database.environment.get("PGDATA") or DEFAULT_DATA_FOLDER)
    if folder := _on_host(database, inside):
        return folder
    raise OperatorError(f"{database.name} keeps its data in the container itself, not in a volume.")


def _on_host(container: Container, inside: Path) -> Path | None:
    """Returns the host's path for a path in the container, or None if no mount holds it."""
    mounts = [each for each in container.mounts if each.source and inside.is_relative_to(each.destination)]
    if not mounts:
        return None
    mount = max(mounts, key=lambda each: len(each.destination))
    folder = next((each.folder for each in list_volumes() if each.name == mount.name), None)
    return (folder or Path(mount.source)) / inside.relative_to(mount.destination)


def _is_within(path: Path, trees: Sequence[MovedTree]) -> bool:
    return any(path.resolve().is_relative_to(tree.source) for tree in trees)
