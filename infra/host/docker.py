"""The Docker CLI, as far as the host tools need it. Nothing here can remove a volume."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from resources.errors import OperatorError

COMPOSE_LABEL = "com.docker.compose."
QUERY_SECONDS = 120
# Docker's own 10 s would kill a database in the middle of its last checkpoint.
DOWN_GRACE_SECONDS = 120


class DockerFailure(OperatorError):
    """The CLI is missing, cannot reach its engine, or refused."""


class Mount(Struct, frozen=True, rename="pascal"):
    type: str  # volume, bind or tmpfs
    destination: str
    source: str = ""
    name: str = ""


class Volume(Struct, frozen=True, rename="pascal"):
    name: str
    driver: str
    mountpoint: str
    labels: dict[str, str] | None = None
    options: dict[str, str] | None = None

    @property
    def project(self) -> str | None:
        return (self.labels or {}).get(COMPOSE_LABEL + "project")

    @property
    def folder(self) -> Path | None:
        """The folder with its files while no container runs, or None for a network or plugin volume."""
        options = self.options or {}
        if self.driver == "local" and "bind" in options.get("o", "").split(",") and "device" in options:
            return Path(options["device"])
        return Path(self.mountpoint) if self.driver == "local" and not options else None


class ComposeProject(Struct, frozen=True):
    """What `docker compose` must be told. It is read from containers, so it is unknown after `down`."""

    name: str
    folder: str
    config_files: tuple[str, ...]
    env_files: tuple[str, ...] = ()


class Container(Struct, frozen=True):
    id: str
    name: str
    image: str
    image_id: str
    state: str  # created, running, paused, restarting, exited…
    health: str | None  # starting, healthy or unhealthy; None without a health check
    labels: dict[str, str]
    environment: dict[str, str]  # This holds secrets: never print or store it.
    mounts: list[Mount]
    ports: list[str]  # These are the published ones, such as 0.0.0.0:8080->80/tcp.
    networks: list[str]

    def __repr__(self) -> str:
        return f"Container({self.name!r}, {self.state})"

    @property
    def is_running(self) -> bool:
        return self.state in ("running", "paused", "restarting")

    @property
    def service(self) -> str:
        return self.labels.get(COMPOSE_LABEL + "service", "")

    @property
    def project(self) -> ComposeProject | None:
        def label(name: str) -> str:
            return self.labels.get(f"{COMPOSE_LABEL}project{name}", "")

        def paths(name: str) -> tuple[str, ...]:  # Compose 1 wrote them relative to the folder.
            return tuple(str(Path(label(".working_dir"), each)) for each in label(name).split(",") if each)

        if not label(""):
            return None
        return ComposeProject(
            label(""), label(".working_dir"), paths(".config_files"), paths(".environment_file")
        )


def docker(*arguments: str | Path, timeout_seconds: float | None = QUERY_SECONDS) -> str:
    command = ["docker", *map(str, arguments)]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout_seconds)
    except FileNotFoundError:
        raise DockerFailure("There is no `docker` on PATH.") from None
    except OSError as error:
        raise DockerFailure(f"Cannot run `docker`: {error.strerror}.") from None
    except subprocess.TimeoutExpired:
        raise DockerFailure(f"`docker {command[1]}` gave no answer in {timeout_seconds} s.") from None
    if done.returncode:
        last_lines = done.stderr.decode(errors="replace").strip().splitlines()[-3:]
        raise DockerFailure(f"`docker {command[1]}` failed: {' '.join(last_lines)}")
    return done.stdout.decode(errors="replace")


def list_containers(project_name: str | None = None) -> list[Container]:
    """Returns the containers, stopped ones too. It uses `inspect`, as `compose ps` varies by version."""
    only = ("--filter", f"label={COMPOSE_LABEL}project={project_name}") if project_name else ()
    ids = docker("ps", "--all", "--quiet", "--no-trunc", *only).split()
    inspected = msgspec.json.decode(docker("container", "inspect", *ids)) if ids else []
    return sorted(map(_read_container, inspected), key=lambda container: container.name)


def list_volumes() -> list[Volume]:
    names = sorted(docker("volume", "ls", "--quiet").split())
    return msgspec.json.decode(docker("volume", "inspect", *names), type=list[Volume]) if names else []


def create_volume(name: str, labels: Mapping[str, str], options: Mapping[str, str] | None = None) -> Volume:
    """Creates a volume, or returns the one of that name as it is."""
    flags = [f"--label={key}={value}" for key, value in labels.items()]
    flags += [f"--opt={key}={value}" for key, value in (options or {}).items()]
    docker("volume", "create", *flags, "--", name)
    return msgspec.json.decode(docker("volume", "inspect", "--", name), type=list[Volume])[0]


def compose(project: ComposeProject, *arguments: str) -> str:
    flags = ["--project-name", project.name, "--project-directory", project.folder]
    flags += [part for file in project.config_files for part in ("--file", file)]
    flags += [part for file in project.env_files for part in ("--env-file", file)]
    return docker("compose", *flags, *arguments, timeout_seconds=None)


def compose_down(project: ComposeProject) -> None:
    """Removes the containers of every profile, and the networks. Volumes stay."""
    compose(project, "--profile=*", "down", "--remove-orphans", "--timeout", str(DOWN_GRACE_SECONDS))


def compose_up(project: ComposeProject, services: Sequence[str] = ()) -> None:
    compose(project, "up", "--detach", *services)


def _read_container(inspected: dict[str, Any]) -> Container:
    config, state = inspected["Config"], inspected["State"]
    bindings = inspected["HostConfig"].get("PortBindings") or {}
    return Container(
        id=inspected["Id"],
        name=inspected["Name"].lstrip("/"),
        image=config["Image"],
        image_id=inspected["Image"],
        state=state["Status"],
        health=(state.get("Health") or {}).get("Status"),
        labels=config.get("Labels") or {},
        environment=dict(each.partition("=")[::2] for each in config.get("Env") or ()),
        mounts=msgspec.convert(inspected.get("Mounts") or [], list[Mount]),
        ports=sorted(
            f"{each.get('HostIp') or '*'}:{each.get('HostPort') or 'any'}->{port}"
            for port, published in bindings.items()
            for each in published or ()
        ),
        networks=sorted(inspected["NetworkSettings"].get("Networks") or {}),
    )
