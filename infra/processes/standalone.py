"""`tazzz serve`: prepares the home and the database for one program, then executes it."""

import os
import sys
import time
from collections.abc import Callable
from typing import NoReturn

from infra.dagster.instance import (
    create_schema,
    dagster_environment,
    require_celery_extra,
    write_dagster_home,
    write_instance,
)
from infra.database import activate_release, is_standby, prepare_connected
from infra.processes import programs
from infra.processes.children import Program, print_notice
from infra.processes.locks import lock_home_shared, require_free_port
from resources.db.connections import connect, database_url
from resources.files.home import private_folder
from resources.settings import Settings

WITHOUT_DAGSTER = (programs.API, programs.MONITOR)
CODE_CLIENTS = (programs.UI, programs.READ_ONLY_UI, programs.DAEMON)
CODE_SERVER_WAIT_SECONDS = 60


def exec_program(settings: Settings, program: Program, on_start: Callable[[], None]) -> NoReturn:
    """Replaces this process by the program, so signals reach it and its exit status is the command's."""
    private_folder(settings.home)
    for listener in programs.listeners(settings):
        if listener.name == program.name:
            require_free_port(listener)
    uses_socket = program.name in (programs.CODE_SERVER, *CODE_CLIENTS)
    locks = lock_home_shared(settings, program) if uses_socket else []
    url = _prepare_database(settings)
    os.environ.update(TAZZZ_HOME=str(settings.home), TAZZZ_DATABASE_URL=url)
    if program.name not in WITHOUT_DAGSTER:
        require_celery_extra(settings)
        if uses_socket:
            write_dagster_home(settings.home, programs.shared_code_socket(settings))
        else:  # It may run beside an `up`, whose workspace must stay.
            write_instance(settings.home)
        os.environ.update(dagster_environment(settings.home, url))
        _prepare_dagster(settings, url, program)
    os.environ["PGAPPNAME"] = programs.application_name(program)
    on_start()
    sys.stdout.flush()
    for descriptor in locks:
        os.set_inheritable(descriptor, True)
    if program.working_directory:
        os.chdir(program.working_directory)
    os.dup2(2, 1)  # All that follows is a log.
    os.execv(sys.executable, program.command)


def _prepare_database(settings: Settings) -> str:
    url = database_url(settings)
    with connect(url) as conn:
        # `host move` starts the API on a database that does not take writes yet.
        if not is_standby(conn):
            prepare_connected(conn, settings)
    return url


def _prepare_dagster(settings: Settings, url: str, program: Program) -> None:
    with connect(url) as conn:
        with conn.transaction():
            conn.execute("SELECT pg_advisory_xact_lock(hashtextextended('create Dagster schema', 0))")
            create_schema(conn)
        # The code server runs the drain. A restart of any other, older worker must not switch the builder.
        if program.name == programs.CODE_SERVER:
            activate_release(conn)
    if program.name in CODE_CLIENTS and not _wait_for_code_server(settings):
        from infra.dagster.serve_definitions import prepare_storage  # It is slow to load.

        print_notice("Starting without the code server; no job can run until it is there.")
        with connect(url) as conn:
            prepare_storage(conn)


def _wait_for_code_server(settings: Settings) -> bool:
    code_server = programs.programs_by_name(settings)["code"]
    deadline = time.monotonic() + CODE_SERVER_WAIT_SECONDS
    if not code_server.is_serving():
        print_notice(f"Waiting up to {CODE_SERVER_WAIT_SECONDS} s for `tazzz serve code`…")
    while not (is_serving := code_server.is_serving()) and time.monotonic() < deadline:
        time.sleep(0.2)
    return is_serving
