"""What `up` runs, and in which order."""

import socket
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from infra.connection_budget import UI_POOL_OVERFLOW
from infra.dagster_instance import dagster_home
from infra.supervisor.children import Program
from resources.settings import Settings

API = "api"
CODE_SERVER = "dagster-code"
UI = "dagster-ui"
DAEMON = "dagster-daemon"
MONITOR = "monitor"
PROBE_TIMEOUT_SECONDS = 0.5


def services(settings: Settings, code_socket: Path) -> list[Program]:
    """Dagster waits for the API, so that its slow start does not delay the first card."""
    # Dagster lets a `.env` in its working directory override the environment, so it works in its home.
    folder = dagster_home(settings.home)
    workspace = "--workspace=workspace.yaml"
    return [
        Program(
            API,
            ["-m", "infra.serve_api"],
            is_serving=partial(_port_answers, settings.api_host, settings.api_port),
        ),
        Program(MONITOR, ["-m", "infra.monitor"], after=[API]),
        Program(
            CODE_SERVER,
            ["-m", "infra.serve_definitions", str(code_socket)],
            after=[API],
            is_serving=partial(_socket_answers, code_socket),
        ),
        Program(
            UI,
            [
                "-m",
                "dagster_webserver",
                workspace,
                f"--host={settings.ui_host}",
                f"--port={settings.ui_port}",
                f"--db-pool-max-overflow={UI_POOL_OVERFLOW}",
            ],
            after=[CODE_SERVER],
            is_serving=partial(_port_answers, settings.ui_host, settings.ui_port),
            working_directory=folder,
        ),
        Program(
            DAEMON,
            # At the default level, every idle tick of every sensor writes two lines.
            ["-m", "dagster._daemon", "run", workspace, "--log-level=warning"],
            after=[CODE_SERVER],
            working_directory=folder,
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
