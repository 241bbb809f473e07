"""A home with its embedded database, with or without `up`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import psutil

from infra.host.move.handshake import Want, ask, running_up
from infra.host.move.journal import open_move
from infra.host.move.site import keep_home_files
from infra.host.move.trees import Tree
from resources.db.connections import connect
from resources.embedded.server import EmbeddedPostgres
from resources.errors import OperatorError, UsageError
from resources.settings import Settings
from tazzz_assets.operations.backups.backup import server_tools
from tazzz_assets.operations.backups.dumps import Dump, Show, write_dump


class EmbeddedSite:
    def __init__(self, settings: Settings, supervise: Callable[[Want], None] | None = None) -> None:
        """`up` gives `supervise` when it settles a killed move itself."""
        if settings.database_url:
            raise UsageError(
                "The database of TAZZZ_DATABASE_URL is not in the home; use --compose, or `db backup`."
            )
        self._settings = settings
        self._server = EmbeddedPostgres(settings.home, channel=settings.conda_channel)
        self._supervise = supervise or self._ask_up
        self.root = settings.home
        self.data_folder = self._server.data

    def trees(self, target: Path) -> list[Tree]:
        home = self.root.resolve()
        if not self.data_folder.is_dir():
            raise UsageError(f"{self.root} holds no database; set TAZZZ_HOME to the home that is to move.")
        if not self.data_folder.resolve().is_relative_to(home):
            raise OperatorError(f"{self.data_folder} leads out of the home, so it would not be copied.")
        return [Tree(home, target / "home")]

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
        """`up` knows what it runs."""
        return []

    def stop_writers(self) -> None:
        self._supervise(Want.READERS)

    def stop_database(self) -> None:
        self._server.stop()

    @contextmanager
    def held_down(self) -> Iterator[None]:
        # The API too, since its open log would stay on the disk that is left.
        self._supervise(Want.NOTHING)
        with self._server.held_down():
            yield

    def start_database(self) -> None:
        # By `up` if there is one, so that the server stays its to stop, and in its systemd unit.
        if not self._server.is_running():
            self._supervise(Want.READERS)
        self._server.start()

    def start_api(self, running: Sequence[str]) -> None:
        self._supervise(Want.SERVING)

    def resume(self, running: Sequence[str]) -> None:
        """`up` does so when the journal is closed."""

    def _ask_up(self, want: Want) -> None:
        if (folder := open_move(self.root)) and self._up:
            ask(self._up, folder, want)

    @cached_property
    def _up(self) -> psutil.Process | None:
        """No `up` starts while the journal is open. After the switch, its lock may be in the old files."""
        folder = open_move(self.root)
        homes = [self.root, *(folder.iterdir() if folder else ())]
        return next(filter(None, (running_up(home) for home in homes if home.is_dir())), None)
