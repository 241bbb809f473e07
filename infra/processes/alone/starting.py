"""Preparing what `up` would have prepared for one program, then becoming that program."""

import os
import sys
import time
from collections.abc import Callable
from typing import NoReturn

from infra.dagster.celery import require_extra
from infra.dagster.instance import create_schema, dagster_environment, write_dagster_home, write_instance
from infra.database import prepare_database
from infra.processes.alone.choice import application_name, code_socket, programs_by_name
from infra.processes.supervisor import programs
from infra.processes.supervisor.children import Program
from infra.processes.supervisor.console import say
from resources.db.connections import connect, database_url
from resources.errors import OperatorError, UsageError
from resources.files.home import private_folder, try_lock
from resources.settings import Settings
from resources.system import bind_error
from tazzz_assets.cards.store.versions import activate_builder
from tazzz_assets.operations.analysts.grants import refresh_grants

WITHOUT_DAGSTER = (programs.API, programs.MONITOR)
CODE_CLIENTS = (programs.UI, programs.READ_ONLY_UI, programs.DAEMON)
ONE_A_HOME = (programs.CODE_SERVER, programs.DAEMON)
MAX_SOCKET_PATH_BYTES = 103
CODE_SERVER_WAIT_SECONDS = 60


def become(settings: Settings, program: Program, on_start: Callable[[], None]) -> NoReturn:
    """The program takes over this process, so signals reach it, and its exit status is the command's."""
    private_folder(settings.home)
    _require_free_port(settings, program)
    uses_socket = program.name in (programs.CODE_SERVER, *CODE_CLIENTS)
    locks = _claim_home(settings, program) if uses_socket else []
    url = _prepare_database(settings)
    os.environ.update(TAZZZ_HOME=str(settings.home), TAZZZ_DATABASE_URL=url)
    if program.name not in WITHOUT_DAGSTER:
        require_extra(settings)
        if uses_socket:
            write_dagster_home(settings.home, code_socket(settings))
        else:  # It may run beside an `up`, whose workspace must stay.
            write_instance(settings.home)
        os.environ.update(dagster_environment(settings.home, url))
        _prepare_dagster(settings, url, program)
    os.environ["PGAPPNAME"] = application_name(program)
    on_start()
    sys.stdout.flush()
    for descriptor in locks:
        os.set_inheritable(descriptor, True)
    if program.working_directory:
        os.chdir(program.working_directory)
    os.dup2(2, 1)  # All that follows is a log.
    os.execv(sys.executable, [sys.executable, "-P", "-u", *program.python_arguments])


def _require_free_port(settings: Settings, program: Program) -> None:
    for name, setting, host, port in programs.listeners(settings):
        if name == program.name and (error := bind_error(host, port)):
            raise OperatorError(
                f"Cannot listen on {host}:{port} ({error.strerror}); check {setting}_HOST and {setting}_PORT."
            )


def _claim_home(settings: Settings, program: Program) -> list[int]:
    """Returns locked descriptors. `up` locks the same folder, for itself alone."""
    socket = code_socket(settings)
    if len(os.fsencode(socket)) > MAX_SOCKET_PATH_BYTES:
        raise UsageError(f"{socket} is too long for a socket; set TAZZZ_CODE_SOCKET to a shorter path.")
    private_folder(socket.parent)
    run_folder = private_folder(settings.home / "run")
    locks = [os.open(run_folder, os.O_RDONLY)]
    if not try_lock(locks[0], shared=True):
        raise OperatorError(f"`tazzz up` is running on {settings.home}, with its own {program.name}.")
    if program.name in ONE_A_HOME:
        locks.append(os.open(run_folder / f"{program.name}.lock", os.O_RDONLY | os.O_CREAT, 0o600))
        if not try_lock(locks[1]):
            raise OperatorError(f"{program.name} is already running on {settings.home}.")
    return locks


def _prepare_database(settings: Settings) -> str:
    url = database_url(settings)
    with connect(url) as conn:
        # `host move` starts the API on a database that does not take writes yet.
        if conn.info.parameter_status("in_hot_standby") == "on":
            return url
    return prepare_database(settings)


def _prepare_dagster(settings: Settings, url: str, program: Program) -> None:
    with connect(url) as conn:
        with conn.transaction():
            conn.execute("SELECT pg_advisory_xact_lock(hashtextextended('create Dagster schema', 0))")
            create_schema(conn)
        # Only the drain's own release: a restart of some older worker must not switch the builder back.
        if program.name == programs.CODE_SERVER:
            activate_builder(conn)
            refresh_grants(conn)
    if program.name in CODE_CLIENTS and not _wait_for_code_server(settings):
        from infra.dagster.serve_definitions import prepare_storage  # Slow, and else the code server's work.

        say("Starting without the code server; no job can run until it is there.")
        with connect(url) as conn:
            prepare_storage(conn)


def _wait_for_code_server(settings: Settings) -> bool:
    code_server = programs_by_name(settings)["code"]
    deadline = time.monotonic() + CODE_SERVER_WAIT_SECONDS
    if not code_server.is_serving():
        say(f"Waiting up to {CODE_SERVER_WAIT_SECONDS} s for `tazzz serve code`…")
    while not (is_serving := code_server.is_serving()) and time.monotonic() < deadline:
        time.sleep(0.2)
    return is_serving
