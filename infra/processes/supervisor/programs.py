"""What `up` runs, and in which order."""

import socket
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from infra.dagster.instance import dagster_home
from infra.processes.supervisor.children import Program
from resources.settings import Settings

API = "api"
CODE_SERVER = "dagster-code"
UI = "dagster-ui"
READ_ONLY_UI = "dagster-ui-read-only"
DAEMON = "dagster-daemon"
MONITOR = "monitor"
SEARCH_WORKER = "search"
PROBE_TIMEOUT_SECONDS = 0.5
LAUNCH = ("-m", "infra.processes.launch")


class Listener(NamedTuple):
    name: str
    setting: str  # With _HOST or _PORT.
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
    """Dagster waits for the API and runs below it, so that it delays neither the first card nor any other."""
    # Dagster lets a `.env` in its working directory override the environment, so it works in its home.
    folder = dagster_home(settings.home)
    workspace, nice = "--workspace=workspace.yaml", settings.background_nice
    return [
        Program(
            API,
            [*LAUNCH, "infra.processes.serve_api"],
            is_serving=partial(_port_answers, settings.api_host, settings.api_port),
        ),
        Program(MONITOR, [*LAUNCH, "infra.processes.monitor"], after=[API]),
        Program(
            CODE_SERVER,
            [*LAUNCH, "infra.dagster.serve_definitions", str(code_socket)],
            after=[API],
            is_serving=partial(_socket_answers, code_socket),
            # Runs inherit it, and one that loads its code slowly delays the cards.
            nice=nice // 2,
        ),
        Program(SEARCH_WORKER, [*LAUNCH, "infra.dagster.search_worker"], after=[CODE_SERVER], nice=nice),
        *(
            Program(
                ui.name,
                [
                    *LAUNCH,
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
            [*LAUNCH, "infra.dagster.serve_daemon", "run", workspace, "--log-level=warning"],
            after=[CODE_SERVER],
            working_directory=folder,
            nice=nice,
        ),
    ]


def tasks(commands: Sequence[Sequence[str]]) -> list[Program]:
    """`tazzz` commands, to run one after another."""
    programs: list[Program] = []
    for command in commands:
        earlier = [each.name for each in programs]
        programs.append(Program(command[0], ["-m", "infra", *command], after=earlier, is_task=True))
    return programs


def http_address(host: str, port: int) -> str:
    host = _local_host(host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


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
