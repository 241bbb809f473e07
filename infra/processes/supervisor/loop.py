"""The life of `tazzz up`, from claiming the home to stopping the database."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from infra.dagster.instance import create_schema, dagster_environment, write_dagster_home
from infra.database import prepare_database
from infra.processes.supervisor import programs
from infra.processes.supervisor.children import Children, Program
from infra.processes.supervisor.claims import claimed_home, code_socket, require_free_ports
from infra.processes.supervisor.console import say
from infra.processes.supervisor.database import EmbeddedDatabase, GivenDatabase
from infra.processes.supervisor.moving import MoveFollower, require_no_move
from infra.processes.supervisor.signals import StopSignal
from resources.db.connections import Connection, connect
from resources.errors import OperatorError
from resources.files.home import private_folder, trim_log
from resources.settings import Settings
from tazzz_assets.cards.store.versions import activate_builder
from tazzz_assets.operations.analysts.grants import refresh_grants

TICK_SECONDS = 0.1
# While everything runs, and there is only a death or a signal to notice.
IDLE_TICK_SECONDS = 0.3
TRIM_SECONDS = 5


class Extras(NamedTuple):
    """What a caller adds to the usual programs."""

    programs: Sequence[Program] = ()
    prepare: Callable[[Connection], None] = lambda conn: None  # Runs before any program starts.
    environment: Mapping[str, str] = {}  # For every program.


def supervise(
    settings: Settings,
    loads: Sequence[Sequence[str]],
    on_serving: Callable[[], None],
    extras: Extras | None = None,
) -> None:
    """Runs until a signal. `loads` are `tazzz` commands; `on_serving` is called when API and UI listen."""
    stop, extras = StopSignal(), extras or Extras()
    with suppress(KeyboardInterrupt), ExitStack() as cleanup:
        require_no_move(settings.home)
        run_folder = cleanup.enter_context(claimed_home(settings.home))
        given_url = settings.database_url
        database = GivenDatabase(given_url) if given_url else EmbeddedDatabase(settings, run_folder)
        cleanup.callback(database.stop)
        require_free_ports(settings)
        moves = MoveFollower(settings, database, cleanup) if isinstance(database, EmbeddedDatabase) else None
        try:
            if moves:
                moves.settle()
            database.start()
        except OperatorError:
            # Ctrl-C reaches initdb too, and its failure is then no news.
            if not stop.has_come:
                raise
        with stop.interrupting():
            _prepare(settings, extras)

        socket = cleanup.enter_context(code_socket(run_folder))
        write_dagster_home(settings.home, socket)
        tasks = programs.tasks(loads)
        children = Children([*programs.services(settings, socket), *extras.programs, *tasks], settings.home)
        cleanup.callback(children.stop)
        if moves:
            moves.children = children
        loading_marker = run_folder / "loading"
        loading_marker.touch()
        milestones: list[tuple[list[str], Callable[[], None]]] = [
            ([task.name for task in tasks], lambda: loading_marker.unlink(missing_ok=True)),
            ([programs.API], lambda: _announce_api(settings)),
            ([each.name for each in programs.listeners(settings)], on_serving),
        ]

        url = database.url
        environment = _environment(settings, url, loading_marker)

        def tend_children(only: str | None = None) -> None:
            nonlocal url, environment
            if database.url != url:
                say("The database came back on another port; restarting everything that uses it.")
                children.stop()
                url = database.url
                environment = _environment(settings, url, loading_marker)
            children.tend({**environment, **extras.environment}, only)

        trim_at = 0.0
        while not stop.has_come:
            is_moving = moves and moves.follow(lambda: tend_children(programs.API))
            if not is_moving and database.tend():
                tend_children()
            for milestone in [each for each in milestones if children.are_ready(*each[0])]:
                milestones.remove(milestone)
                milestone[1]()
            if time.monotonic() >= trim_at:
                _trim_logs(settings.home)
                trim_at = time.monotonic() + TRIM_SECONDS
            time.sleep(IDLE_TICK_SECONDS if children.are_all_ready() and not is_moving else TICK_SECONDS)
        say("Stopping…")


def _prepare(settings: Settings, extras: Extras) -> None:
    private_folder(settings.home / "inbox")  # Before its sensor's first tick, so that a file can be dropped.
    with connect(prepare_database(settings)) as conn:
        activate_builder(conn)
        create_schema(conn)
        refresh_grants(conn)
        extras.prepare(conn)


def _environment(settings: Settings, database_url: str, loading_marker: Path) -> dict[str, str]:
    """Children are given the URL, so that none of them starts the database behind the supervisor's back."""
    return {
        "TAZZZ_HOME": str(settings.home),
        "TAZZZ_DATABASE_URL": database_url,
        "TAZZZ_LOADING_MARKER": str(loading_marker),
        **dagster_environment(settings.home, database_url),
    }


def _announce_api(settings: Settings) -> None:
    address = programs.http_address(settings.api_host, settings.api_port)
    say(f"Serving cards at {address}/cars while Dagster starts…")


def _trim_logs(home: Path) -> None:
    for log in (home / "logs").glob("*.log"):
        # A full disk is no reason to stop serving.
        with suppress(OSError):
            trim_log(log)
