"""The supervisor's hold on the database: the embedded one is kept running, any other is left alone."""

import time
from pathlib import Path

from infra.processes.supervisor.backoff import Backoff
from infra.processes.supervisor.console import say
from resources.embedded import EmbeddedPostgres
from resources.errors import OperatorError
from resources.files.home import write_private
from resources.settings import Settings


class GivenDatabase:
    def __init__(self, url: str) -> None:
        self.url = url

    def start(self) -> None:
        pass

    def tend(self) -> bool:
        return True

    def stop(self) -> None:
        pass


class EmbeddedDatabase:
    def __init__(self, settings: Settings, run_folder: Path) -> None:
        self._server = EmbeddedPostgres(settings.home, channel=settings.conda_channel)
        # On disk, so that the next `up` takes over the server of one that was killed.
        self._own_pid_file = run_folder / "started-postgres.pid"
        self._backoff = Backoff()
        self._was_running = False

    @property
    def url(self) -> str:
        return self._server.url

    def start(self) -> None:
        self._backoff.note_start(time.monotonic())
        if self._server.start():
            write_private(self._own_pid_file, str(self._server.pid))
        self._was_running = True

    def tend(self) -> bool:
        """Whether the server runs."""
        if self._was_running and not self._server.is_running():
            self._was_running = False
            self._note_death(f"The database stopped (see {self._server.log}).")
        if not self._was_running and self._backoff.is_due(time.monotonic()):
            try:
                self.start()
            except (OperatorError, OSError) as error:
                self._note_death(str(error))
        return self._was_running

    def stop(self) -> None:
        """A server that another command started stays."""
        if self._own_pid_file.exists() and self._own_pid_file.read_text() == str(self._server.pid):
            self._server.stop()
        self._own_pid_file.unlink(missing_ok=True)

    def _note_death(self, sentence: str) -> None:
        say(f"{sentence} Starting it again in {self._backoff.note_death(time.monotonic()):g} s.")
