"""What a move needs of the system that it moves, and how a home with its embedded database provides it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Protocol

import psutil

from infra.host.move.journal import RunLevel, find_running_up, find_unfinished_move, send_request
from infra.host.move.trees import MovedTree
from resources.db.connections import connect
from resources.embedded.server import EmbeddedPostgres
from resources.errors import OperatorError, UsageError
from resources.settings import Settings
from tazzz_assets.operations.backups.backup import LACKING_SECRETS, IncompleteBackup, server_tools
from tazzz_assets.operations.backups.dumps import Dump, Show, write_dump
from tazzz_assets.operations.backups.home_files import write_home_archive


class MovableSystem(Protocol):
    """An embedded home, or a compose project."""

    @property
    def root(self) -> Path:
        """The home or the application folder, from which the journal is found."""

    @property
    def data_folder(self) -> Path:
        """Postgres's data folder, by a path that follows the switch."""

    def trees(self, target: Path) -> list[MovedTree]:
        """Returns the trees to move, the root's first."""

    def notes(self) -> list[str]:
        """Returns remarks for the plan, such as what stays behind."""

    def query(self, statement: str) -> str:
        """Runs a statement, and returns its first value as text."""

    def dump(self, path: Path, show: Show) -> Dump: ...

    def running(self) -> list[str]:
        """Returns the ids of the containers that run, for `start_api` and `resume`."""

    def stop_writers(self) -> None: ...

    def stop_database(self) -> None: ...

    def kept_stopped(self) -> AbstractContextManager[None]:
        """Stops the API and the database, and keeps the database from being started."""

    def start_database(self) -> None: ...

    def start_api(self, running: Sequence[str]) -> None:
        """Starts the API if it ran before, and waits until it serves."""

    def resume(self, running: Sequence[str]) -> None:
        """Starts everything else that ran before."""


def keep_home_files(dump: Dump, home: Path, rules_file: Path | None = None) -> None:
    """Writes the secrets and rules beside a move's dump. The photos are on both disks by then."""
    if not write_home_archive(dump, home, rules_file):
        raise IncompleteBackup(
            f"{dump.path} is written, but without {LACKING_SECRETS}, or name another folder in --dump-to. "
            "Nothing was stopped."
        )


class EmbeddedSystem:
    """A home, with or without a running `up`. `up` passes `supervise` when it recovers a killed move."""

    def __init__(self, settings: Settings, supervise: Callable[[RunLevel], None] | None = None) -> None:
        if settings.database_url:
            raise UsageError(
                "The database of TAZZZ_DATABASE_URL is not in the home; use --compose, or `db backup`."
            )
        self._settings = settings
        self._server = EmbeddedPostgres(settings.home, channel=settings.conda_channel)
        self._supervise = supervise or self._ask_up
        self.root = settings.home
        self.data_folder = self._server.data

    def trees(self, target: Path) -> list[MovedTree]:
        home = self.root.resolve()
        if not self.data_folder.is_dir():
            raise UsageError(f"{self.root} holds no database; set TAZZZ_HOME to the home that is to move.")
        if not self.data_folder.resolve().is_relative_to(home):
            raise OperatorError(f"{self.data_folder} leads out of the home, so it would not be copied.")
        return [MovedTree(home, target / "home")]

    def notes(self) -> list[str]:
        links = (each for each in sorted(self.root.iterdir()) if each.is_symlink())
        return [f"{link} is a link; what it leads to stays where it is." for link in links]

    def query(self, statement: str) -> str:
        with connect(self._server.url) as conn:
            conn.execute("SET statement_timeout = 0")
            cursor = conn.execute(statement.encode())
            value = cursor.pgresult.get_value(0, 0) if cursor.description and cursor.pgresult else None
        return (value or b"").decode()

    def dump(self, path: Path, show: Show) -> Dump:
        with connect(self._server.url) as conn:
            tools = server_tools(conn, self._settings)
        dump = write_dump(tools, path, show)
        keep_home_files(dump, self.root, self._settings.news_rules_file)
        return dump

    def running(self) -> list[str]:
        return []  # `up` knows what it runs.

    def stop_writers(self) -> None:
        self._supervise(RunLevel.READERS)

    def stop_database(self) -> None:
        self._server.stop()

    @contextmanager
    def kept_stopped(self) -> Iterator[None]:
        # The API stops too, since its open log would stay on the disk that is left.
        self._supervise(RunLevel.NOTHING)
        with self._server.kept_stopped():
            yield

    def start_database(self) -> None:
        # A running `up` starts the server, so that it stays in its systemd unit and stops with it.
        if not self._server.is_running():
            self._supervise(RunLevel.READERS)
        self._server.start()

    def start_api(self, running: Sequence[str]) -> None:
        self._supervise(RunLevel.SERVING)

    def resume(self, running: Sequence[str]) -> None:
        """Does nothing: `up` resumes by itself when the journal is closed."""

    def _ask_up(self, want: RunLevel) -> None:
        if (folder := find_unfinished_move(self.root)) and self._up:
            send_request(self._up, folder, want)

    @cached_property
    def _up(self) -> psutil.Process | None:
        """The running `up`, looked up once, since none can start while the journal is open."""
        # After the switch, its lock may be among the old files.
        folder = find_unfinished_move(self.root)
        homes = [self.root, *(folder.iterdir() if folder else ())]
        return next(filter(None, (find_running_up(home) for home in homes if home.is_dir())), None)
