"""Which programs can run alone, and how they find each other."""

import socket
from pathlib import Path

from infra.processes.supervisor import programs
from infra.processes.supervisor.children import Program
from resources.errors import UsageError
from resources.settings import Settings

CELERY_WORKER = "celery"
MAX_APPLICATION_NAME_BYTES = 63  # Postgres cuts a longer one.


def code_socket(settings: Settings) -> Path:
    """In the home, which containers share; a port would let all that reaches it run code."""
    return settings.home / settings.code_socket.expanduser()


def programs_by_name(settings: Settings) -> dict[str, Program]:
    found = programs.services(settings, code_socket(settings))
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
    """With the host, so that a health check can tell its own container's connections."""
    name = f"tazzz-{program.name}@{socket.gethostname()}"
    return name.encode("ascii", "replace")[:MAX_APPLICATION_NAME_BYTES].decode()
