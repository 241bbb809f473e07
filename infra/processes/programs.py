"""The programs that `tazzz up` runs together and `tazzz serve` runs one at a time."""

import socket
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from infra.dagster.instance import dagster_home
from infra.processes.children import Program
from resources.errors import UsageError
from resources.settings import Settings

API = "api"
CODE_SERVER = "dagster-code"
UI = "dagster-ui"
READ_ONLY_UI = "dagster-ui-read-only"
DAEMON = "dagster-daemon"
MONITOR = "monitor"
SEARCH_WORKER = "search"
CELERY_WORKER = "celery"
PROBE_TIMEOUT_SECONDS = 0.5
MAX_APPLICATION_NAME_BYTES = 63  # Postgres cuts a longer one.


class Listener(NamedTuple):
    name: str
    setting: str  # The start of the names of its _HOST and _PORT settings.
    host: str
    port: int


def listeners(settings: Settings) -> list[Listener]:
    found = [
        Listener(API, "TAZZZ_API", settings.api_host, settings.api_port),
        Listener(UI, "TAZZZ_UI", settings.ui_host, settings.ui_port),
    ]
    if port := settings.read_only_ui_port:
        found.append(Listener(READ_ONLY_UI, "TAZZZ_READ_ONLY_UI", settings.read_only_ui_host, port))
    return found


def services(settings: Settings, code_socket: Path) -> list[Program]:
    """Returns the long-running programs. Dagster starts after the API and runs at a lower priority."""
    # Dagster lets a `.env` in its working directory override the environment, so it works in its home.
    folder = dagster_home(settings.home)
    workspace, nice = "--workspace=workspace.yaml", settings.background_nice
    return [
        Program(
            API,
            ["-m", "infra.processes.serve_api"],
            is_serving=partial(_port_answers, settings.api_host, settings.api_port),
        ),
        Program(MONITOR, ["-m", "infra.processes.monitor"], after=[API]),
        Program(
            CODE_SERVER,
            ["-m", "infra.dagster.serve_definitions", str(code_socket)],
            after=[API],
            is_serving=partial(_socket_answers, code_socket),
            # Runs inherit it, and one that loads its code slowly delays the cards.
            nice=nice // 2,
        ),
        Program(SEARCH_WORKER, ["-m", "infra.dagster.search_worker"], after=[CODE_SERVER], nice=nice),
        *(
            Program(
                ui.name,
                [
                    "-m",
                    "infra.dagster.serve_ui",
                    ui.host,
                    str(ui.port),
                    *(["--read-only"] if ui.name == READ_ONLY_UI else []),
                ],
                after=[CODE_SERVER],
                is_serving=partial(_port_answers, ui.host, ui.port),
                working_directory=folder,
                nice=nice,
            )
            for ui in listeners(settings)
            if ui.name != API
        ),
        Program(
            DAEMON,
            # At the default level, every idle tick of every sensor writes two lines.
            ["-m", "infra.dagster.serve_daemon", "run", workspace, "--log-level=warning"],
            after=[CODE_SERVER],
            working_directory=folder,
            nice=nice,
        ),
    ]


def tasks(commands: Sequence[Sequence[str]]) -> list[Program]:
    """Returns programs that run these `tazzz` commands one after another."""
    programs: list[Program] = []
    for command in commands:
        earlier = [each.name for each in programs]
        programs.append(Program(command[0], ["-m", "infra", *command], after=earlier, is_task=True))
    return programs


def http_address(host: str, port: int) -> str:
    host = _local_host(host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def shared_code_socket(settings: Settings) -> Path:
    """Returns the code server's socket in the home, which containers share. A port would be open to all."""
    return settings.home / settings.code_socket.expanduser()


def programs_by_name(settings: Settings) -> dict[str, Program]:
    found = services(settings, shared_code_socket(settings))
    if settings.celery_broker_url:
        found.append(Program(CELERY_WORKER, ["-m", "infra.dagster.celery.worker"]))
    return {each.name.removeprefix("dagster-"): each for each in found}


def choose_program(settings: Settings, name: str) -> Program:
    known = programs_by_name(settings)
    if name in known:
        return known[name]
    switches = {CELERY_WORKER: "TAZZZ_CELERY_BROKER_URL", "ui-read-only": "TAZZZ_READ_ONLY_UI_PORT"}
    if name in switches:
        raise UsageError(f"{name} is off until {switches[name]} is set.")
    raise UsageError(f"No process is named {name}; there are {', '.join(sorted({*known, *switches}))}.")


def application_name(program: Program) -> str:
    """Returns the program's name in Postgres. It has the host, so a health check finds its own container."""
    name = f"tazzz-{program.name}@{socket.gethostname()}"
    return name.encode("ascii", "replace")[:MAX_APPLICATION_NAME_BYTES].decode()


def _local_host(host: str) -> str:
    return {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)


def _port_answers(host: str, port: int) -> bool:
    try:
        socket.create_connection((_local_host(host), port), PROBE_TIMEOUT_SECONDS).close()
    except OSError:
        return False
    return True


def _socket_answers(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(PROBE_TIMEOUT_SECONDS)
        return probe.connect_ex(str(path)) == 0
